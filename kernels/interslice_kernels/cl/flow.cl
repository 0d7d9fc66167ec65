// Registers slices by Gauss-Newton steps. Flow d moves plane d onto plane 1 + d * `fixed_step`,
// which is the other one of a pair if that step is -1, and the next one of a chain if it is 1.

// The radii of the blur that sums the terms, and of the one that smooths the flow.
#define WINDOW_RADIUS 6
#define REGULARISER_RADIUS 5

// The planes of the normal equations, for the gradient g and the error e.
enum term { TERM_GX_GX, TERM_GX_GY, TERM_GY_GY, TERM_GX_E, TERM_GY_E, TERM_COUNT };

// The scratch planes of each flow: the flow before it is smoothed, and the warped image.
enum work { WORK_FLOW_X, WORK_FLOW_Y, WORK_MOVED, WORK_COUNT };

// Warps one row: out(x) = in(x + flow(x)).
INLINE void move_row(int width, int height, int y, __global float *out, __global const float *in,
                     __global const float *flow) {
    FOR_EACH_X {
        lanes value;
        warp_planes(1, &in, x, y, load(ROW(flow, 0, y), x, width), load(ROW(flow, 1, y), x, width),
                    width, height, &value);
        store(ROW(out, 0, y), x, width, value);
    }
}

// Computes one row of the terms. The gradient is the mean of the two images' gradients.
INLINE void terms_row(int width, int height, int y, __global float *terms,
                      __global const float *fixed, __global const float *moved) {
#define BOTH(dy, dx)                                  \
    (load(ROW(fixed, 0, y + (dy)), x + (dx), width) + \
     load(ROW(moved, 0, y + (dy)), x + (dx), width))
    FOR_EACH_X {
        const lanes gx = 0.25f * (BOTH(0, 1) - BOTH(0, -1));
        const lanes gy = 0.25f * (BOTH(1, 0) - BOTH(-1, 0));
        const lanes error = load(ROW(fixed, 0, y), x, width) - load(ROW(moved, 0, y), x, width);
        store(ROW(terms, TERM_GX_GX, y), x, width, gx * gx);
        store(ROW(terms, TERM_GX_GY, y), x, width, gx * gy);
        store(ROW(terms, TERM_GY_GY, y), x, width, gy * gy);
        store(ROW(terms, TERM_GX_E, y), x, width, gx * error);
        store(ROW(terms, TERM_GY_E, y), x, width, gy * error);
    }
}

// Solves the damped 2 x 2 system of the blurred terms, and adds the answer to the flow.
INLINE void update_row(int width, int height, int y, __global float *out,
                       __global const float *flow, __global const float *sums, float min_damping,
                       float relative_damping, float max_step) {
#define SUM_OF(n) load(sums + (n) * PITCH, x, width)
    FOR_EACH_X {
        // The flow along a hard edge is unknown. Damping by the steepness keeps it from sliding.
        const lanes trace = SUM_OF(TERM_GX_GX) + SUM_OF(TERM_GY_GY);
        const lanes damping = min_damping + relative_damping * trace;
        const lanes xx = SUM_OF(TERM_GX_GX) + damping, yy = SUM_OF(TERM_GY_GY) + damping;
        const lanes xy = SUM_OF(TERM_GX_GY), ex = SUM_OF(TERM_GX_E), ey = SUM_OF(TERM_GY_E);
        const lanes inverse = 1.0f / (xx * yy - xy * xy);
        const lanes dx = between((yy * ex - xy * ey) * inverse, -max_step, max_step);
        const lanes dy = between((xx * ey - xy * ex) * inverse, -max_step, max_step);
        store(ROW(out, WORK_FLOW_X, y), x, width, load(ROW(flow, 0, y), x, width) + dx);
        store(ROW(out, WORK_FLOW_Y, y), x, width, load(ROW(flow, 1, y), x, width) + dy);
    }
}

// Improves the flows. Each step has three phases: the first smooths the last
// update and warps the image, the second computes the terms, and the third updates the flow.
__kernel void refine_flows(int width, int height, __global float *flows, __global float *work,
                           __global float *terms, __global float *sums, __global const float *images,
                           int fixed_step, __constant float *window, __constant float *regulariser,
                           float min_damping, float relative_damping, float max_step,
                           int first_phase, int end_phase) {
    THIS_STRIP;
    const int d = get_global_id(2);
    __global float *flow = PLANE(flows, 2 * d), *updated = PLANE(work, WORK_COUNT * d);
    __global float *moved = PLANE(updated, WORK_MOVED);
    __global const float *fixed = PLANE(images, 1 + d * fixed_step);
    terms = PLANE(terms, TERM_COUNT * d);
    // A work-item that takes every row reuses the same few rows of sums, which stay in the cache.
    const int own_row = LESSER((int)get_global_id(1), height - 1);
    sums = PLANE(sums, TERM_COUNT * d) + TERM_COUNT * own_row * PITCH + MARGIN;
#if LANES == 1 // PoCL builds barriers wrongly within these loops, and a GPU needs neither.
    const int phase = first_phase, y = get_global_id(1);
#else
    for (int phase = first_phase; phase < end_phase; phase++)
        for (int y = get_global_id(1); y < height; y += get_global_size(1))
#endif
    {
        if (phase % 3 == 2) {
            for (int n = 0; n < TERM_COUNT; n++)
                separable(width, height, y, sums + n * PITCH, PLANE(terms, n), true, window,
                          WINDOW_RADIUS, window, WINDOW_RADIUS, strip);
            if (y < height)
                update_row(width, height, y, updated, flow, sums, min_damping, relative_damping,
                           max_step);
        } else if (phase % 3 == 1) {
            if (y < height) terms_row(width, height, y, terms, fixed, moved);
        } else {
            for (int n = 0; n < (phase > 0 ? 2 : 0); n++)
                separable(width, height, y, ROW(flow, n, y), PLANE(updated, WORK_FLOW_X + n), true,
                          regulariser, REGULARISER_RADIUS, regulariser, REGULARISER_RADIUS, strip);
            if (y < height) move_row(width, height, y, moved, PLANE(images, d), flow);
        }
    }
}
