// One slice of the dynamic programme, for two cost fields that share their transition costs:
//
//   C(x) = min over |d| <= radius of C'(x + d) + distance_weight |d|^2 + (J'(x + d) - J(x))^2
//
// `previous` holds both C' and then J', already warped onto this slice. Intensities arrive in
// units that make their weight 1. `next` gets both C and then J. The buffers may hold several
// sweeps one after another, so that they share the price of a launch.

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

INLINE void cost_row(int width, int height, int y, __global float *next,
                     __global const float *previous, __global const float *intensity,
                     const int radius, float distance_weight) {
    const size_t plane_size = (size_t)height * PITCH;
    FOR_EACH_X {
        const lanes here = load(ROW(intensity, 0, y), x, width);
#define FROM_ROW(dy) \
    from_row(ROW(previous, 0, y + (dy)), plane_size, x, width, here, radius, distance_weight)
        costs best = FROM_ROW(0);
        for (int dy = 1; dy <= radius; dy++) {
            const costs either = cheaper(FROM_ROW(-dy), FROM_ROW(dy));
            best = cheaper(best, plus(either, distance_weight * (dy * dy)));
        }
        store(ROW(next, 0, y), x, width, best.first);
        store(ROW(next, 1, y), x, width, best.second);
        store(ROW(next, 2, y), x, width, here);
    }
}

__kernel void cost_step(int width, int height, __global float *next,
                        __global const float *previous, __global const float *intensity,
                        int radius, float distance_weight) {
    THIS_ROW;
    next = ROW(next, 3 * plane, 0) - MARGIN;
    previous = ROW(previous, 3 * plane, 0) - MARGIN;
    intensity = ROW(intensity, plane, 0) - MARGIN;
    // With a constant radius, the row loops of the usual small windows vanish.
    if (radius == 1)
        cost_row(width, height, y, next, previous, intensity, 1, distance_weight);
    else if (radius == 2)
        cost_row(width, height, y, next, previous, intensity, 2, distance_weight);
    else if (radius == 4)
        cost_row(width, height, y, next, previous, intensity, 4, distance_weight);
    else
        cost_row(width, height, y, next, previous, intensity, radius, distance_weight);
}
