// Finds where bright ridges run in a volume, and where their sides end.

#define CURVATURE(dz, dy, dx) \
    (VOXEL(smooth, 0, dz, dy, dx) + VOXEL(smooth, 0, -dz, -dy, -dx) - 2.0f * here)
#define TWIST(dz, dy, dx, ez, ey, ex) (0.25f * (CURVATURE(dz, dy, dx) - CURVATURE(ez, ey, ex)))

// Writes 1 at the core of a ridge, and 0 elsewhere. A voxel is a core if `in` exceeds `strong`. It
// is also one if `in` exceeds `weak` and `smooth` falls away in two directions, as on a tube or a
// blob but not on a sheet or an edge. For that, the lesser of the two curvatures must be at least
// `sharpness` times the value and `roundness` times the greater curvature.
__kernel void ridge_cores(int width, int height, __global float *out, __global const float *in,
                          __global const float *smooth, __global const float *weak,
                          __global const float *strong, float sharpness, float roundness,
                          int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes here = VALUE(smooth), value = VALUE(in);
        const lanes one = 1.0f;
        lanes is_core = ONE_IF(value > VALUE(weak) && here > 0.0f);
        if (greatest_lane(is_core) > 0.0f) {
            lanes vectors[3], t[TENSOR_COUNT]; // The Hessian, and then its eigenvalues.
            t[TENSOR_XX] = CURVATURE(0, 0, 1), t[TENSOR_XY] = TWIST(0, 1, 1, 0, 1, -1);
            t[TENSOR_YY] = CURVATURE(0, 1, 0), t[TENSOR_XZ] = TWIST(1, 0, 1, 1, 0, -1);
            t[TENSOR_ZZ] = CURVATURE(1, 0, 0), t[TENSOR_YZ] = TWIST(1, 1, 0, 1, -1, 0);
            const lanes scale = diagonalise(t, vectors);
            is_core *= ONE_IF(-t[1] > GREATER(sharpness * scale * here, -roundness * t[0]));
        }
        PUT(out, value > VALUE(strong) ? one : is_core);
    }
}

// Divides each value by what it would be at the wall, so that the result exceeds 1 inside. The
// value at the wall is the highest of `min_level`, `peak_fraction` of the peak nearby, and what the
// slope loses in `run` voxels.
__kernel void wall_margin(int width, int height, __global float *out, __global const float *in,
                          __global const float *peaks, float min_level, float peak_fraction,
                          float run, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes gx = CHANGE(in, 0, 0, 1), gy = CHANGE(in, 0, 1, 0), gz = CHANGE(in, 1, 0, 0);
        const lanes by_slope = 0.5f * run * sqrt(gx * gx + gy * gy + gz * gz);
        const lanes by_peak = peak_fraction * VALUE(peaks), either = GREATER(by_slope, by_peak);
        PUT(out, VALUE(in) / GREATER(either, (lanes)min_level));
    }
}
