// Streams cost fields from slice to slice by dynamic programming. Two fields, from the inside and
// the outside of a key, share their transition costs:
//
//   C(x) = min over |d| <= radius of C'(x + d) + distance_weight |d|^2 + (J'(x + d) - J(x))^2
//
// C' and J' are those of the slice before, warped onto this one. Intensities are multiplied by
// `gain`, which makes their weight 1.

// The planes that a sweep has for each slice. The key's signed distance is only carried along the
// flows.
enum state { STATE_INSIDE_COST, STATE_OUTSIDE_COST, STATE_DISTANCE, STATE_COUNT };

// The planes of the slice before, once they are warped onto this one.
enum warped { WARPED_INSIDE_COST, WARPED_OUTSIDE_COST, WARPED_INTENSITY, WARPED_COUNT };

typedef struct {
    lanes inside, outside;
} costs;

INLINE costs cheaper(costs a, costs b) {
    return (costs){LESSER(a.inside, b.inside), LESSER(a.outside, b.outside)};
}

INLINE costs plus(costs a, float more) { return (costs){a.inside + more, a.outside + more}; }

// This many rows of the result share their loads, since loads limit the speed on a CPU.
#define ROWS (LANES > 1 ? 2 : 1)
#define UNROLLED 4 // Offsets up to this are unrolled.

typedef struct {
    lanes inside, outside, intensity;
} origins;

INLINE origins origins_at(__global const float *row, size_t plane_size, int x, int dx,
                          const bool is_known, int width) {
    return (origins){beside(row + WARPED_INSIDE_COST * plane_size, x, dx, is_known, width),
                     beside(row + WARPED_OUTSIDE_COST * plane_size, x, dx, is_known, width),
                     beside(row + WARPED_INTENSITY * plane_size, x, dx, is_known, width)};
}

// The cost of arriving from a pixel of the slice before, without the cost of the distance.
INLINE costs arriving(origins from, lanes here) {
    const lanes change = from.intensity - here;
    return (costs){change * change + from.inside, change * change + from.outside};
}

// Lowers best[low] to best[high - 1] by the arrivals from one row, which lies `dy` below the row of
// best[0]. Mirrored offsets have the same distance, so its cost is added once for both.
INLINE void relax_from_row(__global const float *row, size_t plane_size, int x, int width,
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
    for (int dx = 1; dx <= UNROLLED; dx++)
        if (dx <= radius) MIRRORED(true)
    for (int dx = UNROLLED + 1; dx <= radius; dx++) MIRRORED(false)
    FOR_EACH_RESULT
    best[n] = cheaper(best[n], plus(own[n], distance_weight * ((dy - n) * (dy - n))));
}

// Prefetches a plane's pixels some rows ahead, since a long gap does not stay in the cache.
// Runtimes that compile by way of SPIR name no processor, and may not know the call.
#if LANES > 1 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(plane) \
    __builtin_prefetch((const void *)(size_t)((plane) + (y + 6) * PITCH + MARGIN + x))
#else
#define PREFETCH(plane) 0
#endif

// Computes the costs on ROWS rows from `y` on. `previous` holds the warped planes.
INLINE void minimise_rows(int width, int height, int y, __global float *next,
                          __global const float *previous, __global const float *intensity,
                          float gain, const int radius, float distance_weight) {
    const size_t plane_size = (size_t)height * PITCH;
    FOR_EACH_X {
        lanes here[ROWS];
        costs best[ROWS];
#pragma unroll
        for (int n = 0; n < ROWS; n++) {
            here[n] = gain * load(ROW(intensity, 0, y + n), x, width);
            best[n] = (costs){INFINITY, INFINITY};
            PREFETCH(intensity + n * PITCH);
            PREFETCH(PLANE(next, STATE_INSIDE_COST) + n * PITCH);
            PREFETCH(PLANE(next, STATE_OUTSIDE_COST) + n * PITCH);
        }
#define RELAX(dy, low, high)                                                                    \
    relax_from_row(ROW(previous, 0, y + (dy)), plane_size, x, width, here, best, low, high, dy, \
                   radius, distance_weight)
        if (ROWS > 1) RELAX(-radius, 0, 1), RELAX(radius + 1, 1, ROWS);
        for (int dy = ROWS - 1 - radius; dy <= radius; dy++) RELAX(dy, 0, ROWS);
#pragma unroll
        for (int n = 0; n < ROWS; n++)
            if (y + n < height) {
                store(ROW(next, STATE_INSIDE_COST, y + n), x, width, best[n].inside);
                store(ROW(next, STATE_OUTSIDE_COST, y + n), x, width, best[n].outside);
            }
    }
}

