// Scores the slices beyond one key, which is plane 0, from its sweep. A negative score is inside.

#define OF_SWEEP(channel) load(ROW(states, STATE_COUNT * plane + (channel), y), x, width)
#define SLOPE_X(volume) (0.5f * CHANGE(volume, 0, 0, 1))
#define SLOPE_Y(volume) (0.5f * CHANGE(volume, 0, 1, 0))

// Compresses by asinh around `centre`, and then rescales and clips, so that a structure's own contrast
// counts beside far brighter or darker neighbours.
__kernel void compress(int width, int height, __global float *out, __global const float *in,
                       float centre, float knee, float zero, float unit, float low, float high) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes offset = between((VALUE(in) - centre) * (1 / knee), -1e9f, 1e9f);
        PUT(out, between((inverse_hyperbolic_sine(offset) - zero) * (1 / unit), low, high));
    }
}

// Writes 1 where the cost fields predict the structure and 0 elsewhere, and how steep the image is.
__kernel void compare_costs(int width, int height, __global float *predicted,
                            __global float *steepness, __global const float *states,
                            __global const float *images, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes gx = SLOPE_X(images), gy = SLOPE_Y(images);
        PUT(predicted, ONE_IF(OF_SWEEP(STATE_INSIDE_COST) < OF_SWEEP(STATE_OUTSIDE_COST)));
        PUT(steepness, sqrt(gx * gx + gy * gy));
    }
}

// What `measure_outlines` sums on each slice.
enum outline {
    OUTLINE_AREA,           // Of the prediction.
    OUTLINE_LENGTH,         // Of the predicted outline.
    OUTLINE_EDGE,           // The image's slope across that outline.
    OUTLINE_CONTRAST,       // The rise of the appearance across it.
    OUTLINE_BAND,           // The area of a band around it,
    OUTLINE_BAND_STEEPNESS, // and the image's steepness in that band.
    OUTLINE_CHANGE,         // The image's change from the slice before, within the prediction.
    OUTLINE_COUNT
};

// Measures each slice's predicted outline. `predicted` and `wide` are a slight and a wide blur of
// what `compare_costs` predicts.
__kernel void measure_outlines(int width, int height, __global float *out,
                               __global const float *predicted, __global const float *wide,
                               __global const float *images, __global const float *steepness,
                               __global const float *appearance, int depth) {
    THIS_PLANE;
    lanes sums[OUTLINE_COUNT];
    for (int n = 0; n < OUTLINE_COUNT; n++) sums[n] = 0.0f;
    FOR_EACH_PIXEL {
        const lanes counts = ONE_IF(IS_PIXEL), inside = counts * VALUE(predicted);
        const lanes nx = counts * SLOPE_X(predicted), ny = counts * SLOPE_Y(predicted);
        const lanes edge = nx * SLOPE_X(images) + ny * SLOPE_Y(images);
        const lanes band = counts * VALUE(wide) * (1.0f - VALUE(wide));
        const lanes change = 0.5f * CHANGE(images, 1, 0, 0);
        sums[OUTLINE_AREA] += inside;
        sums[OUTLINE_LENGTH] += sqrt(nx * nx + ny * ny);
        sums[OUTLINE_EDGE] += ABS(edge);
        sums[OUTLINE_CONTRAST] -= nx * SLOPE_X(appearance) + ny * SLOPE_Y(appearance);
        sums[OUTLINE_BAND] += band;
        sums[OUTLINE_BAND_STEEPNESS] += band * VALUE(steepness);
        sums[OUTLINE_CHANGE] += inside * ABS(change);
    }
    for (int n = 0; n < OUTLINE_COUNT; n++) {
        const float total = GROUP_SUM(sums[n]);
        if (MEMBER == 0) out[OUTLINE_COUNT * plane + n] = total;
    }
}

// Where `track_key` has shifted the key on a slice, and how well it fits there.
enum track { TRACK_X, TRACK_Y, TRACK_COST, TRACK_COUNT };

#define TRACK_RADIUS 2
#define SHIFTED(planes, plane, dx, dy) \
    load(ROW(planes, plane, y + (dy)), CLAMP(x + (dx), -MARGIN, width), width)

