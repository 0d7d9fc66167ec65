// Separable blurs, warping and resizing.

__kernel void blur_rows(int width, int height, __global float *out, __global const float *in,
                        __constant float *taps, int radius) {
    THIS_ROW;
    __global const float *row = ROW(in, plane, y);
    FOR_EACH_X {
        lanes sum = taps[0] * load(row, x, width);
        for (int n = 1; n <= radius; n++)
            sum += taps[n] * (load(row, x - n, width) + load(row, x + n, width));
        store(ROW(out, plane, y), x, width, sum);
    }
}

__kernel void blur_columns(int width, int height, __global float *out, __global const float *in,
                           __constant float *taps, int radius) {
    THIS_ROW;
    FOR_EACH_X {
        lanes sum = taps[0] * load(ROW(in, plane, y), x, width);
        for (int n = 1; n <= radius; n++)
            sum += taps[n] * (load(ROW(in, plane, y - n), x, width) +
                              load(ROW(in, plane, y + n), x, width));
        store(ROW(out, plane, y), x, width, sum);
    }
}

__kernel void subtract(int width, int height, __global float *out, __global const float *in,
                       __global const float *other, float share) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes less = share * load(ROW(other, plane, y), x, width);
        store(ROW(out, plane, y), x, width, load(ROW(in, plane, y), x, width) - less);
    }
}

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

// out(x) = gain * in(step * x). A step of 2 goes down a pyramid, and one of 0.5 goes up.
__kernel void resize(int width, int height, __global float *out, __global const float *in,
                     int in_width, int in_height, float step, float gain) {
    THIS_ROW;
    FOR_EACH_X {
        split_lanes value;
        for (int n = 0; n < LANES; n++)
            value.lane[n] = bilinear(in, plane, (x + n) * step, y * step, in_width, in_height);
        store(ROW(out, plane, y), x, width, gain * value.all);
    }
}

#if LANES > 1

// The whole offsets between which all the lanes of `shift` lie.
INLINE int2 offsets_around(lanes shift) {
#if LANES == 16
    const float8 low8 = LESSER(shift.lo, shift.hi), high8 = GREATER(shift.lo, shift.hi);
#elif LANES == 8
    const float8 low8 = shift, high8 = shift;
#else
    const float8 low8 = (float8)(shift, shift), high8 = low8;
#endif
    const float4 low4 = LESSER(low8.lo, low8.hi), high4 = GREATER(high8.lo, high8.hi);
    const float2 low2 = LESSER(low4.lo, low4.hi), high2 = GREATER(high4.lo, high4.hi);
    const float low = LESSER(low2.x, low2.y), high = GREATER(high2.x, high2.y);
    return (int2)((int)low - (low < (int)low), (int)high + (high > (int)high));
}

INLINE lanes tent(lanes distance) {
    const lanes weight = 1.0f - ABS(distance);
    return GREATER(weight, (lanes)0.0f);
}

#endif

// out(x) = in(x + flow(x)). Each flow is two planes, x then y, and moves `group` planes.
__kernel void warp(int width, int height, __global float *out, __global const float *in,
                   __global const float *flows, int group) {
    THIS_ROW;
    const int flow = 2 * (plane / group);
    FOR_EACH_X {
        split_lanes dx, dy, value;
        dx.all = load(ROW(flows, flow, y), x, width);
        dy.all = load(ROW(flows, flow + 1, y), x, width);
#if LANES > 1
        // A smooth flow moves neighbours alike, so a few whole-vector loads replace a gather.
        const int2 xs = offsets_around(dx.all), ys = offsets_around(dy.all);
        if (xs.x >= -MARGIN && xs.y <= MARGIN &&
            (xs.y - xs.x + 1) * (ys.y - ys.x + 1) <= 3 * LANES) {
            lanes sum = 0.0f;
            for (int oy = ys.x; oy <= ys.y; oy++) {
                __global const float *row = ROW(in, plane, y + oy);
                lanes across = 0.0f;
                for (int ox = xs.x; ox <= xs.y; ox++)
                    across += tent(dx.all - (float)ox) * load(row, x + ox, width);
                sum += tent(dy.all - (float)oy) * across;
            }
            store(ROW(out, plane, y), x, width, sum);
            continue;
        }
#endif
        for (int n = 0; n < LANES; n++)
            value.lane[n] = bilinear(in, plane, x + n + dx.lane[n], y + dy.lane[n], width, height);
        store(ROW(out, plane, y), x, width, value.all);
    }
}
