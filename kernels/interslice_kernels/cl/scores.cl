// Scores the slices between two keys from what the keys' sweeps found. A negative score is inside.
//
// A stack of `depth` slices starts and ends with a key, or with a slice whose result is not used.

// The pixels that `join_sweeps` counts on each slice: those that are inside according to the key
// that the flows carry, or to its cost fields, in the upward or the downward sweep.
enum tally {
    TALLY_FLOW_UP,
    TALLY_FLOW_DOWN,
    TALLY_BOTH_FLOWS,
    TALLY_COST_UP,
    TALLY_COST_UP_AND_FLOW_DOWN,
    TALLY_COST_DOWN,
    TALLY_COST_DOWN_AND_FLOW_UP,
    TALLY_COUNT
};

// The channels of `shapes`: the keys' signed distances, blended after the flows have carried them,
// and blended where they lie. Flows that only shift each slice as a whole move both.
enum shape { SHAPE_CARRIED, SHAPE_STATIC, SHAPE_COUNT };

#define COUNT_IF(condition) ONE_IF((condition) && IS_PIXEL)

// Combines the two sweeps. A log ratio is ln((cost from inside + offset) / (cost from outside +
// offset)). `min_cost_log_ratio` takes each cost from the key that is cheaper to come from, and
// `keywise_log_ratio` blends the keys' own log ratios: `min_fraction` of it is the lesser one, and
// in the rest the nearer key counts for more. Slice 0 lies `start` slices into a gap of `length`.
__kernel void join_sweeps(int width, int height, __global float *tallies,
                          __global float *min_cost_log_ratio, __global float *keywise_log_ratio,
                          __global float *shapes, __global const float *upward,
                          __global const float *downward, __global const float *keys, int depth,
                          int start, int length, float offset, float knee, float min_fraction,
                          int is_rigid) {
    THIS_PLANE;
    const float t = (float)(start + plane) / length;
    lanes sums[TALLY_COUNT];
    for (int n = 0; n < TALLY_COUNT; n++) sums[n] = 0.0f;
    FOR_EACH_PIXEL {
#define STATE(states, channel) load(ROW(states, STATE_COUNT * plane + (channel), y), x, width)
        const lanes up_in = STATE(upward, STATE_INSIDE_COST) + offset;
        const lanes down_in = STATE(downward, STATE_INSIDE_COST) + offset;
        const lanes up_out = STATE(upward, STATE_OUTSIDE_COST) + offset;
        const lanes down_out = STATE(downward, STATE_OUTSIDE_COST) + offset;
        const lanes up = STATE(upward, STATE_DISTANCE), down = STATE(downward, STATE_DISTANCE);
        const lanes up_ratio = logarithm(up_in / up_out);
        const lanes down_ratio = logarithm(down_in / down_out);
        const lanes lesser = LESSER(up_ratio, down_ratio);
        const lanes nearer = up_ratio + t * (down_ratio - up_ratio);
        const lanes first = is_rigid ? up : load(ROW(keys, 0, y), x, width);
        const lanes last = is_rigid ? down : load(ROW(keys, 1, y), x, width);
        // Far from a small key, its distance would otherwise drown the shape of a large one.
        const lanes carried = (1.0f - t) * inverse_hyperbolic_sine(up * (1.0f / knee)) +
                              t * inverse_hyperbolic_sine(down * (1.0f / knee));
        const lanes min_cost_ratio = LESSER(up_in, down_in) / LESSER(up_out, down_out);
        PUT(min_cost_log_ratio, logarithm(min_cost_ratio));
        PUT(keywise_log_ratio, nearer + min_fraction * (lesser - nearer));
        store(AT(shapes, SHAPE_CARRIED, 0, 0), x, width, carried);
        store(AT(shapes, SHAPE_STATIC, 0, 0), x, width, first + t * (last - first));
        const lanes flow_up = COUNT_IF(up < 0.0f), flow_down = COUNT_IF(down < 0.0f);
        const lanes cost_up = COUNT_IF(up_in < up_out), cost_down = COUNT_IF(down_in < down_out);
        sums[TALLY_FLOW_UP] += flow_up;
        sums[TALLY_FLOW_DOWN] += flow_down;
        sums[TALLY_BOTH_FLOWS] += flow_up * flow_down;
        sums[TALLY_COST_UP] += cost_up;
        sums[TALLY_COST_UP_AND_FLOW_DOWN] += cost_up * flow_down;
        sums[TALLY_COST_DOWN] += cost_down;
        sums[TALLY_COST_DOWN_AND_FLOW_UP] += cost_down * flow_up;
    }
    for (int n = 0; n < TALLY_COUNT; n++) {
        const float total = GROUP_SUM(sums[n]);
        if (MEMBER == 0) tallies[TALLY_COUNT * plane + n] = total;
    }
}

// The factors of `weigh_terms`. `Weights` in scores.py describes them.
enum weight {
    WEIGHT_MIN_COST_LOG_RATIO,
    WEIGHT_BLURRED_LOG_RATIO,
    WEIGHT_KEYWISE_LOG_RATIO,
    WEIGHT_NEXT_SLICE,
    WEIGHT_CARRIED_SHAPE,
    WEIGHT_STATIC_SHAPE,
    WEIGHT_STATIC_SHAPE_GAIN,
    WEIGHT_APPEARANCE,
    WEIGHT_BELIEF_GAIN,
    WEIGHT_COUNT
};

