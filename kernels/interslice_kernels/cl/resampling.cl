// Resampling along one axis. Pixel n of the result is the mean over a box that starts at
// start + n * step of the source and is `span` pixels wide. Sliding a box one pixel wide over flat
// pixels is linear interpolation. Summing differences leaves a constant image exactly as it is.

#define OVERLAP(tap, offset) GREATER(LESSER((offset) + (span - (tap)), (lanes)1.0f), (lanes)0.0f)

// Planes of the result are multiplied by `even` and `odd` in turn, as a flow's x and y need.
__kernel void resample_down(int width, int height, __global float *out, __global const float *in,
                            int out_first, int in_first, int in_height, float start, float step,
                            float span, float even, float odd) {
    THIS_ROW;
    const float low = start + y * step;
    const int first = (int)low - (low < (int)low);
    in += ((size_t)(in_first + plane) * in_height) * PITCH + MARGIN;
#define SOURCE(tap) load(in + (size_t)CLAMP(first + (tap), 0, in_height - 1) * PITCH, x, width)
    FOR_EACH_X {
        const lanes base = SOURCE(0), offset = low - first;
        lanes sum = 0.0f;
        for (int tap = 1; tap < span + 1; tap++) sum += OVERLAP(tap, offset) * (SOURCE(tap) - base);
        const lanes mean = base + sum * (1.0f / span);
        store(ROW(out, out_first + plane, y), x, width, (plane % 2 ? odd : even) * mean);
    }
}

__kernel void resample_across(int width, int height, __global float *out, __global const float *in,
                              int out_first, int in_first, int in_width, float start, float step,
                              float span) {
    THIS_ROW;
    in += ((size_t)(in_first + plane) * height + y) * PITCH_OF(in_width) + MARGIN;
    FOR_EACH_X {
        const lanes low = start + (counting() + (float)x) * step, first = floored(low);
        const split_lanes ends = {first};
        const int left = ends.lane[0], right = ends.lane[LANES - 1];
        const lanes base = gathered(in, first, left, right, in_width), offset = low - first;
        lanes sum = 0.0f;
        for (int tap = 1; tap < span + 1; tap++) {
            const lanes value = gathered(in, first + (float)tap, left + tap, right + tap, in_width);
            sum += OVERLAP(tap, offset) * (value - base);
        }
        store(ROW(out, out_first + plane, y), x, width, base + sum * (1.0f / span));
    }
}
