// Filters for volumes with gaps, in which an unknown value is NaN.

#define MEDIAN_RADIUS 4
#define MEDIAN_TAPS (2 * MEDIAN_RADIUS + 1)

// Writes the median of the known values along one axis, which is the step (dz, dy, dx).
__kernel void median_along(int width, int height, __global float *out, __global const float *in,
                           int dz, int dy, int dx, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes place = (float)(dz * plane + dy * y) + (float)dx * (counting() + (float)x);
        const float length = dz * depth + dy * height + dx * width;
        lanes sorted[MEDIAN_TAPS], median = NAN;
#pragma unroll
        for (int n = 0; n < MEDIAN_TAPS; n++) {
            const int step = n - MEDIAN_RADIUS;
            const lanes value = VOXEL(in, 0, step * dz, step * dy, step * dx);
            const lanes at = place + (float)step;
            sorted[n] = value == value && at >= 0.0f && at < length ? value : (lanes)INFINITY;
#pragma unroll
            for (int m = n; m > 0; m--) {
                const lanes low = sorted[m - 1], high = sorted[m];
                sorted[m - 1] = LESSER(low, high), sorted[m] = GREATER(low, high);
            }
        }
#pragma unroll
        for (int n = 0; n < MEDIAN_TAPS; n++)
            median = sorted[n] < INFINITY ? 0.5f * (sorted[n / 2] + sorted[(n + 1) / 2]) : median;
        PUT(out, median);
    }
}

// Replaces the unknown values of `out` with those of `in`.
__kernel void fill_gaps(int width, int height, __global float *out, __global const float *in) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes value = VALUE(out);
        PUT(out, value == value ? value : VALUE(in));
    }
}
