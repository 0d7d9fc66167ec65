// Corrects the scores of a stack of slices by keys that cross them, and by clicks.

// The sums that crossing keys add to. Each key has a weight that falls with the distance from it.
enum vote {
    VOTE_WEIGHT,
    VOTE_COSTS, // tanh(2R), for the log ratio R of its cost fields.
    VOTE_ERROR, // What the scores lack on its plane, as the flows carry that.
    VOTE_SHAPE, // Its signed distance.
    VOTE_COUNT
};

// Adds the votes of one sweep from a crossing key, whose planes have a row for each of our slices.
// Its plane n is our row `first` + n * `direction`, or that column if it `is_across_x`. Its planes
// from `skipped` on are used. `key` is its signed distance, and `position` is where it truly lies.
__kernel void add_votes(int width, int height, __global float *votes, __global const float *states,
                        __global const float *key, int depth, int is_across_x, int first,
                        int direction, int skipped, int count, float position, float offset,
                        float nearest) {
    THIS_ROW;
    const int length = is_across_x ? height : width, pitch = PITCH_OF(length);
    const size_t plane_size = (size_t)depth * pitch;
    states += plane * pitch + MARGIN, key += plane * pitch + MARGIN;
    FOR_EACH_X {
        const lanes at = is_across_x ? counting() + (float)x : (lanes)y;
        const lanes steps = (at - (float)first) * (float)direction;
        const lanes is_used = ONE_IF(steps >= (float)skipped && steps < (float)count);
        if (greatest_lane(is_used) == 0.0f) continue;
        split_lanes values[STATE_COUNT];
        const split_lanes step = {between(steps, 0, count - 1)};
        for (int channel = 0; channel < STATE_COUNT; channel++) {
#define SWEPT(n) (states + (STATE_COUNT * (int)step.lane[n] + channel) * plane_size)
            if (is_across_x)
                for (int n = 0; n < LANES; n++) values[channel].lane[n] = SWEPT(n)[y];
            else values[channel].all = load(SWEPT(0), x, width);
        }
        const lanes ratio =
            (values[STATE_INSIDE_COST].all + offset) / (values[STATE_OUTSIDE_COST].all + offset);
        const lanes away = ABS(at - position) + nearest, weight = is_used / (away * away);
#define ADD_VOTE(channel, value) \
    store(AT(votes, channel, 0, 0), x, width, VOXEL(votes, channel, 0, 0, 0) + weight * (value))
        ADD_VOTE(VOTE_WEIGHT, 1.0f);
        ADD_VOTE(VOTE_COSTS, hyperbolic_tangent(2.0f * logarithm(ratio)));
        ADD_VOTE(VOTE_ERROR, values[STATE_DISTANCE].all);
        ADD_VOTE(VOTE_SHAPE, is_across_x ? (lanes)key[y] : load(key, x, width));
    }
}

// The factors of `weigh_votes`. docs/methods.md describes them.
enum factor {
    FACTOR_SCORE,
    FACTOR_SCORE_IF_CROSSED,
    FACTOR_BELIEF,
    FACTOR_COSTS_IF_CROSSED,
    FACTOR_COSTS_IF_NEAR,
    FACTOR_ERROR,
    FACTOR_ERROR_IF_NEAR,
    FACTOR_APPEARANCE_IF_FAR,
    FACTOR_SHAPE_IF_FAR,
    FACTOR_BIAS_IF_CROSSED,
    FACTOR_COUNT
};

