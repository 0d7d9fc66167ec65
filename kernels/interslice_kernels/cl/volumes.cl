// Filters that work across the planes of a volume.
// A volume is `depth` planes, and its channels follow one another.

#define AT(volume, channel, dz, dy) \
    ROW(volume, (channel) * depth + CLAMP(plane + (dz), 0, depth - 1), y + (dy))
#define VOXEL(volume, channel, dz, dy, dx) load(AT(volume, channel, dz, dy), x + (dx), width)
#define CHANGE(volume, dz, dy, dx) (VOXEL(volume, 0, dz, dy, dx) - VOXEL(volume, 0, -dz, -dy, -dx))

// Like THIS_ROW, but consecutive work-items take the same row of consecutive planes, so that they
// share most of what they read.
#define THIS_ROW_PLANES_FIRST                                                \
    const int item = get_global_id(2) * get_global_size(1) + get_global_id(1); \
    const int y = item / (int)get_global_size(2);                            \
    const int plane = item - y * (int)get_global_size(2);                    \
    if (y >= height) return

// Convolves each channel along z with a symmetric filter.
__kernel void blur_planes(int width, int height, __global float *out, __global const float *in,
                          __constant float *taps, int radius, int depth) {
    THIS_ROW_PLANES_FIRST;
    const int first = plane / depth * depth, last = first + depth - 1;
    FOR_EACH_X {
        lanes sum = taps[0] * VALUE(in);
        for (int n = 1; n <= radius; n++)
            sum += taps[n] * (load(ROW(in, GREATER(plane - n, first), y), x, width) +
                              load(ROW(in, LESSER(plane + n, last), y), x, width));
        PUT(out, sum);
    }
}

// Writes the maximum along z within `radius` planes.
__kernel void dilate_planes(int width, int height, __global float *out, __global const float *in,
                            int radius, int depth) {
    THIS_ROW_PLANES_FIRST;
    FOR_EACH_X {
        lanes maximum = -INFINITY;
        for (int n = -radius; n <= radius; n++) {
            const lanes value = VOXEL(in, 0, n, 0, 0);
            maximum = GREATER(maximum, value);
        }
        PUT(out, maximum);
    }
}
