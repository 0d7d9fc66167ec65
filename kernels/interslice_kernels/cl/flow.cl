// Gauss-Newton steps of slice registration. Direction d moves plane d of the pair onto plane 1 - d.

// Of the two blurs, as flow.py makes them.
#define WINDOW_RADIUS 6
#define REGULARISER_RADIUS 5

// out(x) = in(x + flow(x))
INLINE void move_row(int width, int height, int y, __global float *out, __global const float *in,
                     __global const float *flow) {
    FOR_EACH_X {
        lanes value;
        warped(1, &in, x, y, load(ROW(flow, 0, y), x, width), load(ROW(flow, 1, y), x, width),
               width, height, &value);
        store(ROW(out, 0, y), x, width, value);
    }
}

// Five planes: gx gx, gx gy, gy gy, gx e and gy e, for gradient g and error e.
INLINE void terms_row(int width, int height, int y, __global float *terms,
                      __global const float *fixed, __global const float *moved) {
#define BOTH(dy, dx)                                  \
    (load(ROW(fixed, 0, y + (dy)), x + (dx), width) + \
     load(ROW(moved, 0, y + (dy)), x + (dx), width))
    FOR_EACH_X {
        const lanes gx = 0.25f * (BOTH(0, 1) - BOTH(0, -1));
        const lanes gy = 0.25f * (BOTH(1, 0) - BOTH(-1, 0));
        const lanes error = load(ROW(fixed, 0, y), x, width) - load(ROW(moved, 0, y), x, width);
        store(ROW(terms, 0, y), x, width, gx * gx);
        store(ROW(terms, 1, y), x, width, gx * gy);
        store(ROW(terms, 2, y), x, width, gy * gy);
        store(ROW(terms, 3, y), x, width, gx * error);
        store(ROW(terms, 4, y), x, width, gy * error);
    }
}

// Solves the damped 2 x 2 system of the blurred terms, and adds the answer to the flow.
INLINE void update_row(int width, int height, int y, __global float *out,
                       __global const float *flow, __global const float *sums, float least_damping,
                       float relative_damping) {
#define SUM_OF(n) load(sums + (n) * PITCH, x, width)
    FOR_EACH_X {
        // Along a hard edge the flow is not known, and damping by its steepness keeps it calm.
        const lanes damping = least_damping + relative_damping * (SUM_OF(0) + SUM_OF(2));
        const lanes xx = SUM_OF(0) + damping, xy = SUM_OF(1), yy = SUM_OF(2) + damping;
        const lanes ex = SUM_OF(3), ey = SUM_OF(4);
        const lanes inverse = 1.0f / (xx * yy - xy * xy);
        const lanes dx = between((yy * ex - xy * ey) * inverse, -1, 1);
        const lanes dy = between((xx * ey - xy * ex) * inverse, -1, 1);
        store(ROW(out, 0, y), x, width, load(ROW(flow, 0, y), x, width) + dx);
        store(ROW(out, 1, y), x, width, load(ROW(flow, 1, y), x, width) + dy);
    }
}

// A step is three phases: moving, the terms, and the update, which the next phase first smooths.
// `work` has three planes for each direction, and `terms` and `sums` five.
__kernel void refine_flows(int width, int height, __global float *flows, __global float *work,
                           __global float *terms, __global float *sums, __global const float *pair,
                           __constant float *window, __constant float *regulariser, float damping,
                           float relative_damping, int first_phase, int end_phase) {
    THIS_STRIP;
    const int d = get_global_id(2);
    __global float *flow = PLANE(flows, 2 * d), *updated = PLANE(work, 3 * d);
    __global float *moved = PLANE(updated, 2);
    terms = PLANE(terms, 5 * d);
    // A work-item that takes every row uses the same five rows of sums, which stay in the cache.
    sums = PLANE(sums, 5 * d) + 5 * LESSER((int)get_global_id(1), height - 1) * PITCH + MARGIN;
#if LANES == 1 // PoCL builds barriers wrongly within these loops, and a GPU needs neither.
    const int phase = first_phase, y = get_global_id(1);
#else
    for (int phase = first_phase; phase < end_phase; phase++)
        for (int y = get_global_id(1); y < height; y += get_global_size(1))
#endif
    {
        if (phase % 3 == 2) {
            for (int n = 0; n < 5; n++)
                separable(width, height, y, sums + n * PITCH, PLANE(terms, n), true, window,
                          WINDOW_RADIUS, strip);
            if (y < height)
                update_row(width, height, y, updated, flow, sums, damping, relative_damping);
        } else if (phase % 3 == 1) {
            if (y < height) terms_row(width, height, y, terms, PLANE(pair, 1 - d), moved);
        } else {
            for (int n = 0; n < 2 * (phase > 0); n++)
                separable(width, height, y, ROW(flow, n, y), PLANE(updated, n), true,
                          regulariser, REGULARISER_RADIUS, strip);
            if (y < height) move_row(width, height, y, moved, PLANE(pair, d), flow);
        }
    }
}