// Combines the scores with the votes of the crossing keys. `factors` are followed by each slice's
// distance from the nearest parallel key. Distances count in units of `size`.
__kernel void weigh_votes(int width, int height, __global float *out, __global const float *scores,
                          __global const float *votes, __global const float *appearance,
                          __global const float *factors, int depth, float size, float nearest,
                          float limit) {
    THIS_ROW;
    const float from_key = factors[FACTOR_COUNT + plane];
    const float key_weight = 1.0f / ((from_key + nearest) * (from_key + nearest));
    FOR_EACH_X {
        const lanes weight = VOXEL(votes, VOTE_WEIGHT, 0, 0, 0) + 1e-12f;
#define MEAN_VOTE(channel) (VOXEL(votes, channel, 0, 0, 0) / weight)
        const lanes away = 1.0f / sqrt(weight) - nearest;
        const lanes score = between(VALUE(scores), -limit, limit);
        const lanes crossed = weight / (weight + key_weight), near = exponential(-away / size);
        const lanes far = between(LESSER(away, (lanes)from_key) / size, 0, 2);
        const lanes shape = between(MEAN_VOTE(VOTE_SHAPE) / size, -1, 1);
#define BY(name) factors[FACTOR_##name]
        PUT(out, (BY(SCORE) + BY(SCORE_IF_CROSSED) * crossed) * score +
                     BY(BELIEF) * hyperbolic_tangent(0.5f * score) +
                     (BY(COSTS_IF_CROSSED) * crossed + BY(COSTS_IF_NEAR) * near) *
                         MEAN_VOTE(VOTE_COSTS) +
                     (BY(ERROR) + BY(ERROR_IF_NEAR) * near) * MEAN_VOTE(VOTE_ERROR) +
                     (BY(APPEARANCE_IF_FAR) * VALUE(appearance) + BY(SHAPE_IF_FAR) * shape) * far +
                     BY(BIAS_IF_CROSSED) * crossed);
    }
}

// What `measure_click` finds on each slice, at the click's row and column.
enum probe {
    PROBE_SQUARED_DISTANCE, // To the nearest pixel that is on the click's side.
    PROBE_SCORE,
    PROBE_INTENSITY,
    PROBE_COUNT
};

#define SQUARED_DISTANCE_TO_CLICK \
    ((counting() + (x - click_x)) * (counting() + (x - click_x)) + (y - click_y) * (y - click_y))

// `side` is -1 for a click inside, and 1 for one outside.
__kernel void measure_click(int width, int height, __global float *out,
                            __global const float *scores, __global const float *images,
                            float click_x, float click_y, float side) {
    THIS_PLANE;
    lanes least = 1e12f;
    FOR_EACH_PIXEL {
        const lanes squared = SQUARED_DISTANCE_TO_CLICK;
        least = side * VALUE(scores) > 0.0f && IS_PIXEL ? LESSER(least, squared) : least;
    }
    const float nearest = GROUP_MIN(least);
    if (MEMBER == 0) {
        const int x = CLAMP((int)(click_x + 0.5f), 0, width - 1), y = (int)(click_y + 0.5f);
        out[PROBE_COUNT * plane + PROBE_SQUARED_DISTANCE] = nearest;
        out[PROBE_COUNT * plane + PROBE_SCORE] = ROW(scores, plane, y)[x];
        out[PROBE_COUNT * plane + PROBE_INTENSITY] = ROW(images, plane, y)[x];
    }
}

// Adds a bump around a click to the scores. On each slice it has one of the `heights`. It falls off
// as a Gaussian of the distance within the slice, and of the difference from the click's intensity.
__kernel void add_bump(int width, int height, __global float *scores, __global const float *images,
                       __global const float *heights, float click_x, float click_y, float intensity,
                       float sigma, float intensity_sigma) {
    THIS_ROW;
    const float peak = heights[plane];
    if (ABS(peak) < 1e-5f || ABS(y - click_y) > 5 * sigma) return;
    FOR_EACH_X {
        const lanes unlike = (VALUE(images) - intensity) * (1 / intensity_sigma);
        const lanes squared = SQUARED_DISTANCE_TO_CLICK * (1 / (sigma * sigma)) + unlike * unlike;
        PUT(scores, VALUE(scores) + peak * exponential(-0.5f * squared));
    }
}
