// Finds the cheapest path to a point q on one slice, from a point p anywhere on the slice before:
//
//   C(q) = min over p of C(p) + ln K(p) + distance_weight |p - q - u(q)|^2 + (J(p) - J(q))^2
//
// K(p) makes the probabilities of the steps from p add up to 1. Intensities arrive in units that
// make their weight 1. Neighbouring pixels search different places, so lanes are taken one by one.

// The planes of `pair`: the two slices, the backward flow u, and the flow the other way.
enum pair {
    PAIR_BEFORE, PAIR_NOW, PAIR_BACK_X, PAIR_BACK_Y, PAIR_FORTH_X, PAIR_FORTH_Y, PAIR_COUNT
};

#define NEGLIGIBLE 16.0f // A step that costs this much has no probability to speak of.

INLINE int nearest_pixel(float at, int count) {
    return (int)(CLAMP(at, 0.0f, count - 1.0f) + 0.5f);
}

// exp(-x) to within 1e-5, for x from 0 to NEGLIGIBLE. It is a short series to the 16th power.
INLINE float decay(float x) {
    const float u = x * (1.0f / 16);
    float value = 1.0f - u * (1.0f - u * (0.5f - u * (1.0f / 6 - u * (1.0f / 24))));
    for (int n = 0; n < 4; n++) value *= value;
    return value;
}

// ln K at the pixel (x, y). `min_sum` keeps it finite where nothing on the next slice resembles it.
INLINE float log_sum(__global const float *pair, int x, int y, int width, int height, int radius,
                     float distance_weight, float min_sum) {
    const int to_x = nearest_pixel(x + ROW(pair, PAIR_FORTH_X, y)[x], width);
    const int to_y = nearest_pixel(y + ROW(pair, PAIR_FORTH_Y, y)[x], height);
    const float here = ROW(pair, PAIR_BEFORE, y)[x];
    float sum = min_sum;
    for (int qy = GREATER(to_y - radius, 0); qy <= LESSER(to_y + radius, height - 1); qy++)
        for (int qx = GREATER(to_x - radius, 0); qx <= LESSER(to_x + radius, width - 1); qx++) {
            const float dx = x - qx - ROW(pair, PAIR_BACK_X, qy)[qx];
            const float dy = y - qy - ROW(pair, PAIR_BACK_Y, qy)[qx];
            const float change = here - ROW(pair, PAIR_NOW, qy)[qx];
            const float cost = distance_weight * (dx * dx + dy * dy) + change * change;
            sum += decay(LESSER(cost, NEGLIGIBLE));
        }
    return log(sum);
}

// Writes ln K(p) for each pixel p.
__kernel void path_normaliser(int width, int height, __global float *out,
                              __global const float *pair, int radius, float distance_weight,
                              float min_sum) {
    THIS_ROW;
    FOR_EACH_X {
        split_lanes sum;
        for (int n = 0; n < LANES; n++)
            sum.lane[n] = log_sum(pair, LESSER(x + n, width - 1), y, width, height, radius,
                                  distance_weight, min_sum);
        store(ROW(out, 0, y), x, width, sum.all);
    }
}

// A candidate for p on each of 16 triangles. It has an offset from q + u(q), an intensity change
// J(p) - J(q), and a cost of departure C(p) + ln K(p). All of these are linear on a triangle.
typedef struct {
    float16 x, y, change, departure;
} places;

#define EACH_FIELD(of) (places){of(x), of(y), of(change), of(departure)}

INLINE places minus(places a, places b) {
#define MINUS(field) a.field - b.field
    return EACH_FIELD(MINUS);
}

INLINE places step_along(places a, float16 fraction, places along) {
#define MOVED(field) a.field + fraction * along.field
    return EACH_FIELD(MOVED);
}

// The bilinear form of the squared terms of `path_cost`.
INLINE float16 inner(places a, places b, float distance_weight) {
    return distance_weight * (a.x * b.x + a.y * b.y) + a.change * b.change;
}

INLINE float16 path_cost(places p, float distance_weight) {
    return inner(p, p, distance_weight) + p.departure;
}

INLINE places cheaper_of(places a, places b, float distance_weight) {
    const int16 is_b = path_cost(b, distance_weight) < path_cost(a, distance_weight);
#define BETTER(field) is_b ? b.field : a.field
    return EACH_FIELD(BETTER);
}

// Half the slope of `path_cost` at a, in the direction e.
INLINE float16 slope(places a, places e, float distance_weight) {
    return inner(a, e, distance_weight) + 0.5f * e.departure;
}

INLINE places best_on_edge(places a, places b, float distance_weight) {
    const places e = minus(b, a);
    const float16 s = -slope(a, e, distance_weight) / inner(e, e, distance_weight);
    return step_along(a, CLAMP(s, (float16)0.0f, (float16)1.0f), e);
}

// The minimum of the quadratic cost if that lies within the triangle, and otherwise the corner a.
INLINE places best_within(places a, places b, places c, float distance_weight) {
    const places e = minus(b, a), f = minus(c, a);
    const float16 ee = inner(e, e, distance_weight), ef = inner(e, f, distance_weight);
    const float16 ff = inner(f, f, distance_weight);
    const float16 along_e = slope(a, e, distance_weight), along_f = slope(a, f, distance_weight);
    const float16 inverse = 1.0f / (ee * ff - ef * ef), none = 0.0f;
    const float16 s = (ef * along_f - ff * along_e) * inverse;
    const float16 t = (ef * along_e - ee * along_f) * inverse;
    const int16 is_within = (s >= 0.0f) & (t >= 0.0f) & (s + t <= 1.0f);
    return step_along(step_along(a, is_within ? s : none, e), is_within ? t : none, f);
}

