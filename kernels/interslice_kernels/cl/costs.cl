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

// Rows of the result that share their loads, which are the limit on a CPU.
#define ROWS (LANES > 1 ? 2 : 1)
#define NEAR 4 // Offsets up to this are unrolled.

typedef struct {
    lanes first, second, intensity;
} origins;

INLINE origins origins_at(__global const float *row, size_t plane_size, int x, int dx,
                          const bool is_known, int width) {
    return (origins){beside(row, x, dx, is_known, width),
                     beside(row + plane_size, x, dx, is_known, width),
                     beside(row + 2 * plane_size, x, dx, is_known, width)};
}

// The cost of arriving, before distance is counted.
INLINE costs arriving(origins from, lanes here) {
    const lanes change = from.intensity - here;
    return (costs){change * change + from.first, change * change + from.second};
}

// Lowers the `best` of results from `low` to before `high` by arrivals from one row, which is `dy`
// below the first result. Mirrored offsets share their distance, so it is added once.
INLINE void from_row(__global const float *row, size_t plane_size, int x, int width,
                     const lanes *here, costs *best, const int low, const int high, int dy,
                     const int radius, float distance_weight) {
#define FOR_EACH_RESULT _Pragma("unroll") for (int n = 0; n < ROWS; n++) if (n >= low && n < high)
    costs own[ROWS];
    const origins centre = origins_at(row, plane_size, x, 0, true, width);
    FOR_EACH_RESULT own[n] = arriving(centre, here[n]);
#define MIRRORED(is_known)                                                                   \
    {                                                                                        \
        const origins left = origins_at(row, plane_size, x, -dx, is_known, width);           \
        const origins right = origins_at(row, plane_size, x, dx, is_known, width);           \
        FOR_EACH_RESULT {                                                                    \
            const costs either = cheaper(arriving(left, here[n]), arriving(right, here[n])); \
            own[n] = cheaper(own[n], plus(either, distance_weight * (dx * dx)));             \
        }                                                                                    \
    }
#pragma unroll
    for (int dx = 1; dx <= NEAR; dx++)
        if (dx <= radius) MIRRORED(true)
    for (int dx = NEAR + 1; dx <= radius; dx++) MIRRORED(false)
    FOR_EACH_RESULT
    best[n] = cheaper(best[n], plus(own[n], distance_weight * ((dy - n) * (dy - n))));
}

// Asks for a plane's pixels some rows ahead, since a long gap does not stay in the cache.
// Runtimes that compile by way of SPIR name no processor, and may not know the call.
#if LANES > 1 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define SOON(plane) \
    __builtin_prefetch((const void *)(size_t)((plane) + (y + 6) * PITCH + MARGIN + x))
#else
#define SOON(plane) 0
#endif

// `previous` holds both C' and then J'.
INLINE void cost_rows(int width, int height, int y, __global float *next,
                      __global const float *previous, __global const float *intensity, float gain,
                      const int radius, float distance_weight) {
    const size_t plane_size = (size_t)height * PITCH;
    FOR_EACH_X {
        lanes here[ROWS];
        costs best[ROWS];
#pragma unroll
        for (int n = 0; n < ROWS; n++) {
            here[n] = gain * load(ROW(intensity, 0, y + n), x, width);
            best[n] = (costs){INFINITY, INFINITY};
            SOON(intensity + n * PITCH), SOON(next + n * PITCH), SOON(PLANE(next, 1) + n * PITCH);
        }
#define FROM_ROW(dy, low, high)                                                               \
    from_row(ROW(previous, 0, y + (dy)), plane_size, x, width, here, best, low, high, dy, radius, \
             distance_weight)
        if (ROWS > 1) FROM_ROW(-radius, 0, 1), FROM_ROW(radius + 1, 1, ROWS);
        for (int dy = ROWS - 1 - radius; dy <= radius; dy++) FROM_ROW(dy, 0, ROWS);
#pragma unroll
        for (int n = 0; n < ROWS; n++)
            if (y + n < height) {
                store(ROW(next, 0, y + n), x, width, best[n].first);
                store(ROW(next, 1, y + n), x, width, best[n].second);
            }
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
        SOON(flow), SOON(PLANE(flow, 1)), SOON(PLANE(next, 2));
#pragma unroll
        for (int n = 0; n < 4; n++) SOON(sources[n]);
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
#define COST_ROWS(radius) \
    cost_rows(width, height, y, next, previous, PLANE(images, to), gain, radius, distance_weight)
            if (phase % 2 == 0)
                warp_row(width, height, y, next, previous, PLANE(states, 3 * from),
                         PLANE(images, from), gain, PLANE(flows, 4 * pair + 2 * is_down));
            else if (y % ROWS) continue;
            // With a constant radius, the row loops of the usual small windows vanish.
            else if (radius == 1) COST_ROWS(1);
            else if (radius == 2) COST_ROWS(2);
            else if (radius == 4) COST_ROWS(4);
            else COST_ROWS(radius);
        }
    }
}