// Follows the key from slice to slice as a rigid shape. A shift costs the sum of the `appearance`,
// weighted by the shifted `pattern`, which is 0 outside its rows from `top` to `bottom`. A step
// also costs `stiffness` times its squared length.
__kernel void track_key(int width, int height, __global float *out,
                        __global const float *appearance, __global const float *pattern, int depth,
                        int top, int bottom, float stiffness) {
    SHARED_MEMORY;
    int at_x = 0, at_y = 0;
    for (int plane = get_global_id(2); plane < depth; plane += get_global_size(2)) {
        float least = INFINITY, fit = 0.0f;
        int best_x = at_x, best_y = at_y;
        for (int n = 0; n < (2 * TRACK_RADIUS + 1) * (2 * TRACK_RADIUS + 1); n++) {
            const int dx = n % (2 * TRACK_RADIUS + 1) - TRACK_RADIUS;
            const int dy = n / (2 * TRACK_RADIUS + 1) - TRACK_RADIUS;
            lanes sum = 0.0f;
            for (int y = top + get_local_id(1); y < bottom; y += get_local_size(1))
                for (int x = get_local_id(0) * LANES; x < width; x += GROUP_COLUMNS * LANES)
                    sum += ONE_IF(IS_PIXEL) * load(ROW(pattern, 0, y), x, width) *
                           SHIFTED(appearance, plane, at_x + dx, at_y + dy);
            const float total = GROUP_SUM(sum);
            const float cost = total + (plane ? stiffness : 1e6f) * (dx * dx + dy * dy);
            if (cost < least) least = cost, fit = total, best_x = at_x + dx, best_y = at_y + dy;
        }
        at_x = best_x, at_y = best_y;
        if (MEMBER == 0) {
            out[TRACK_COUNT * plane + TRACK_X] = at_x;
            out[TRACK_COUNT * plane + TRACK_Y] = at_y;
            out[TRACK_COUNT * plane + TRACK_COST] = fit;
        }
    }
}

// The terms of a score beyond a key. Each slice has its own factor for each.
enum cue {
    CUE_BIAS,
    CUE_VOTE,        // tanh(2R), for the cost fields' log ratio R.
    CUE_BLANK_VOTE,  // tanh(R), with the cost of the outside from the last slice.
    CUE_INSIDE_COST, // Its logarithm.
    CUE_APPEARANCE,
    CUE_STEEPNESS,
    CUE_TRACKED, // The signed distance of the tracked key, in units of the key's depth.
    CUE_BALL,    // The same for the key, blown up into a ball.
    CUE_COUNT
};

// Adds up the terms. `factors` has a row of `cue` for each slice. `key` is a signed distance that
// falls to -`key_depth`, and the slices lie `ball_step` radii of its ball apart. `back` is a sweep
// from the last slice.
__kernel void score_extension(int width, int height, __global float *out,
                              __global const float *states, __global const float *back,
                              __global const float *appearance, __global const float *steepness,
                              __global const float *key, __global const float *track,
                              float key_depth, float ball_step, __global const float *factors,
                              int depth, float offset, float limit) {
    THIS_ROW;
    const int dx = track[TRACK_COUNT * plane + TRACK_X], dy = track[TRACK_COUNT * plane + TRACK_Y];
    const float along = ball_step * plane;
    factors += CUE_COUNT * plane;
    FOR_EACH_X {
        const lanes distance = load(ROW(key, 0, y), x, width);
        const lanes across = GREATER(distance * (1 / key_depth) + 1.0f, (lanes)0.0f);
        lanes cues[CUE_COUNT], score = 0.0f;
        cues[CUE_BIAS] = 1.0f;
        cues[CUE_INSIDE_COST] = logarithm(OF_SWEEP(STATE_INSIDE_COST) + offset);
        const lanes outside_cost = logarithm(OF_SWEEP(STATE_OUTSIDE_COST) + offset);
        cues[CUE_VOTE] = hyperbolic_tangent(2.0f * (cues[CUE_INSIDE_COST] - outside_cost));
        const int from_last = STATE_COUNT * (depth - 1 - plane) + STATE_OUTSIDE_COST;
        const lanes blank_cost = logarithm(load(ROW(back, from_last, y), x, width) + offset);
        cues[CUE_BLANK_VOTE] = hyperbolic_tangent(cues[CUE_INSIDE_COST] - blank_cost);
        cues[CUE_APPEARANCE] = VALUE(appearance);
        cues[CUE_STEEPNESS] = VALUE(steepness);
        cues[CUE_TRACKED] = between(SHIFTED(key, 0, -dx, -dy) * (1 / key_depth), -1, 1);
        cues[CUE_BALL] = between(sqrt(across * across + along * along) - 1.0f, -1, 2);
#pragma unroll
        for (int n = 0; n < CUE_COUNT; n++) score += factors[n] * cues[n];
        PUT(out, between(plane ? score : limit * distance, -limit, limit));
    }
}
