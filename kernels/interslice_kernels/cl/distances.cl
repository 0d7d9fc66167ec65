// Computes the exact signed distance to the outline of a mask, which is negative inside.

#define NOWHERE 1e6f // The distance to a pixel that does not exist.

// Writes how many rows away the nearest pixel of the other kind lies in each pixel's column, with a
// negative sign inside. `masks` are 1 inside and 0 outside.
__kernel void column_distances(int width, int height, __global float *out,
                               __global const float *masks) {
    const int plane = get_global_id(2);
    FOR_EACH_X
        for (int is_upward = 0; is_upward < 2; is_upward++) {
            lanes rows = NOWHERE, before = load(ROW(masks, plane, is_upward * height), x, width);
            for (int n = 0; n < height; n++) {
                const int y = is_upward ? height - 1 - n : n;
                const lanes here = VALUE(masks);
                rows = here == before ? rows + 1.0f : (lanes)1.0f;
                before = here;
                __global lanes *at = (__global lanes *)(ROW(out, plane, y) + x);
                *at = is_upward ? LESSER(rows, *at) * (1.0f - 2.0f * here) : rows;
            }
        }
}

// Lowers `best` to the squared distance from the pixels at `along` to the nearest pixel of the
// other kind in the LANES columns from `start` on.
INLINE lanes search(__global const float *row, int start, lanes along, lanes down, float dx,
                    lanes best) {
    const lanes offsets = (along - (float)start) * dx;
#pragma unroll
    for (int n = 0; n < LANES; n++) {
        const lanes signed_rows = down * row[start + n], across = offsets - n * dx;
        const lanes rows = GREATER(signed_rows, (lanes)0.0f);
        const lanes squared = rows * rows + across * across;
        best = LESSER(best, squared);
    }
    return best;
}

// Turns the distances within columns into distances within the plane. It searches outward along the
// row until no further column could be nearer. A pixel is `dy` high and `dx` wide.
__kernel void signed_distances(int width, int height, __global float *out,
                               __global const float *columns, float dy, float dx) {
    THIS_ROW;
    __global const float *row = ROW(columns, plane, y);
    const float none = GREATER(width, height) * GREATER(dx, dy), half_pixel = LESSER(dx, dy) / 2;
    FOR_EACH_X {
        const lanes side = load(row, x, width) < 0.0f ? (lanes)-1.0f : (lanes)1.0f;
        const lanes along = counting() + (float)x, down = side * dy;
        lanes best = search(row, x, along, down, dx, INFINITY);
        for (int away = LANES; x - away >= 0 || x + away < width; away += LANES) {
            const float min_distance = (away - LANES + 1) * dx;
            if (min_distance * min_distance >= greatest_lane(best)) break;
            lanes left = best, right = best;
            if (x - away >= 0) left = search(row, x - away, along, down, dx, best);
            if (x + away < width) right = search(row, x + away, along, down, dx, best);
            best = LESSER(left, right);
        }
        const lanes size = sqrt(best) - half_pixel;
        PUT(out, side * (size < NOWHERE / 2 * dy ? size : (lanes)none));
    }
}
