// Resamples along one axis. Pixel n of the result is the mean of the source over a box that starts
// at start + n * step and is `span` pixels wide. With a span of 1, that is linear interpolation.
// The mean is taken of differences, so that a constant image stays exactly constant.

// Declares the `mean` of a box that starts `offset` into the pixel SOURCE(0).
#define MEAN_OF(SOURCE, offset)                                                 \
    const lanes base = SOURCE(0);                                               \
    lanes sum = 0.0f;                                                           \
    for (int tap = 1; tap < span + 1; tap++)                                    \
        sum += between((offset) + (span - tap), 0, 1) * (SOURCE(tap) - base); \
    const lanes mean = base + sum * (1.0f / span)

// Resamples along y. The planes of the result are multiplied by `even` and `odd` in turn, which
// converts the units of a flow's x and y.
__kernel void resample_down(int width, int height, __global float *out, __global const float *in,
                            int out_first, int in_first, int in_height, float start, float step,
                            float span, float even, float odd) {
    THIS_ROW;
    const float low = start + y * step;
    const int first = (int)low - (low < (int)low);
    in += ((size_t)(in_first + plane) * in_height) * PITCH + MARGIN;
#define LINE(tap) load(in + (size_t)CLAMP(first + (tap), 0, in_height - 1) * PITCH, x, width)
    FOR_EACH_X {
        MEAN_OF(LINE, (lanes)(low - first));
        store(ROW(out, out_first + plane, y), x, width, (plane % 2 ? odd : even) * mean);
    }
}

// Resamples along x.
__kernel void resample_across(int width, int height, __global float *out, __global const float *in,
                              int out_first, int in_first, int in_width, float start, float step,
                              float span) {
    THIS_ROW;
    in += ((size_t)(in_first + plane) * height + y) * PITCH_OF(in_width) + MARGIN;
    FOR_EACH_X {
        const lanes low = start + (counting() + (float)x) * step, first = floored(low);
        const split_lanes ends = {first};
        const int left = ends.lane[0], right = ends.lane[LANES - 1];
#define COLUMN(tap) gathered(in, first + (float)(tap), left + (tap), right + (tap), in_width)
        MEAN_OF(COLUMN, low - first);
        store(ROW(out, out_first + plane, y), x, width, mean);
    }
}

// Resamples along z.
__kernel void resample_planes(int width, int height, __global float *out, __global const float *in,
                              int in_depth, float start, float step, float span) {
    THIS_ROW;
    const float low = start + plane * step;
    const int first = (int)low - (low < (int)low);
#define SLICE(tap) load(ROW(in, CLAMP(first + (tap), 0, in_depth - 1), y), x, width)
    FOR_EACH_X {
        MEAN_OF(SLICE, (lanes)(low - first));
        PUT(out, mean);
    }
}
