// The dynamic programme, for two cost fields that share their transition costs:
//
//   C(x) = min over |d| <= radius of C'(x + d) + distance_weight |d|^2 + (J'(x + d) - J(x))^2
//
// C' and J' are those of the slice before, warped onto this one. Intensities are multiplied by
// `gain`, which makes their weight 1. A sweep's state is three planes a slice: both C, and an
// image that is only carried along the flows.

typedef struct {
    lanes first, second;
} costs;

INLINE costs cheaper(costs a, costs b) {
    return (costs){LESSER(a.first, b.first), LESSER(a.second, b.second)};
}

INLINE costs plus(costs a, float more) { return (costs){a.first + more, a.second + more}; }

// The cost of arriving from column x + dx of `row`, before distance is counted.
INLINE costs arriving(__global const float *row, size_t plane_size, int x, int dx, int width,
                      lanes here) {
    const lanes change = beside(row + 2 * plane_size, x, dx, width) - here;
    return (costs){change * change + beside(row, x, dx, width),
                   change * change + beside(row + plane_size, x, dx, width)};
}

// The cheapest arrival from one row. Mirrored offsets share their distance, so it is added once.
INLINE costs from_row(__global const float *row, size_t plane_size, int x, int width, lanes here,
                      const int radius, float distance_weight) {
    costs best = arriving(row, plane_size, x, 0, width, here);
    float distance = 0.0f, growth = distance_weight;
#if LANES > 1
#pragma unroll
#endif
    for (int dx = 1; dx <= radius; dx++) {
        distance += growth;
        growth += 2.0f * distance_weight;
        const costs either = cheaper(arriving(row, plane_size, x, -dx, width, here),
                                     arriving(row, plane_size, x, dx, width, here));
        best = cheaper(best, plus(either, distance));
    }
    return best;
}

// `previous` holds both C' and then J'.
INLINE void cost_row(int width, int height, int y, __global float *next,
                     __global const float *previous, __global const float *intensity, float gain,
                     const int radius, float distance_weight) {
    const size_t plane_size = (size_t)height * PITCH;
    FOR_EACH_X {
        const lanes here = gain * load(ROW(intensity, 0, y), x, width);
#define FROM_ROW(dy) \
    from_row(ROW(previous, 0, y + (dy)), plane_size, x, width, here, radius, distance_weight)
        costs best = FROM_ROW(0);
        for (int dy = 1; dy <= radius; dy++) {
            const costs either = cheaper(FROM_ROW(-dy), FROM_ROW(dy));
            best = cheaper(best, plus(either, distance_weight * (dy * dy)));
        }
        store(ROW(next, 0, y), x, width, best.first);
        store(ROW(next, 1, y), x, width, best.second);
    }
}

INLINE void warp_row(int width, int height, int y, __global float *next, __global float *previous,
                     __global const float *state, __global const float *intensity, float gain,
                     __global const float *flow) {
    __global const float *sources[4] = {state, PLANE(state, 1), PLANE(state, 2), intensity};
    FOR_EACH_X {
        lanes values[4];
        warped(4, sources, x, y, load(ROW(flow, 0, y), x, width), load(ROW(flow, 1, y), x, width),
               width, height, values);
        store(ROW(previous, 0, y), x, width, values[0]);
        store(ROW(previous, 1, y), x, width, values[1]);
        store(ROW(next, 2, y), x, width, values[2]);
        store(ROW(previous, 2, y), x, width, gain * values[3]);
    }
}

// Paths start for nothing on their own side of a key's outline.
__kernel void start_sweep(int width, int height, __global float *states, int slice,
                          __global const float *distances, int key) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes distance = load(ROW(distances, key, y), x, width), none = 0.0f;
        store(ROW(states, 3 * slice, y), x, width, GREATER(0.5f + distance, none));
        store(ROW(states, 3 * slice + 1, y), x, width, GREATER(0.5f - distance, none));
        store(ROW(states, 3 * slice + 2, y), x, width, distance);
    }
}

// Sweeps `depth` slices upward, downward or both. Each pair of slices has the flow up and then the
// flow down. A step is two phases: warping, and minimising.
__kernel void sweep(int width, int height, __global float *upward, __global float *downward,
                    __global float *scratch, __global const float *images,
                    __global const float *flows, int depth, int first_sweep, float gain,
                    int radius, float distance_weight, int first_phase, int end_phase) {
    const int is_down = first_sweep + get_global_id(2);
    __global float *states = is_down ? downward : upward, *previous = PLANE(scratch, 3 * is_down);
    for (int phase = first_phase; phase < end_phase; phase++) {
        const int pair = is_down ? depth - 2 - phase / 2 : phase / 2;
        const int from = pair + is_down, to = pair + !is_down;
        __global float *next = PLANE(states, 3 * to);
        for (int y = get_global_id(1); y < height; y += get_global_size(1)) {
#define COST_ROW(radius) \
    cost_row(width, height, y, next, previous, PLANE(images, to), gain, radius, distance_weight)
            if (phase % 2 == 0)
                warp_row(width, height, y, next, previous, PLANE(states, 3 * from),
                         PLANE(images, from), gain, PLANE(flows, 4 * pair + 2 * is_down));
            // With a constant radius, the row loops of the usual small windows vanish.
            else if (radius == 1) COST_ROW(1);
            else if (radius == 2) COST_ROW(2);
            else if (radius == 4) COST_ROW(4);
            else COST_ROW(radius);
        }
    }
}
