// One Gauss-Newton step of slice registration, for both directions of a pair at once.
// Direction d moves plane d of the pair onto plane 1 - d.

// Five planes per direction: gx gx, gx gy, gy gy, gx e and gy e, for gradient g and error e.
__kernel void flow_terms(int width, int height, __global float *terms,
                         __global const float *pair, __global const float *warped) {
    THIS_ROW;
    __global const float *fixed = ROW(pair, 1 - plane, y), *moved = ROW(warped, plane, y);
    FOR_EACH_X {
        const lanes gx = 0.25f * (load(fixed, x + 1, width) - load(fixed, x - 1, width) +
                                  load(moved, x + 1, width) - load(moved, x - 1, width));
        const lanes gy = 0.25f * (load(ROW(pair, 1 - plane, y + 1), x, width) -
                                  load(ROW(pair, 1 - plane, y - 1), x, width) +
                                  load(ROW(warped, plane, y + 1), x, width) -
                                  load(ROW(warped, plane, y - 1), x, width));
        const lanes error = load(fixed, x, width) - load(moved, x, width);
        store(ROW(terms, 5 * plane, y), x, width, gx * gx);
        store(ROW(terms, 5 * plane + 1, y), x, width, gx * gy);
        store(ROW(terms, 5 * plane + 2, y), x, width, gy * gy);
        store(ROW(terms, 5 * plane + 3, y), x, width, gx * error);
        store(ROW(terms, 5 * plane + 4, y), x, width, gy * error);
    }
}

// Solves the damped 2 x 2 system of the blurred terms and adds the answer to the flow.
__kernel void flow_update(int width, int height, __global float *out,
                          __global const float *flows, __global const float *terms,
                          float damping) {
    THIS_ROW;
    FOR_EACH_X {
        const lanes xx = load(ROW(terms, 5 * plane, y), x, width) + damping;
        const lanes xy = load(ROW(terms, 5 * plane + 1, y), x, width);
        const lanes yy = load(ROW(terms, 5 * plane + 2, y), x, width) + damping;
        const lanes ex = load(ROW(terms, 5 * plane + 3, y), x, width);
        const lanes ey = load(ROW(terms, 5 * plane + 4, y), x, width);
        // Exact arithmetic keeps the determinant above this floor; rounding on a hard edge may not.
        const lanes determinant = xx * yy - xy * xy, least = 0.5f * damping * (xx + yy);
        const lanes inverse = 1.0f / GREATER(determinant, least);
        const lanes steps[2] = {(yy * ex - xy * ey) * inverse, (xx * ey - xy * ex) * inverse};
        for (int n = 0; n < 2; n++)
            store(ROW(out, 2 * plane + n, y), x, width,
                  load(ROW(flows, 2 * plane + n, y), x, width) + between(steps[n], -1, 1));
    }
}
