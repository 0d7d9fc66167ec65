// Where bright ridges run, and where their sides end.

#define CURVATURE(dz, dy, dx) \
    (VOXEL(smooth, 0, dz, dy, dx) + VOXEL(smooth, 0, -dz, -dy, -dx) - 2.0f * here)
#define TWIST(dz, dy, dx, ez, ey, ex) (0.25f * (CURVATURE(dz, dy, dx) - CURVATURE(ez, ey, ex)))

// 1 where `in` is over `sure`. Also where it is over `least` and `smooth` falls away in two
// directions, as on a tube or a blob but not on a sheet or an edge: the lesser of the two
// curvatures is at least `sharpness` of the value and `roundness` of the greater.
__kernel void ridge_cores(int width, int height, __global float *out, __global const float *in,
                          __global const float *smooth, __global const float *least,
                          __global const float *sure, float sharpness, float roundness,
                          int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes here = VALUE(smooth), value = VALUE(in);
        const lanes one = 1.0f;
        lanes is_core = ONE_IF(value > VALUE(least) && here > 0.0f);
        if (greatest_lane(is_core) > 0.0f) {
            lanes vectors[3], t[6] = {CURVATURE(0, 0, 1),       CURVATURE(0, 1, 0),
                                      CURVATURE(1, 0, 0),       TWIST(0, 1, 1, 0, 1, -1),
                                      TWIST(1, 0, 1, 1, 0, -1), TWIST(1, 1, 0, 1, -1, 0)};
            const lanes scale = diagonalise(t, vectors);
            is_core *= ONE_IF(-t[1] > GREATER(sharpness * scale * here, -roundness * t[0]));
        }
        PUT(out, value > VALUE(sure) ? one : is_core);
    }
}

// Each value over what it would be at the wall, so above 1 inside. The wall is at the highest of
// `least`, a `share` of the peak nearby, and what the slope loses in `run` voxels.
__kernel void wall_margin(int width, int height, __global float *out, __global const float *in,
                          __global const float *peaks, float least, float share, float run,
                          int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes gx = CHANGE(in, 0, 0, 1), gy = CHANGE(in, 0, 1, 0), gz = CHANGE(in, 1, 0, 0);
        const lanes by_slope = 0.5f * run * sqrt(gx * gx + gy * gy + gz * gz);
        const lanes by_peak = share * VALUE(peaks), either = GREATER(by_slope, by_peak);
        PUT(out, VALUE(in) / GREATER(either, (lanes)least));
    }
}
