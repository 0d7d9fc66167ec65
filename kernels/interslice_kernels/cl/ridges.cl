// Finds the cores of bright tubes in a volume, and the walls around them.

#define CURVATURE(dz, dy, dx) \
    (VOXEL(smooth, 0, dz, dy, dx) + VOXEL(smooth, 0, -dz, -dy, -dx) - 2.0f * here)
#define TWIST(dz, dy, dx, ez, ey, ex) (0.25f * (CURVATURE(dz, dy, dx) - CURVATURE(ez, ey, ex)))

#define MIN_CORE_SCORE 2.0f // Below this, no voxel could be vouched for, so the Hessian is spared.

// The values in the table `core`.
enum core {
    CORE_X, // The factor on a derivative along each axis, for cells that are not cubes.
    CORE_Y,
    CORE_Z,
    CORE_TUBE_GAIN, // With 0, shape does not matter.
    CORE_SHEET_PENALTY,
    CORE_BLOB_PENALTY,
    CORE_MAX_SCORE,
    CORE_COUNT
};

// Raises `rates` to score^2 / (the contrast of `lumen`) at each core. A core's score is the lesser
// of its contrast and its tubeness, over the clutter. `ridges` gets the curvature across a core.
__kernel void rate_cores(int width, int height, __global float *rates, __global float *ridges,
                         __global const float *smooth, __global const float *lumen,
                         __global const float *background, __global const float *clutter,
                         __constant float *core, int depth) {
    THIS_ROW;
    const float sx = core[CORE_X], sy = core[CORE_Y], sz = core[CORE_Z];
    FOR_EACH_X {
        const lanes here = VALUE(smooth), level = VALUE(background), unit = VALUE(clutter);
        lanes score = (here - level) / unit, ridge = 0.0f;
        if (core[CORE_TUBE_GAIN] > 0.0f && greatest_lane(score) > MIN_CORE_SCORE) {
            lanes vectors[3], t[TENSOR_COUNT]; // The Hessian, and then its eigenvalues.
            t[TENSOR_XX] = sx * sx * CURVATURE(0, 0, 1);
            t[TENSOR_YY] = sy * sy * CURVATURE(0, 1, 0);
            t[TENSOR_ZZ] = sz * sz * CURVATURE(1, 0, 0);
            t[TENSOR_XY] = sx * sy * TWIST(0, 1, 1, 0, 1, -1);
            t[TENSOR_XZ] = sx * sz * TWIST(1, 0, 1, 1, 0, -1);
            t[TENSOR_YZ] = sy * sz * TWIST(1, 1, 0, 1, -1, 0);
            const lanes size = 1.0f / diagonalise(t, vectors);
            const lanes tube =
                core[CORE_SHEET_PENALTY] * t[0] - t[1] - core[CORE_BLOB_PENALTY] * ABS(t[2]);
            const lanes shape = core[CORE_TUBE_GAIN] * size * tube / unit;
            ridge = score > MIN_CORE_SCORE && t[1] < 0.0f ? -size * t[1] : ridge;
            score = LESSER(score, shape);
        }
        score = score > MIN_CORE_SCORE ? LESSER(score, (lanes)core[CORE_MAX_SCORE]) : 0.0f;
        const lanes contrast = VALUE(lumen) - level, before = VALUE(rates);
        const lanes rate = score * score / GREATER(contrast, unit);
        PUT(rates, GREATER(rate, before));
        PUT(ridges, ridge);
    }
}

// The values in the table `wall`. `compute_margins` describes them.
enum wall {
    WALL_BLUR,
    WALL_RIDGE,
    WALL_PEAK,
    WALL_SLOPE,
    WALL_NOISE,
    WALL_GAP,
    WALL_ACROSS,
    WALL_DIP,
    WALL_COUNT
};

