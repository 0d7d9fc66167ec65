/* The sum of costs.cl as a plain loop. Planes arrive padded by `radius`, so it tests no bounds. */

static inline __attribute__((always_inline)) void step(int width, int height, float *restrict next,
                                                       const float *restrict previous,
                                                       const float *restrict intensity,
                                                       const int radius, float distance_weight) {
    const long pitch = width + 2 * radius, padded = pitch * (height + 2 * radius);
    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++) {
            const float here = intensity[y * width + x];
            float first = 3e38f, second = 3e38f;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++) {
                    const float *from = previous + (y + radius + dy) * pitch + x + radius + dx;
                    const float change = from[2 * padded] - here;
                    const float cost = change * change + distance_weight * (dx * dx + dy * dy);
                    const float a = from[0] + cost, b = from[padded] + cost;
                    first = first < a ? first : a;
                    second = second < b ? second : b;
                }
            next[y * width + x] = first;
            next[(height + y) * width + x] = second;
            next[(2 * height + y) * width + x] = here;
        }
}

/* Small windows get a constant radius, as they do in the kernel. */
void cost_step(int width, int height, float *next, const float *previous, const float *intensity,
               int radius, float distance_weight) {
    if (radius == 1)
        step(width, height, next, previous, intensity, 1, distance_weight);
    else if (radius == 2)
        step(width, height, next, previous, intensity, 2, distance_weight);
    else if (radius == 4)
        step(width, height, next, previous, intensity, 4, distance_weight);
    else
        step(width, height, next, previous, intensity, radius, distance_weight);
}
