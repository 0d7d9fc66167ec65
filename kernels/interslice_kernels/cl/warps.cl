// Warps planes by a flow, which is a plane of x followed by a plane of y.

INLINE float bilinear(__global const float *in, int plane, float x, float y, int width,
                      int height) {
    x = CLAMP(x, 0.0f, width - 1.0f);
    y = CLAMP(y, 0.0f, height - 1.0f);
    const int left = (int)x, top = (int)y, right = LESSER(left + 1, width - 1);
    __global const float *upper = ROW(in, plane, top), *lower = ROW(in, plane, top + 1);
    const float above = upper[left] + (x - left) * (upper[right] - upper[left]);
    const float below = lower[left] + (x - left) * (lower[right] - lower[left]);
    return above + (y - top) * (below - above);
}

INLINE lanes tent(lanes distance) {
    const lanes weight = 1.0f - ABS(distance);
    return GREATER(weight, (lanes)0.0f);
}

// The bound is a literal, since PoCL does not unroll a loop whose bound comes from inlining.
#define FOR_EACH_SOURCE _Pragma("unroll") for (int p = 0; p < 4; p++) if (p < count)

// Interpolates up to four planes at (x + dx, y + dy). `planes` points to the start of each.
INLINE void warp_planes(const int count, __global const float *const *planes, int x, int y,
                        lanes dx, lanes dy, int width, int height, lanes *values) {
#if LANES > 1
    // A smooth flow moves neighbours alike, so a few whole-vector loads replace a gather.
    const lanes lefts = floored(dx), tops = floored(dy);
    const int left = least_lane(lefts), right = greatest_lane(lefts) + 1;
    const int top = least_lane(tops), bottom = greatest_lane(tops) + 1;
    const int spread = right - left;
#ifdef PICK
    const bool is_smooth = spread <= LANES && bottom - top <= LANES;
#else
    const bool is_smooth = (spread + 1) * (bottom - top + 1) <= 3 * LANES;
#endif
    if (left >= -MARGIN && right <= MARGIN && is_smooth) {
        const lanes across = dx - lefts;
        const whole_lanes at = NEAREST_WHOLE(counting() + lefts) - left;
        FOR_EACH_SOURCE values[p] = 0.0f;
        for (int oy = top; oy <= bottom; oy++) {
            const size_t row = (size_t)CLAMP(y + oy, 0, height - 1) * PITCH + MARGIN;
            const lanes row_weight = tent(dy - (float)oy);
#ifdef PICK
            const lanes to_right = row_weight * across, to_left = row_weight - to_right;
            FOR_EACH_SOURCE {
                const lanes low = load(planes[p] + row, x + left, width);
                const lanes high = load(planes[p] + row, x + right, width);
#define LANE(n) PICK_OF_TWO(low, high, (n) < LANES ? (n) : (n) + (LANES - spread))
                values[p] += to_left * LANE(at) + to_right * LANE(at + 1);
            }
#else
            for (int ox = left; ox <= right; ox++) {
                const lanes weight = row_weight * tent(dx - (float)ox);
                FOR_EACH_SOURCE
                    values[p] += weight * load(planes[p] + row, x + ox, width);
            }
#endif
        }
        return;
    }
#endif
    const split_lanes across = {dx}, down = {dy};
    FOR_EACH_SOURCE {
        split_lanes value;
        for (int n = 0; n < LANES; n++)
            value.lane[n] =
                bilinear(planes[p], 0, x + n + across.lane[n], y + down.lane[n], width, height);
        values[p] = value.all;
    }
}
