// The memory layout that every kernel shares: a stack of float planes, `width` by `height`.
//
// A work-item handles LANES neighbouring pixels at a time. On a CPU that is a SIMD vector, and the
// work-item walks a whole row. Each row has MARGIN columns on either side that repeat its edge, so
// loads need no bounds test. On a GPU, LANES is 1, there is no margin, and loads clamp instead.
// runtime.py defines LANES, MARGIN, MAX_RADIUS, RUN, GROUP_COLUMNS and GROUP_ROWS for each device.
//
// Built-in functions are avoided on purpose: some PoCL builds do not inline them.

#define INLINE static inline __attribute__((always_inline))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define ABS(v) GREATER(v, -(v))
#define CLAMP(v, low, high) LESSER(GREATER(v, low), high)

// PITCH is the number of floats from one row to the next. PLANE points at the start of a plane's
// memory, and ROW at the first pixel of a row, with `y` clamped to the plane.
#define PITCH_OF(width) (((width) + LANES - 1) / LANES * LANES + 2 * MARGIN)
#define PITCH PITCH_OF(width)
#define PLANE(planes, plane) ((planes) + (size_t)(plane) * height * PITCH)
#define ROW(planes, plane, y) \
    ((planes) + ((size_t)(plane) * height + CLAMP(y, 0, height - 1)) * PITCH + MARGIN)

// Declares `y` and `plane`, and ends the work-items that only pad a work-group.
#define THIS_ROW                        \
    const int y = get_global_id(1);     \
    const int plane = get_global_id(2); \
    if (y >= height) return
// Loops over this work-item's part of the row. `x` is the column of the first lane.
#define FOR_EACH_X \
    for (int x = get_global_id(0) * LANES; x < width; x += get_global_size(0) * LANES)

// These read and write the pixels at the current `plane`, `y` and `x`.
#define VALUE(planes) load(ROW(planes, plane, y), x, width)
#define PUT(planes, value) store(ROW(planes, plane, y), x, width, value)

// Loops over this work-item's run of a list of `count` items.
#define FOR_EACH_OF(n, count) \
    for (int n = get_global_id(0) * RUN, end = LESSER(n + RUN, count); n < end; n++)

#if LANES == 1

typedef float lanes;
typedef float unaligned_lanes;
typedef int whole_lanes;
#define AS_LANES as_float
#define AS_WHOLE as_int

INLINE lanes load(__global const float *row, int x, int width) {
    return row[CLAMP(x, 0, width - 1)];
}

INLINE void store(__global float *row, int x, int width, lanes value) { row[x] = value; }

#else

#define PASTE(a, b) a##b
#define SIZED(name, n) PASTE(name, n)
#define AS_LANES SIZED(as_float, LANES)
#define AS_WHOLE SIZED(as_int, LANES)
typedef SIZED(float, LANES) lanes;
typedef SIZED(int, LANES) whole_lanes;
// PoCL loads through this type several times faster than by vloadn. A GPU does not allow it.
typedef lanes __attribute__((aligned(4))) unaligned_lanes;

INLINE lanes load(__global const float *row, int x, int width) {
    return *(__global const unaligned_lanes *)(row + x);
}

INLINE void fill_margin(__global float *start, float value) {
    for (int x = 0; x < MARGIN; x += LANES) *(__global unaligned_lanes *)(start + x) = value;
}

// Writes a vector. At either end of the row, it also repeats the edge into the margin.
INLINE void store(__global float *row, int x, int width, lanes value) {
    *(__global unaligned_lanes *)(row + x) = value;
    if (x == 0) fill_margin(row - MARGIN, value.s0);
    if (x + LANES >= width) {
        const float edge = row[width - 1];
        fill_margin(row + width, edge);
        fill_margin(row + x + LANES, edge);
    }
}

#endif

// A vector whose lanes can be reached by a variable index.
typedef union {
    lanes all;
    float lane[LANES];
} split_lanes;

// Returns load(row, x + dx, width). An unaligned vector load straddles two cache lines, so where dx
// `is_known` to the compiler, two aligned loads and a shuffle are faster. Neighbouring offsets then
// share those loads too.
INLINE lanes beside(__global const float *row, int x, int dx, const bool is_known, int width) {
#if LANES > 1 && defined(__clang__)
    if (is_known) {
        const int shift = dx & (LANES - 1);
        const lanes left = load(row, x + dx - shift, width);
        if (shift == 0) return left;
        const lanes right = load(row, x + dx - shift + LANES, width);
        lanes shifted;
#pragma unroll
        for (int n = 0; n < LANES; n++)
            shifted[n] = n + shift < LANES ? left[n + shift] : right[n + shift - LANES];
        return shifted;
    }
#endif
    return load(row, x + dx, width);
}