// The cheapest point on each of 16 triangles. `nodes` starts with 3 x 3 pixels, row by row, and
// each of the four squares between them is split into four triangles about its centre.
INLINE places best_on_triangles(places nodes, float distance_weight) {
#define CORNER(field) nodes.field.s0143125434764587
#define NEXT_CORNER(field) nodes.field.s1430254147635874
    const places a = EACH_FIELD(CORNER), b = EACH_FIELD(NEXT_CORNER);
#define CENTRE(field) 0.25f * (a.field + b.field + (a.field + b.field).s23016745ab89efcd)
    const places centre = EACH_FIELD(CENTRE);
    const places on_edge = cheaper_of(best_on_edge(a, b, distance_weight),
                                      best_on_edge(a, centre, distance_weight), distance_weight);
    return cheaper_of(on_edge, best_within(centre, a, b, distance_weight), distance_weight);
}

typedef union {
    float16 all;
    float lane[16];
} split16;

INLINE float16 three_by_three(__global const float *planes, int plane, int x, int y, int width,
                              int height) {
    const int left = GREATER(x - 1, 0), right = LESSER(x + 1, width - 1);
#define THREE(y) ROW(planes, plane, y)[left], ROW(planes, plane, y)[x], ROW(planes, plane, y)[right]
    return (float16)(THREE(y - 1), THREE(y), THREE(y + 1), (float3)0.0f, (float4)0.0f);
}

// The cost of the best path to q, and the x and y of its p.
INLINE float3 best_origin(float qx, float qy, __global const float *departure,
                          __global const float *pair, int width, int height, int radius,
                          float distance_weight, int subgrid) {
    const float aim_x = qx + bilinear(pair, PAIR_BACK_X, qx, qy, width, height);
    const float aim_y = qy + bilinear(pair, PAIR_BACK_Y, qx, qy, width, height);
    const float here = bilinear(pair, PAIR_NOW, qx, qy, width, height);
    const int from_x = nearest_pixel(aim_x, width), from_y = nearest_pixel(aim_y, height);
    int best_x = from_x, best_y = from_y;
    float min_cost = MAXFLOAT;
    for (int y = GREATER(from_y - radius, 0); y <= LESSER(from_y + radius, height - 1); y++) {
        __global const float *before = ROW(pair, PAIR_BEFORE, y), *known = ROW(departure, 0, y);
        for (int x = GREATER(from_x - radius, 0); x <= LESSER(from_x + radius, width - 1); x++) {
            const float dx = x - aim_x, dy = y - aim_y, change = before[x] - here;
            const float cost = distance_weight * (dx * dx + dy * dy) + change * change + known[x];
            const int is_less = cost < min_cost;
            min_cost = is_less ? cost : min_cost;
            best_x = is_less ? x : best_x;
            best_y = is_less ? y : best_y;
        }
    }
    if (!subgrid) return (float3)(min_cost, best_x, best_y);

    const float3 around = (float3)(-1.0f, 0.0f, 1.0f);
    const float3 xs = CLAMP(around + (float)best_x, (float3)0.0f, (float3)(width - 1.0f)) - aim_x;
    const float3 ys = CLAMP(around + (float)best_y, (float3)0.0f, (float3)(height - 1.0f)) - aim_y;
    const places nodes = {xs.s0120120120000000, ys.s0001112220000000,
                          three_by_three(pair, PAIR_BEFORE, best_x, best_y, width, height) - here,
                          three_by_three(departure, 0, best_x, best_y, width, height)};
    const places best = best_on_triangles(nodes, distance_weight);
    const split16 totals = {path_cost(best, distance_weight)}, x = {best.x}, y = {best.y};
    int n = 0;
    for (int other = 1; other < 16; other++) n = totals.lane[other] < totals.lane[n] ? other : n;
    return (float3)(totals.lane[n], aim_x + x.lane[n], aim_y + y.lane[n]);
}

// The planes that `path_arrival` writes: C(q), and where its p lies.
enum arrival { ARRIVAL_COST, ARRIVAL_X, ARRIVAL_Y, ARRIVAL_COUNT };

// Finds the best path to each q of `points`, which is a plane of x and a plane of y. A whole grid
// of points gives the next cost field, and the points of a curve backtrack that curve.
__kernel void path_arrival(int width, int height, __global float *out,
                           __global const float *points, __global const float *departure,
                           __global const float *pair, int slice_width, int slice_height,
                           int radius, float distance_weight, int subgrid) {
    THIS_ROW;
    FOR_EACH_X {
        split_lanes qx, qy, cost, px, py;
        qx.all = load(ROW(points, 0, y), x, width);
        qy.all = load(ROW(points, 1, y), x, width);
        for (int n = 0; n < LANES; n++) {
            const float3 best = best_origin(qx.lane[n], qy.lane[n], departure, pair, slice_width,
                                            slice_height, radius, distance_weight, subgrid);
            cost.lane[n] = best.x, px.lane[n] = best.y, py.lane[n] = best.z;
        }
        store(ROW(out, ARRIVAL_COST, y), x, width, cost.all);
        store(ROW(out, ARRIVAL_X, y), x, width, px.all);
        store(ROW(out, ARRIVAL_Y, y), x, width, py.all);
    }
}
