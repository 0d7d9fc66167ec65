// The appearance model: what the intensities of a stack of slices say about a region.
// Intensities run from about 0 to 1.

#define BINS 64

// The histogram bin of each intensity. The first bin starts at `low`.
INLINE lanes find_bins(lanes intensity, float low, float bins_per_unit) {
    return floored(between((intensity - low) * bins_per_unit, 0, BINS - 1));
}

// The thresholds that `select_ranks` finds for each slice, in this order.
enum cut {
    CUT_INSIDE,   // Where the carried shape reaches its expected area.
    CUT_SURROUND, // Where the band around that ends.
    CUT_SHAPE,    // Where the static shape reaches the area prior.
    CUT_COUNT
};
#define CUT(levels, cut, column) (levels)[LEVEL_COUNT * (cut) + (column)]

// Adds the planes from `first` on to two histograms: of the pixels inside the region, and then of
// those around it. A pixel is inside if sign * inner is at most its plane's CUT_INSIDE, and is
// otherwise around if sign * outer is at most CUT_SURROUND. `levels` has `stride` floats a plane.
__kernel void count_intensities(int width, int height, __global int *histograms,
                                __global const float *images, __global const float *inner,
                                __global const float *outer, __global const float *levels,
                                int stride, float sign, int first, float low,
                                float bins_per_unit) {
    const int plane = first + get_global_id(2);
    // Each lane has a spare counter for pixels that belong to neither histogram.
    __local int counts[2 * BINS + LANES];
    for (int n = MEMBER; n < 2 * BINS + LANES; n += MEMBERS) counts[n] = 0;
    BARRIER;
    const float inner_level = CUT(levels + stride * plane, CUT_INSIDE, LEVEL_VALUE);
    const float outer_level = CUT(levels + stride * plane, CUT_SURROUND, LEVEL_VALUE);
    FOR_EACH_PIXEL {
        const lanes bins = find_bins(VALUE(images), low, bins_per_unit);
        const lanes spare = counting() + 2.0f * BINS;
        lanes counters = sign * VALUE(outer) <= outer_level ? bins + (float)BINS : spare;
        counters = sign * VALUE(inner) <= inner_level ? bins : counters;
        const split_lanes counter = {IS_PIXEL ? counters : spare};
        if (least_lane(counter.all) < 2 * BINS)
            for (int n = 0; n < LANES; n++) INCREMENT(counts + (int)counter.lane[n]);
    }
    BARRIER;
    for (int n = MEMBER; n < 2 * BINS; n += MEMBERS) atomic_add(histograms + n, counts[n]);
}

// The fraction of a histogram that lies in one bin, after smoothing with its ends mirrored.
INLINE float bin_frequency(__global const int *histogram, int bin, __constant float *taps,
                           int radius) {
    int total = 0;
    for (int n = 0; n < BINS; n++) total += histogram[n];
    float sum = 0.0f;
    for (int n = -radius; n <= radius; n++) {
        const int at = bin + n;
        sum += taps[ABS(n)] * histogram[at < 0 ? -1 - at : at < BINS ? at : 2 * BINS - 1 - at];
    }
    return sum / GREATER(total, 1);
}

// Writes for each bin the log of how much more often it occurs around the region than inside it.
// `pseudocount` is added to both frequencies, so that a rare intensity says little.
__kernel void tabulate_log_ratios(int count, __global float *table, __global const int *histograms,
                                  __constant float *taps, int radius, float pseudocount) {
    FOR_EACH_OF(bin, count)
    table[bin] = log((bin_frequency(histograms + BINS, bin, taps, radius) + pseudocount) /
                     (bin_frequency(histograms, bin, taps, radius) + pseudocount));
}

// Gives each pixel the table's entry for its intensity.
__kernel void look_up_log_ratios(int width, int height, __global float *out,
                                 __global const float *images, __global const float *table,
                                 float low, float bins_per_unit) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes bins = find_bins(VALUE(images), low, bins_per_unit);
        PUT(out, gathered(table, bins, 0, BINS - 1, BINS));
    }
}

#define SLOPE_RADIUS 4

// The rows of a table of taps. Each is one half of a filter, from its centre outward.
enum derivative { DERIVATIVE_SMOOTH, DERIVATIVE_SLOPE, DERIVATIVE_COUNT };

// The Gaussian gradient of the plane `in`.
INLINE void gradient_at(__global const float *in, int x, int y, int width, int height,
                        __constant float *table, lanes *gx, lanes *gy) {
    __constant float *taps = table + DERIVATIVE_SMOOTH * (SLOPE_RADIUS + 1);
    __constant float *slopes = table + DERIVATIVE_SLOPE * (SLOPE_RADIUS + 1);
    *gx = *gy = 0.0f;
    for (int dy = -SLOPE_RADIUS; dy <= SLOPE_RADIUS; dy++) {
        __global const float *row = ROW(in, 0, y + dy);
        lanes mean = taps[0] * load(row, x, width), slope = 0.0f;
        for (int n = 1; n <= SLOPE_RADIUS; n++) {
            const lanes left = load(row, x - n, width), right = load(row, x + n, width);
            mean += taps[n] * (right + left), slope += slopes[n] * (right - left);
        }
        *gx += taps[ABS(dy)] * slope;
        *gy += (dy < 0 ? -slopes[-dy] : slopes[dy]) * mean;
    }
}

