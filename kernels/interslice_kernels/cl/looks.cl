// What the intensities of a stack say about a region. They run from about 0 to 1.

#define BINS 64

INLINE lanes bins_of(lanes intensity) {
    return floored(between((intensity + 0.25f) * (BINS / 1.5f), 0, BINS - 1));
}

// Adds planes from `first` on to two histograms: of the pixels within, and of those around. A pixel
// is within where sign * inner is at most its plane's first level, and else around where
// sign * outer is at most the second. Levels lie as `ranked` writes them, `stride` floats a plane.
__kernel void count_looks(int width, int height, __global int *histograms,
                          __global const float *images, __global const float *inner,
                          __global const float *outer, __global const float *levels, int stride,
                          float sign, int first) {
    const int plane = first + get_global_id(2);
    __local int counts[2 * BINS + LANES];
    for (int n = MEMBER; n < 2 * BINS + LANES; n += MEMBERS) counts[n] = 0;
    MEET;
    const float inner_level = levels[stride * plane], outer_level = levels[stride * plane + 2];
    FOR_EACH_PIXEL {
        const lanes bins = bins_of(VALUE(images));
        const lanes nowhere = counting() + 2.0f * BINS;
        lanes places = sign * VALUE(outer) <= outer_level
                           ? bins + (float)BINS : nowhere;
        places = sign * VALUE(inner) <= inner_level ? bins : places;
        const split_lanes place = {IS_PIXEL ? places : nowhere};
        if (least_lane(place.all) < 2 * BINS)
            for (int n = 0; n < LANES; n++) COUNT(counts + (int)place.lane[n]);
    }
    MEET;
    for (int n = MEMBER; n < 2 * BINS; n += MEMBERS) atomic_add(histograms + n, counts[n]);
}

// The smoothed share of a bin. The histogram is mirrored at its ends.
INLINE float share_of(__global const int *histogram, int bin, __constant float *taps, int radius) {
    int total = 0;
    for (int n = 0; n < BINS; n++) total += histogram[n];
    float sum = 0.0f;
    for (int n = -radius; n <= radius; n++) {
        const int at = bin + n;
        sum += taps[ABS(n)] * histogram[at < 0 ? -1 - at : at < BINS ? at : 2 * BINS - 1 - at];
    }
    return sum / GREATER(total, 1);
}

// For each bin, the log of how much more often it occurs around the region than within.
__kernel void look_table(int count, __global float *table, __global const int *histograms,
                         __constant float *taps, int radius, float rare) {
    FOR_EACH_OF(bin, count)
    table[bin] = log((share_of(histograms + BINS, bin, taps, radius) + rare) /
                     (share_of(histograms, bin, taps, radius) + rare));
}

__kernel void look_up(int width, int height, __global float *out, __global const float *images,
                      __global const float *table) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes bins = bins_of(VALUE(images));
        PUT(out, gathered(table, bins, 0, BINS - 1, BINS));
    }
}

#define SLOPE_RADIUS 4

// `taps` are half a Gaussian, and then half its derivative.
INLINE void gradient_at(__global const float *in, int x, int y, int width, int height,
                        __constant float *taps, lanes *gx, lanes *gy) {
    __constant float *slopes = taps + SLOPE_RADIUS + 1;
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

// How steep an image is across a key's outline: the sum and the count of the pixels less than `on`
// from it, and then of those between `near` and `far`.
__kernel void outline_slopes(int width, int height, __global float *out,
                             __global const float *images, int slice,
                             __global const float *distances, int key, __constant float *taps,
                             float on, float near, float far) {
    SHARED_MEMORY;
    lanes least = INFINITY, sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
#define SIZE ABS(load(ROW(distances, key, y), x, width))
    FOR_EACH_PIXEL least = LESSER(least, SIZE);
    const float outline = LEAST(least);
    FOR_EACH_PIXEL {
        const lanes away = IS_PIXEL ? SIZE - outline : (lanes)far;
        if (least_lane(away) >= far) continue;
        lanes gx, gy, nx, ny;
        gradient_at(PLANE(images, slice), x, y, width, height, taps, &gx, &gy);
        gradient_at(PLANE(distances, key), x, y, width, height, taps + 2 * SLOPE_RADIUS + 2, &nx,
                    &ny);
        const lanes slope = ABS(gx * nx + gy * ny);
        const lanes is_on = ONE_IF(away < on), is_off = ONE_IF(away > near && away < far);
        sums[0] += is_on * slope, sums[1] += is_on, sums[2] += is_off * slope, sums[3] += is_off;
    }
    for (int n = 0; n < 4; n++) {
        const float total = TOTAL(sums[n]);
        if (MEMBER == 0) out[4 * key + n] = total;
    }
}

// One round in which voxels pull on neighbours that look like them, and `belief` on each with the
// weight `anchor`. Neighbours across slices weigh `across`. The first and last slices stay.
INLINE void relax_row(int width, int height, int plane, int y, __global float *out,
                      __global const float *in, __global const float *belief,
                      __global const float *images, int depth, float anchor, float across,
                      float edge) {
    FOR_EACH_X {
        lanes result = VALUE(belief);
        if (plane > 0 && plane < depth - 1) {
            const lanes here = VALUE(images), along = counting() + (float)x;
            lanes total = anchor, sum = anchor * result;
#define PULL(dz, dy, dx, most)                                                    \
    {                                                                             \
        const lanes change = (VOXEL(images, 0, dz, dy, dx) - here) * (1 / edge);  \
        const lanes weak = 1.0f + change * change, link = (most) / (weak * weak); \
        total += link, sum += link * VOXEL(in, 0, dz, dy, dx);                    \
    }
            PULL(-1, 0, 0, across) PULL(1, 0, 0, across)
            PULL(0, -1, 0, (float)(y > 0)) PULL(0, 1, 0, (float)(y < height - 1))
            PULL(0, 0, -1, ONE_IF(along > 0.0f)) PULL(0, 0, 1, ONE_IF(along < width - 1.0f))
            result = sum / total;
        }
        PUT(out, result);
    }
}

// Rounds write to `odd` and `even` in turn.
__kernel void relax(int width, int height, __global float *odd, __global float *even,
                    __global const float *belief, __global const float *images, int depth,
                    float anchor, float across, float edge, int first_round, int end_round) {
    for (int n = first_round; n < end_round; n++)
        for (int plane = get_global_id(2); plane < depth; plane += get_global_size(2))
            for (int y = get_global_id(1); y < height; y += get_global_size(1))
                relax_row(width, height, plane, y, n % 2 ? even : odd,
                          n % 2 ? odd : n ? even : belief, belief, images, depth, anchor, across,
                          edge);
}
