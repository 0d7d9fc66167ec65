// Weighs what two sweeps say of each slice between their keys. Negative is inside.
//
// A stack of `depth` slices starts and ends with a key, or with a slice whose result is not used.

#define TALLIES 7

// The verdict of the cheaper path from either key, and of the key that speaks more for the inside.
// `shapes` gets two channels: the keys' distances as carried, and as they lie. Slice 0 lies
// `start` slices into a gap of `length`.
// Tallies count what is inside by: flow up, flow down, both, cost up, cost up and flow down,
// cost down, cost down and flow up.
__kernel void join_sweeps(int width, int height, __global float *tallies, __global float *agreed,
                          __global float *hopeful, __global float *shapes,
                          __global const float *upward, __global const float *downward,
                          __global const float *keys, int depth, int start, int length,
                          float knee) {
    THIS_PLANE;
    const float t = (float)(start + plane) / length;
    lanes sums[TALLIES];
    for (int n = 0; n < TALLIES; n++) sums[n] = 0.0f;
    FOR_EACH_PIXEL {
#define STATE(states, n) load(ROW(states, 3 * plane + (n), y), x, width)
        const lanes up_in = STATE(upward, 0) + 2.0f, down_in = STATE(downward, 0) + 2.0f;
        const lanes up_out = STATE(upward, 1) + 2.0f, down_out = STATE(downward, 1) + 2.0f;
        const lanes up = STATE(upward, 2), down = STATE(downward, 2);
        const lanes up_ratio = up_in / up_out, down_ratio = down_in / down_out;
        const lanes first = load(ROW(keys, 0, y), x, width), last = load(ROW(keys, 1, y), x, width);
        // Far from a small key, its distance would otherwise drown the shape of a large one.
        const lanes carried = (1.0f - t) * inverse_hyperbolic_sine(up * (1.0f / knee)) +
                              t * inverse_hyperbolic_sine(down * (1.0f / knee));
        const lanes cheaper_ratio = LESSER(up_in, down_in) / LESSER(up_out, down_out);
        PUT(agreed, logarithm(cheaper_ratio));
        PUT(hopeful, logarithm(LESSER(up_ratio, down_ratio)));
        PUT(shapes, carried);
        store(AT(shapes, 1, 0, 0), x, width, first + t * (last - first));
#define COUNTED(condition) ONE_IF((condition) && IS_PIXEL)
        const lanes by_up = COUNTED(up < 0.0f), by_down = COUNTED(down < 0.0f);
        const lanes cost_up = COUNTED(up_in < up_out), cost_down = COUNTED(down_in < down_out);
        sums[0] += by_up, sums[1] += by_down, sums[2] += by_up * by_down;
        sums[3] += cost_up, sums[4] += cost_up * by_down;
        sums[5] += cost_down, sums[6] += cost_down * by_up;
    }
    for (int n = 0; n < TALLIES; n++) {
        const float total = TOTAL(sums[n]);
        if (MEMBER == 0) tallies[TALLIES * plane + n] = total;
    }
}

// A neighbouring slice, for which the keys do not count.
#define INNER(planes, dz) load(ROW(planes, CLAMP(plane + (dz), 1, depth - 2), y), x, width)
#define COST(dz)                                                       \
    (weights[0] * INNER(agreed, dz) + weights[1] * INNER(blurred, dz) + \
     weights[2] * INNER(hopeful, dz))

// `weights` are those of the three verdicts, the two shapes and the looks, and then what turns a
// score into a belief, which is positive inside. Each slice's push follows. The looks are blurred
// across slices by `taps`. A slice's third pair of `levels` is where its second shape ends.
__kernel void weigh(int width, int height, __global float *scores, __global float *belief,
                    __global const float *agreed, __global const float *blurred,
                    __global const float *hopeful, __global const float *shapes,
                    __global const float *looks, __global const float *levels,
                    __global const float *weights, __constant float *taps, int radius, int depth) {
    THIS_ROW;
    const float level = levels[6 * plane + 4];
    // Half way to the next value, so that enlarging the field keeps the area.
    const float outline = 0.5f * (level + LESSER(levels[6 * plane + 5], level + 1.0f));
    FOR_EACH_X {
        const lanes shape = VOXEL(shapes, 1, 0, 0, 0);
        lanes score = 0.0f, inside = between(-2.0f * shape, -1, 1);
        if (plane > 0 && plane < depth - 1) {
            lanes look = taps[0] * INNER(looks, 0);
            for (int n = 1; n <= radius; n++)
                look += taps[n] * (INNER(looks, -n) + INNER(looks, n));
            score = 0.5f * COST(0) + 0.25f * (COST(-1) + COST(1)) +
                    weights[3] * VALUE(shapes) +
                    weights[4] * hyperbolic_tangent(0.5f * (shape - outline)) + weights[5] * look -
                    weights[7 + plane];
            inside = hyperbolic_tangent(-weights[6] * score);
        }
        PUT(scores, score);
        PUT(belief, inside);
    }
}

// Adds what relaxing took from the belief, and the looks.
__kernel void refine(int width, int height, __global float *scores, __global const float *belief,
                     __global const float *relaxed, __global const float *looks,
                     float relaxed_weight, float looks_weight) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes taken = VALUE(belief) - VALUE(relaxed);
        PUT(scores, VALUE(scores) + relaxed_weight * taken + looks_weight * VALUE(looks));
    }
}

// Raises each slice by a share `rein` of how far its level is below 0, up to `most`.
__kernel void rein_in(int width, int height, __global float *out, __global const float *scores,
                      __global const float *levels, float rein, float most) {
    THIS_ROW;
    const float excess = CLAMP(-levels[2 * plane], 0.0f, most);
    FOR_EACH_X PUT(out, VALUE(scores) + rein * excess);
}

// One minus the Dice that a slice can expect, if sharpness * score is the log odds of outside.
__kernel void doubts(int width, int height, __global float *out, __global const float *scores,
                     float sharpness) {
    THIS_PLANE;
    lanes both = 0.0f, either = 0.0f;
    FOR_EACH_PIXEL {
        const lanes score = VALUE(scores), inside = COUNTED(score < 0.0f);
        const lanes chance = ONE_IF(IS_PIXEL) / (1.0f + exponential(sharpness * score));
        both += chance * inside, either += chance + inside;
    }
    const float shared_part = TOTAL(both), whole = TOTAL(either);
    if (MEMBER == 0) out[plane] = 1.0f - 2.0f * shared_part / GREATER(whole, 1e-6f);
}