// What `sum_outline_slopes` writes for a key.
enum slope { SLOPE_ON_SUM, SLOPE_ON_PIXELS, SLOPE_NEAR_SUM, SLOPE_NEAR_PIXELS, SLOPE_COUNT };

// Sums how steep an image is across a key's outline, in two bands: the pixels less than `on` from
// the outline, and those between `near` and `far` from it.
__kernel void sum_outline_slopes(int width, int height, __global float *out,
                                 __global const float *images, int slice,
                                 __global const float *distances, int key,
                                 __constant float *image_taps, __constant float *distance_taps,
                                 float on, float near, float far) {
    SHARED_MEMORY;
    lanes nearest = INFINITY, sums[SLOPE_COUNT] = {0.0f, 0.0f, 0.0f, 0.0f};
#define UNSIGNED_DISTANCE ABS(load(ROW(distances, key, y), x, width))
    FOR_EACH_PIXEL nearest = LESSER(nearest, UNSIGNED_DISTANCE);
    const float outline = GROUP_MIN(nearest);
    FOR_EACH_PIXEL {
        const lanes away = IS_PIXEL ? UNSIGNED_DISTANCE - outline : (lanes)far;
        if (least_lane(away) >= far) continue;
        lanes gx, gy, nx, ny;
        gradient_at(PLANE(images, slice), x, y, width, height, image_taps, &gx, &gy);
        gradient_at(PLANE(distances, key), x, y, width, height, distance_taps, &nx, &ny);
        const lanes slope = ABS(gx * nx + gy * ny);
        const lanes is_on = ONE_IF(away < on), is_near = ONE_IF(away > near && away < far);
        sums[SLOPE_ON_SUM] += is_on * slope, sums[SLOPE_ON_PIXELS] += is_on;
        sums[SLOPE_NEAR_SUM] += is_near * slope, sums[SLOPE_NEAR_PIXELS] += is_near;
    }
    for (int n = 0; n < SLOPE_COUNT; n++) {
        const float total = GROUP_SUM(sums[n]);
        if (MEMBER == 0) out[SLOPE_COUNT * key + n] = total;
    }
}

// One round of edge-stopping diffusion. A voxel becomes the weighted mean of its six neighbours and
// of `belief`, which weighs `anchor`. A neighbour weighs up to 1 within the slice and up to
// `across` between slices, and a quarter of that if its intensity differs by `edge`. The first and
// last slices keep their belief.
INLINE void diffuse_row(int width, int height, int plane, int y, __global float *out,
                        __global const float *in, __global const float *belief,
                        __global const float *images, int depth, float anchor, float across,
                        float edge) {
    FOR_EACH_X {
        lanes result = VALUE(belief);
        if (plane > 0 && plane < depth - 1) {
            const lanes here = VALUE(images), along = counting() + (float)x;
            lanes total = anchor, sum = anchor * result;
#define ADD(dz, dy, dx, max_weight)                                                     \
    {                                                                                   \
        const lanes change = (VOXEL(images, 0, dz, dy, dx) - here) * (1 / edge);        \
        const lanes stop = 1.0f + change * change, link = (max_weight) / (stop * stop); \
        total += link, sum += link * VOXEL(in, 0, dz, dy, dx);                          \
    }
            ADD(-1, 0, 0, across) ADD(1, 0, 0, across)
            ADD(0, -1, 0, (float)(y > 0)) ADD(0, 1, 0, (float)(y < height - 1))
            ADD(0, 0, -1, ONE_IF(along > 0.0f)) ADD(0, 0, 1, ONE_IF(along < width - 1.0f))
            result = sum / total;
        }
        PUT(out, result);
    }
}

// Runs some rounds of diffusion, which write to `odd` and `even` in turn.
__kernel void diffuse(int width, int height, __global float *odd, __global float *even,
                      __global const float *belief, __global const float *images, int depth,
                      float anchor, float across, float edge, int first_round, int end_round) {
    for (int n = first_round; n < end_round; n++)
        for (int plane = get_global_id(2); plane < depth; plane += get_global_size(2))
            for (int y = get_global_id(1); y < height; y += get_global_size(1))
                diffuse_row(width, height, plane, y, n % 2 ? even : odd,
                            n % 2 ? odd : n ? even : belief, belief, images, depth, anchor, across,
                            edge);
}
