// The cheapest path to a point q on one slice, from a point p anywhere on the slice before:
//
//   C(q) = min over p of C(p) + ln K(p) + distance_weight |p - q - u(q)|^2 + (J(p) - J(q))^2
//
// K(p) makes the probabilities of the steps from p add up to 1. Intensities arrive in units that
// make their weight 1. Neighbouring pixels search different places, so lanes are taken one by one.

// The planes of `pair`. BACK is u, and FORTH is the flow the other way; each is x, then y.
enum { BEFORE, NOW, BACK, FORTH = BACK + 2 };

// Keeps ln K finite where nothing on the next slice resembles p.
#define LEAST_SUM 1e-3f
#define NEGLIGIBLE 16.0f

INLINE int nearest(float at, int count) { return (int)(CLAMP(at, 0.0f, count - 1.0f) + 0.5f); }

INLINE float log_sum(__global const float *pair, int x, int y, int width, int height, int radius,
                     float distance_weight) {
    const int to_x = nearest(x + ROW(pair, FORTH, y)[x], width);
    const int to_y = nearest(y + ROW(pair, FORTH + 1, y)[x], height);
    const float here = ROW(pair, BEFORE, y)[x];
    float sum = LEAST_SUM;
    for (int qy = GREATER(to_y - radius, 0); qy <= LESSER(to_y + radius, height - 1); qy++)
        for (int qx = GREATER(to_x - radius, 0); qx <= LESSER(to_x + radius, width - 1); qx++) {
            const float dx = x - qx - ROW(pair, BACK, qy)[qx];
            const float dy = y - qy - ROW(pair, BACK + 1, qy)[qx];
            const float change = here - ROW(pair, NOW, qy)[qx];
            const float cost = distance_weight * (dx * dx + dy * dy) + change * change;
            if (cost < NEGLIGIBLE) sum += exp(-cost);
        }
    return log(sum);
}

// out(p) = ln K(p)
__kernel void path_normaliser(int width, int height, __global float *out,
                              __global const float *pair, int radius, float distance_weight) {
    THIS_ROW;
    FOR_EACH_X {
        split_lanes sum;
        for (int n = 0; n < LANES; n++)
            sum.lane[n] = log_sum(pair, LESSER(x + n, width - 1), y, width, height, radius,
                                  distance_weight);
        store(ROW(out, 0, y), x, width, sum.all);
    }
}

// A candidate for p is a float4: its offset from q + u(q), J(p) - J(q), and its departure,
// C(p) + ln K(p). All four are linear on a triangle.
INLINE float price(float4 p, float distance_weight) {
    return distance_weight * (p.x * p.x + p.y * p.y) + p.z * p.z + p.w;
}

INLINE float4 better(float4 a, float4 b, float distance_weight) {
    return price(b, distance_weight) < price(a, distance_weight) ? b : a;
}

// The bilinear form of the squared terms of `price`.
INLINE float inner(float4 a, float4 b, float distance_weight) {
    return distance_weight * (a.x * b.x + a.y * b.y) + a.z * b.z;
}

INLINE float4 best_on_edge(float4 a, float4 b, float distance_weight) {
    const float4 e = b - a;
    const float s = -(inner(a, e, distance_weight) + 0.5f * e.w) / inner(e, e, distance_weight);
    return a + CLAMP(s, 0.0f, 1.0f) * e;
}

// The quadratic's minimum if it lies within the triangle, and otherwise the corner a.
INLINE float4 best_within(float4 a, float4 b, float4 c, float distance_weight) {
    const float4 e = b - a, f = c - a;
    const float ee = inner(e, e, distance_weight), ef = inner(e, f, distance_weight);
    const float ff = inner(f, f, distance_weight);
    const float along_e = inner(a, e, distance_weight) + 0.5f * e.w;
    const float along_f = inner(a, f, distance_weight) + 0.5f * f.w;
    const float determinant = ee * ff - ef * ef;
    const float s = (ef * along_f - ff * along_e) / determinant;
    const float t = (ef * along_e - ee * along_f) / determinant;
    return s >= 0.0f && t >= 0.0f && s + t <= 1.0f ? a + s * e + t * f : a;
}

// The price and the place of the best p.
INLINE float4 best_origin(float qx, float qy, __global const float *departure,
                          __global const float *pair, int width, int height, int radius,
                          float distance_weight, int subgrid) {
    const float aim_x = qx + bilinear(pair, BACK, qx, qy, width, height);
    const float aim_y = qy + bilinear(pair, BACK + 1, qx, qy, width, height);
    const float here = bilinear(pair, NOW, qx, qy, width, height);
#define CANDIDATE(x, y)                                                   \
    (float4)((x) - aim_x, (y) - aim_y, ROW(pair, BEFORE, y)[x] - here, ROW(departure, 0, y)[x])

    const int from_x = nearest(aim_x, width), from_y = nearest(aim_y, height);
    int best_x = from_x, best_y = from_y;
    float least = price(CANDIDATE(from_x, from_y), distance_weight);
    for (int y = GREATER(from_y - radius, 0); y <= LESSER(from_y + radius, height - 1); y++)
        for (int x = GREATER(from_x - radius, 0); x <= LESSER(from_x + radius, width - 1); x++) {
            const float cost = price(CANDIDATE(x, y), distance_weight);
            if (cost < least) least = cost, best_x = x, best_y = y;
        }

    // The pixel squares that touch the best grid point, each as four triangles about its centre.
    float4 best = CANDIDATE(best_x, best_y);
    for (int y = GREATER(best_y - 1, 0); subgrid && y <= LESSER(best_y, height - 2); y++)
        for (int x = GREATER(best_x - 1, 0); x <= LESSER(best_x, width - 2); x++) {
            const float4 corners[4] = {CANDIDATE(x, y), CANDIDATE(x + 1, y),
                                       CANDIDATE(x + 1, y + 1), CANDIDATE(x, y + 1)};
            const float4 centre = 0.25f * (corners[0] + corners[1] + corners[2] + corners[3]);
            for (int n = 0; n < 4; n++) {
                const float4 a = corners[n], b = corners[(n + 1) & 3];
                best = better(best, best_on_edge(a, b, distance_weight), distance_weight);
                best = better(best, best_on_edge(a, centre, distance_weight), distance_weight);
                best = better(best, best_within(centre, a, b, distance_weight), distance_weight);
            }
        }
    return (float4)(price(best, distance_weight), aim_x + best.x, aim_y + best.y, 0.0f);
}

// For each q of `points` (x, then y), writes three planes: C(q), and the x and y of its p.
// A whole grid of points gives the next cost field, and the points of a curve backtrack it.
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
            const float4 best = best_origin(qx.lane[n], qy.lane[n], departure, pair, slice_width,
                                            slice_height, radius, distance_weight, subgrid);
            cost.lane[n] = best.x, px.lane[n] = best.y, py.lane[n] = best.z;
        }
        store(ROW(out, 0, y), x, width, cost.all);
        store(ROW(out, 1, y), x, width, px.all);
        store(ROW(out, 2, y), x, width, py.all);
    }
}