// Warps one row of the slice before onto this one. The key's distance goes straight into `next`.
INLINE void warp_row(int width, int height, int y, __global float *next, __global float *previous,
                     __global const float *state, __global const float *intensity, float gain,
                     __global const float *flow) {
    __global const float *sources[4] = {PLANE(state, STATE_INSIDE_COST),
                                        PLANE(state, STATE_OUTSIDE_COST),
                                        PLANE(state, STATE_DISTANCE), intensity};
    FOR_EACH_X {
        lanes values[4];
        warp_planes(4, sources, x, y, load(ROW(flow, 0, y), x, width),
                    load(ROW(flow, 1, y), x, width), width, height, values);
        PREFETCH(flow), PREFETCH(PLANE(flow, 1)), PREFETCH(PLANE(next, STATE_DISTANCE));
#pragma unroll
        for (int n = 0; n < 4; n++) PREFETCH(sources[n]);
        store(ROW(previous, WARPED_INSIDE_COST, y), x, width, values[0]);
        store(ROW(previous, WARPED_OUTSIDE_COST, y), x, width, values[1]);
        store(ROW(next, STATE_DISTANCE, y), x, width, values[2]);
        store(ROW(previous, WARPED_INTENSITY, y), x, width, gain * values[3]);
    }
}

// Sets a sweep's state on the slice of its key. A path costs nothing if it starts on its own side
// of the outline, where the pixels next to the outline have a distance of +/-0.5.
__kernel void start_sweep(int width, int height, __global float *states, int slice,
                          __global const float *distances, int key) {
    THIS_ROW;
    states = PLANE(states, STATE_COUNT * slice);
    FOR_EACH_X {
        const lanes distance = load(ROW(distances, key, y), x, width), none = 0.0f;
        store(ROW(states, STATE_INSIDE_COST, y), x, width, GREATER(0.5f + distance, none));
        store(ROW(states, STATE_OUTSIDE_COST, y), x, width, GREATER(0.5f - distance, none));
        store(ROW(states, STATE_DISTANCE, y), x, width, distance);
    }
}

// Sweeps `depth` slices upward, downward or both. `flows` has `flow_planes` for each pair of
// slices: x and y of the flow up, and then of any flow down. Each step has two phases, of which the
// first warps and the second minimises.
__kernel void sweep(int width, int height, __global float *upward, __global float *downward,
                    __global float *scratch, __global const float *images,
                    __global const float *flows, int flow_planes, int depth, int first_sweep,
                    float gain, int radius, float distance_weight, int first_phase,
                    int end_phase) {
    const int is_down = first_sweep + get_global_id(2);
    __global float *states = is_down ? downward : upward;
    __global float *previous = PLANE(scratch, WARPED_COUNT * is_down);
    for (int phase = first_phase; phase < end_phase; phase++) {
        const int pair = is_down ? depth - 2 - phase / 2 : phase / 2;
        const int from = pair + is_down, to = pair + !is_down;
        __global float *next = PLANE(states, STATE_COUNT * to);
        for (int y = get_global_id(1); y < height; y += get_global_size(1)) {
#define MINIMISE(radius)                                                             \
    minimise_rows(width, height, y, next, previous, PLANE(images, to), gain, radius, \
                  distance_weight)
            if (phase % 2 == 0)
                warp_row(width, height, y, next, previous, PLANE(states, STATE_COUNT * from),
                         PLANE(images, from), gain, PLANE(flows, flow_planes * pair + 2 * is_down));
            else if (y % ROWS) continue;
            // With a constant radius, the row loops of the common small windows are unrolled.
            else if (radius == 1) MINIMISE(1);
            else if (radius == 2) MINIMISE(2);
            else if (radius == 4) MINIMISE(4);
            else MINIMISE(radius);
        }
    }
}