// A value `dz` slices away, or on the nearest slice that is not a key.
#define INNER(planes, dz) load(ROW(planes, CLAMP(plane + (dz), 1, depth - 2), y), x, width)
#define COST_TERM(dz)                                                     \
    (weights[WEIGHT_MIN_COST_LOG_RATIO] * INNER(min_cost_log_ratio, dz) + \
     weights[WEIGHT_BLURRED_LOG_RATIO] * INNER(blurred_log_ratio, dz) +   \
     weights[WEIGHT_KEYWISE_LOG_RATIO] * INNER(keywise_log_ratio, dz))

// Adds up the terms of the score, and turns the score into a belief, which runs from -1 outside to
// 1 inside. `weights` are followed by each slice's outward bias.
__kernel void weigh_terms(int width, int height, __global float *scores, __global float *belief,
                          __global const float *min_cost_log_ratio,
                          __global const float *blurred_log_ratio,
                          __global const float *keywise_log_ratio, __global const float *shapes,
                          __global const float *appearance, __global const float *cuts,
                          __global const float *weights, int depth) {
    THIS_ROW;
    cuts += CUT_COUNT * LEVEL_COUNT * plane;
    const float level = CUT(cuts, CUT_SHAPE, LEVEL_VALUE);
    // The outline lies half way to the next value, so that enlarging the field keeps the area.
    const float outline = 0.5f * (level + LESSER(CUT(cuts, CUT_SHAPE, LEVEL_NEXT), level + 1.0f));
    const float next_slice = weights[WEIGHT_NEXT_SLICE], own_slice = 1.0f - 2.0f * next_slice;
    const float shape_gain = weights[WEIGHT_STATIC_SHAPE_GAIN];
    FOR_EACH_X {
        const lanes shape = VOXEL(shapes, SHAPE_STATIC, 0, 0, 0);
        // On a key, the belief is certain from half a pixel off the outline.
        lanes score = 0.0f, inside = between(-2.0f * shape, -1, 1);
        if (plane > 0 && plane < depth - 1) {
            score = own_slice * COST_TERM(0) + next_slice * (COST_TERM(-1) + COST_TERM(1)) +
                    weights[WEIGHT_CARRIED_SHAPE] * VOXEL(shapes, SHAPE_CARRIED, 0, 0, 0) +
                    weights[WEIGHT_STATIC_SHAPE] *
                        hyperbolic_tangent(shape_gain * (shape - outline)) +
                    weights[WEIGHT_APPEARANCE] * VALUE(appearance) - weights[WEIGHT_COUNT + plane];
            inside = hyperbolic_tangent(-weights[WEIGHT_BELIEF_GAIN] * score);
        }
        PUT(scores, score);
        PUT(belief, inside);
    }
}

// Adds to the scores what diffusion has taken from the belief, and a second appearance term.
__kernel void refine_scores(int width, int height, __global float *scores,
                            __global const float *belief, __global const float *diffused,
                            __global const float *appearance, float diffusion_weight,
                            float appearance_weight) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes loss = VALUE(belief) - VALUE(diffused);
        PUT(scores,
            VALUE(scores) + diffusion_weight * loss + appearance_weight * VALUE(appearance));
    }
}

// The belief `dz` slices away. Between the keys it follows afresh from the scores, by a ramp.
#define BELIEF(dz)                                            \
    (plane + (dz) > 0 && plane + (dz) < depth - 1             \
         ? between(-gain * VOXEL(scores, 0, dz, 0, 0), -1, 1) \
         : VOXEL(belief, 0, dz, 0, 0))

// Adds to the scores how far the belief exceeds that of the slices on either side.
__kernel void smooth_scores(int width, int height, __global float *out,
                            __global const float *scores, __global const float *belief, int depth,
                            float gain, float weight) {
    THIS_ROW;
    FOR_EACH_X PUT(out, VALUE(scores) + weight * (BELIEF(0) - 0.5f * (BELIEF(-1) + BELIEF(1))));
}

// Shrinks each slice that outgrows its expected area. Its level, which is the score at that area,
// is then below 0. All its scores rise by `penalty` times that excess, counted up to `max_excess`.
__kernel void penalise_area(int width, int height, __global float *out,
                            __global const float *scores, __global const float *levels,
                            float penalty, float max_excess) {
    THIS_ROW;
    const float excess = CLAMP(-levels[LEVEL_COUNT * plane + LEVEL_VALUE], 0.0f, max_excess);
    FOR_EACH_X PUT(out, VALUE(scores) + penalty * excess);
}

// Writes each slice's doubt, which is one minus the Dice that it can expect if sharpness * score is
// the log odds that a pixel is outside.
__kernel void estimate_doubt(int width, int height, __global float *out,
                             __global const float *scores, float sharpness) {
    THIS_PLANE;
    lanes overlaps = 0.0f, areas = 0.0f;
    FOR_EACH_PIXEL {
        const lanes score = VALUE(scores), inside = COUNT_IF(score < 0.0f);
        const lanes probability = ONE_IF(IS_PIXEL) / (1.0f + exponential(sharpness * score));
        overlaps += probability * inside, areas += probability + inside;
    }
    const float overlap = GROUP_SUM(overlaps), area = GROUP_SUM(areas);
    if (MEMBER == 0) out[plane] = 1.0f - 2.0f * overlap / GREATER(area, 1e-6f);
}