// Writes by how much each voxel is brighter than the wall there would be.
__kernel void wall_margins(int width, int height, __global float *out, __global const float *raw,
                           __global const float *sharp,
                           __global const float *smooth, __global const float *ridges,
                           __global const float *peaks, __global const float *slice_peaks,
                           __global const float *dips, __global const float *background,
                           __global const float *noise, __constant float *wall, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes gx = CHANGE(smooth, 0, 0, 1), gy = CHANGE(smooth, 0, 1, 0);
        const lanes gz = CHANGE(smooth, 1, 0, 0), level = VALUE(background);
        const lanes mixed = VALUE(sharp) + wall[WALL_BLUR] * (VALUE(smooth) - VALUE(sharp));
        const lanes most = VALUE(raw) + wall[WALL_GAP] * VALUE(noise);
        const lanes value = LESSER(mixed, most) + wall[WALL_RIDGE] * VALUE(ridges);
        const lanes own = VALUE(slice_peaks), peak = own + wall[WALL_ACROSS] * (VALUE(peaks) - own);
        const lanes edge = wall[WALL_PEAK] * (peak - level) - wall[WALL_DIP] * VALUE(dips) +
                           wall[WALL_SLOPE] * 0.5f * sqrt(gx * gx + gy * gy + gz * gz);
        const lanes least = wall[WALL_NOISE] * VALUE(noise);
        PUT(out, value - level - GREATER(edge, least));
    }
}

// The values in the table `wide`. WideWallRule describes them.
enum wide {
    WIDE_DETAIL,
    WIDE_PEAK,
    WIDE_FAINT_SCORE,
    WIDE_NOISE,
    WIDE_THIN_SCORE,
    WIDE_THIN_PENALTY,
    WIDE_SCORE,
    WIDE_COUNT
};

// Raises `margins` to those of the wall of a more blurred volume, `coarse`, and `rates` within that
// wall. Where the `peaks` of the sharp volume rise far above the coarse ones, a thin vessel has been
// blurred, and the wall draws in.
__kernel void widen_margins(int width, int height, __global float *margins, __global float *rates,
                            __global const float *coarse, __global const float *coarse_peaks,
                            __global const float *smooth, __global const float *peaks,
                            __global const float *background, __global const float *noise,
                            __constant float *wide) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes level = VALUE(background), peak = VALUE(coarse_peaks), unit = VALUE(noise);
        const lanes thin = VALUE(peaks) - peak - wide[WIDE_THIN_SCORE] * unit;
        const lanes by_peak = wide[WIDE_PEAK] * (peak - level - wide[WIDE_FAINT_SCORE] * unit);
        const lanes by_noise = wide[WIDE_NOISE] * unit, contrast = VALUE(coarse) - level;
        const lanes margin = contrast + wide[WIDE_DETAIL] * (VALUE(smooth) - VALUE(coarse)) -
                             GREATER(by_peak, by_noise) -
                             wide[WIDE_THIN_PENALTY] * GREATER(thin, (lanes)0.0f);
        const lanes rate = wide[WIDE_SCORE] * wide[WIDE_SCORE] / GREATER(contrast, by_noise);
        const lanes old_margin = VALUE(margins), old_rate = VALUE(rates);
        PUT(margins, GREATER(margin, old_margin));
        PUT(rates, margin > 0.0f && thin < 0.0f ? GREATER(rate, old_rate) : old_rate);
    }
}

// Turns `rates` into scores, by the contrast of the brighter of two volumes. Unless `limit` is 0,
// none exceeds that many times the score of `smooth` against the noise. Turns `peaks` into
// contrasts, and `margins` into fractions of those.
__kernel void score_voxels(int width, int height, __global float *rates, __global float *margins,
                           __global float *peaks, __global const float *sharp,
                           __global const float *smooth, __global const float *background,
                           __global const float *noise, float limit) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes level = VALUE(background), one = VALUE(sharp), other = VALUE(smooth);
        const lanes contrast = GREATER(one, other) - level, unit = VALUE(noise);
        const lanes peak = VALUE(peaks) - level;
        const lanes score = sqrt(GREATER(contrast, (lanes)0.0f) * VALUE(rates));
        const lanes most = limit * (other - level) / unit;
        PUT(rates, limit > 0.0f ? LESSER(score, most) : score);
        PUT(margins, VALUE(margins) / GREATER(peak, unit));
        PUT(peaks, peak);
    }
}
