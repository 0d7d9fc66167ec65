// Filters that work within each plane.

#define STRIP (LANES > 1 ? 512 : GROUP_COLUMNS)
#define STRIP_SIZE (STRIP + 2 * MAX_RADIUS)
#if LANES == 1
#define STRIP_SPACE __local
#define THIS_STRIP                                 \
    __local float strips[GROUP_ROWS][STRIP_SIZE]; \
    __local float *strip = strips[get_local_id(1)]
#else
#define STRIP_SPACE __private
#define THIS_STRIP float strip[STRIP_SIZE] __attribute__((aligned(4 * LANES)))
#endif
#define IN_STRIP(at) (*(STRIP_SPACE unaligned_lanes *)(strip + MAX_RADIUS + (at)))

// Adds two taps to a weighted sum, or to a maximum.
INLINE lanes combine(const bool is_sum, float tap, lanes so_far, lanes one, lanes other) {
    const lanes greater = GREATER(one, other);
    return is_sum ? so_far + tap * (one + other) : GREATER(so_far, greater);
}

// The common radii are unrolled, so that their rows and taps stay in registers.
#define FOR_EACH_TAP(radius, statement)                                        \
    _Pragma("unroll") for (int n = 1; n <= 6; n++) if (n <= radius) statement; \
    for (int n = 7; n <= radius; n++) statement

// Computes one row of a separable filter, which is a weighted sum or a maximum. It filters down the
// columns of the plane `in` into a strip of fast memory, and from there along the row. On a GPU,
// the whole work-group must call it.
INLINE void separable(int width, int height, int y, __global float *out, __global const float *in,
                      const bool is_sum, __constant float *down_taps, int down_radius,
                      __constant float *taps, int radius, STRIP_SPACE float *strip) {
#define TAP(taps, n) (is_sum ? taps[n] : 1.0f)
#define DOWN(dy) load(ROW(in, 0, y + (dy)), start + i, width)
    const int padding = (radius + LANES - 1) / LANES * LANES, own = get_local_id(0) * LANES;
    int start = get_group_id(0) * STRIP;
    do {
        const int length = LESSER(STRIP, width - start);
        BARRIER;
        for (int i = own - padding; i < length + padding; i += GROUP_COLUMNS * LANES) {
            lanes all = TAP(down_taps, 0) * DOWN(0);
            FOR_EACH_TAP(down_radius, all = combine(is_sum, TAP(down_taps, n), all, DOWN(-n), DOWN(n)));
            IN_STRIP(i) = all;
        }
        BARRIER;
        for (int i = own; i < length && y < height; i += GROUP_COLUMNS * LANES) {
            lanes all = TAP(taps, 0) * IN_STRIP(i);
            FOR_EACH_TAP(radius,
                         all = combine(is_sum, TAP(taps, n), all, IN_STRIP(i - n), IN_STRIP(i + n)));
            store(out, start + i, width, all);
        }
    } while (LANES > 1 && (start += STRIP) < width);
}

#define FILTER_THIS_ROW(is_sum, down_taps, taps)              \
    THIS_STRIP;                                               \
    const int y = get_global_id(1), plane = get_global_id(2); \
    if (LANES == 1 || y < height)                             \
    separable(width, height, y, ROW(out, plane, y), PLANE(in, plane), is_sum, down_taps, \
              down_radius, taps, radius, strip)

// Convolves with a symmetric filter along y and one along x, whose taps run from the centre outward.
__kernel void blur(int width, int height, __global float *out, __global const float *in,
                   __constant float *down_taps, int down_radius, __constant float *taps,
                   int radius) {
    FILTER_THIS_ROW(true, down_taps, taps);
}

// Writes the maximum of the rectangle around each pixel.
__kernel void dilate(int width, int height, __global float *out, __global const float *in,
                     int down_radius, int radius) {
    FILTER_THIS_ROW(false, 0, 0);
}

// Writes in - factor * other.
__kernel void subtract(int width, int height, __global float *out, __global const float *in,
                       __global const float *other, float factor) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes scaled = factor * VALUE(other);
        PUT(out, VALUE(in) - scaled);
    }
}

// Writes (in - zero) / unit, clipped to the range from `low` to `high`.
__kernel void rescale(int width, int height, __global float *out, __global const float *in,
                      float zero, float unit, float low, float high) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes value = (VALUE(in) - zero) / unit;
        PUT(out, between(value, low, high));
    }
}
