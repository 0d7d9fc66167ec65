/* The sweep of costs.cl as plain loops. Warped planes are padded, so the search tests no bounds. */

#define INLINE static inline __attribute__((always_inline))

INLINE float clamped(float v, float high) { return v < 0 ? 0 : v > high ? high : v; }

/* Warps both costs and the intensity into `padded`, and the key's distance into `carried`. */
static void warp(int width, int height, int radius, float *restrict padded, float *restrict carried,
                 const float *restrict state, const float *restrict image,
                 const float *restrict flow, float gain) {
    const long size = (long)width * height, pitch = width + 2 * radius;
    const long plane = pitch * (height + 2 * radius);
    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++) {
            const float fx = clamped(x + flow[y * width + x], width - 1);
            const float fy = clamped(y + flow[size + y * width + x], height - 1);
            const int left = fx, top = fy;
            const int right = left < width - 1 ? 1 : 0, down = top < height - 1 ? width : 0;
            const float s = fx - left, t = fy - top;
#define AT(p) ((1 - t) * ((p)[0] + s * ((p)[right] - (p)[0])) + \
               t * ((p)[down] + s * ((p)[down + right] - (p)[down])))
            const long from = top * width + left;
            float *to = padded + (y + radius) * pitch + x + radius;
            to[0] = AT(state + from), to[plane] = AT(state + size + from);
            to[2 * plane] = gain * AT(image + from);
            carried[y * width + x] = AT(state + 2 * size + from);
        }
    for (float *p = padded; p < padded + 3 * plane; p += plane) {
        for (float *row = p + radius * pitch; row < p + (radius + height) * pitch; row += pitch)
            for (int n = 0; n < radius; n++)
                row[n] = row[radius], row[radius + width + n] = row[radius + width - 1];
        for (long n = 0; n < radius; n++)
            for (long x = 0; x < pitch; x++) {
                p[n * pitch + x] = p[radius * pitch + x];
                p[(radius + height + n) * pitch + x] = p[(radius + height - 1) * pitch + x];
            }
    }
}

/* Computes both costs on the next slice from the warped planes of the `previous` one. */
INLINE void step(int width, int height, float *restrict next, const float *restrict previous,
                 const float *restrict image, float gain, const int radius, float distance_weight) {
    const long pitch = width + 2 * radius, padded = pitch * (height + 2 * radius);
    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++) {
            const float here = gain * image[y * width + x];
            float inside = 3e38f, outside = 3e38f;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++) {
                    const float *from = previous + (y + radius + dy) * pitch + x + radius + dx;
                    const float change = from[2 * padded] - here;
                    const float cost = change * change + distance_weight * (dx * dx + dy * dy);
                    const float a = from[0] + cost, b = from[padded] + cost;
                    inside = inside < a ? inside : a;
                    outside = outside < b ? outside : b;
                }
            next[y * width + x] = inside;
            next[(height + y) * width + x] = outside;
        }
}

/* Small windows get a constant radius, as they do in the kernel. */
void sweep(int width, int height, int depth, int is_down, int warps, float *states, float *padded,
           const float *images, const float *flows, float gain, int radius, float distance_weight) {
    const long size = (long)width * height;
    for (int n = 0; n < depth - 1; n++) {
        const int pair = is_down ? depth - 2 - n : n, from = pair + is_down, to = pair + !is_down;
        float *next = states + 3 * to * size;
        if (warps)
            warp(width, height, radius, padded, next + 2 * size, states + 3 * from * size,
                 images + from * size, flows + (4 * pair + 2 * is_down) * size, gain);
#define STEP(radius) \
    step(width, height, next, padded, images + to * size, gain, radius, distance_weight)
        if (radius == 2) STEP(2);
        else if (radius == 4) STEP(4);
        else STEP(radius);
    }
}
