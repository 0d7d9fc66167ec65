// Filters within a plane, and warping.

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

INLINE lanes joined(const bool is_sum, float tap, lanes so_far, lanes one, lanes other) {
    const lanes greater = GREATER(one, other);
    return is_sum ? so_far + tap * (one + other) : GREATER(so_far, greater);
}

// A weighted sum or the greatest value: down the columns into a strip of fast memory, and from
// there along the row.
INLINE void separable(int width, int height, __global float *out, __global const float *in,
                      const bool is_sum, __constant float *taps, int radius,
                      STRIP_SPACE float *strip) {
#define TAP(n) (is_sum ? taps[n] : 1.0f)
    const int y = get_global_id(1), plane = get_global_id(2);
    const int reach = (radius + LANES - 1) / LANES * LANES, own = get_local_id(0) * LANES;
    const float centre = TAP(0);
    int start = get_group_id(0) * STRIP;
    do {
        const int length = LESSER(STRIP, width - start);
#define ALONG_STRIP for (int i = own - reach; i < length + reach; i += GROUP_COLUMNS * LANES)
        ALONG_STRIP IN_STRIP(i) = centre * load(ROW(in, plane, y), start + i, width);
        for (int n = 1; n <= radius; n++) {
            __global const float *above = ROW(in, plane, y - n), *below = ROW(in, plane, y + n);
            const float tap = TAP(n);
            ALONG_STRIP
            IN_STRIP(i) = joined(is_sum, tap, IN_STRIP(i), load(above, start + i, width),
                                 load(below, start + i, width));
        }
        MEET;
        for (int i = own; i < length && y < height; i += GROUP_COLUMNS * LANES) {
            lanes all = centre * IN_STRIP(i);
            for (int n = 1; n <= radius; n++)
                all = joined(is_sum, TAP(n), all, IN_STRIP(i - n), IN_STRIP(i + n));
            store(ROW(out, plane, y), start + i, width, all);
        }
    } while (LANES > 1 && (start += STRIP) < width);
}

__kernel void blur(int width, int height, __global float *out, __global const float *in,
                   __constant float *taps, int radius) {
    THIS_STRIP;
    if (LANES > 1 && get_global_id(1) >= height) return;
    separable(width, height, out, in, true, taps, radius, strip);
}

// The greatest value in the square around each pixel.
__kernel void dilate(int width, int height, __global float *out, __global const float *in,
                     int radius) {
    THIS_STRIP;
    if (LANES > 1 && get_global_id(1) >= height) return;
    separable(width, height, out, in, false, 0, radius, strip);
}

__kernel void subtract(int width, int height, __global float *out, __global const float *in,
                       __global const float *other, float share) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes less = share * VALUE(other);
        PUT(out, VALUE(in) - less);
    }
}

__kernel void rescale(int width, int height, __global float *out, __global const float *in,
                      float zero, float unit, float low, float high) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes value = (VALUE(in) - zero) / unit;
        PUT(out, between(value, low, high));
    }
}
