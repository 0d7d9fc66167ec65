// Local orientation in a volume.
//
// A tensor is six channels: xx, yy, zz, xy, xz, yz. A frame is two: the direction in which the
// image changes least, and the next. Each direction is three signed bytes in one float.

// The products of gradients, blurred across the planes.
__kernel void gradient_tensor(int width, int height, __global float *out, __global const float *in,
                              __constant float *taps, int depth) {
    THIS_ROW;
    const int centre = plane;
    FOR_EACH_X {
        lanes sums[6] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
        for (int dz = -3; dz <= 3; dz++) {
            const int plane = CLAMP(centre + dz, 0, depth - 1);
            const lanes gx = CHANGE(in, 0, 0, 1), gy = CHANGE(in, 0, 1, 0);
            const lanes gz = CHANGE(in, 1, 0, 0);
            const lanes wx = taps[ABS(dz)] * gx, wy = taps[ABS(dz)] * gy, wz = taps[ABS(dz)] * gz;
            sums[0] += wx * gx, sums[1] += wy * gy, sums[2] += wz * gz;
            sums[3] += wx * gy, sums[4] += wx * gz, sums[5] += wy * gz;
        }
#pragma unroll
        for (int n = 0; n < 6; n++) store(AT(out, n, 0, 0), x, width, sums[n]);
    }
}

// `taps` holds six real and six imaginary parts for each of the first 63 offsets of a 5 x 5 x 5
// window. The others mirror them, since real parts are even and imaginary parts odd. `duals` holds
// the tensor that each filter's magnitude stands for.
__kernel void quadrature_tensor(int width, int height, __global float *out,
                                __global const float *in, __constant float *taps,
                                __constant float *duals, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        lanes real[6], imaginary[6];
#pragma unroll
        for (int k = 0; k < 6; k++) real[k] = imaginary[k] = 0.0f;
        for (int n = 0; n < 63; n++) {
            const int dz = n / 25 - 2, dy = n / 5 % 5 - 2, dx = n % 5 - 2;
            const lanes here = VOXEL(in, 0, dz, dy, dx), opposite = VOXEL(in, 0, -dz, -dy, -dx);
#pragma unroll
            for (int k = 0; k < 6; k++) {
                real[k] += taps[12 * n + k] * (here + opposite);
                imaginary[k] += taps[12 * n + 6 + k] * (here - opposite);
            }
        }
#pragma unroll
        for (int k = 0; k < 6; k++) real[k] = sqrt(real[k] * real[k] + imaginary[k] * imaginary[k]);
        for (int n = 0; n < 6; n++) {
            lanes sum = 0.0f;
#pragma unroll
            for (int k = 0; k < 6; k++) sum += duals[6 * k + n] * real[k];
            store(AT(out, n, 0, 0), x, width, sum);
        }
    }
}

typedef struct {
    lanes x, y, z;
} direction;

INLINE lanes packed(direction d) {
    return ROUND(127.0f * d.x) + 256.0f * ROUND(127.0f * d.y) + 65536.0f * ROUND(127.0f * d.z);
}

INLINE void turn(lanes *a, lanes *b, lanes cosine, lanes sine) {
    const lanes turned = cosine * *a - sine * *b;
    *b = sine * *a + cosine * *b;
    *a = turned;
}

// One Jacobi rotation, which clears the element pq. r is the third index.
INLINE void rotate_pair(lanes *pp, lanes *qq, lanes *pq, lanes *pr, lanes *qr, direction *p,
                        direction *q) {
    // What is left of an element would go on shrinking into denormals, which are slow.
    const lanes off = ABS(*pq) > 1e-7f ? *pq : (lanes)0.0f;
    const lanes gap = 0.5f * (*qq - *pp), root = sqrt(gap * gap + off * off) + 1e-12f;
    const lanes run = ABS(gap) + root, rise = gap < 0.0f ? -off : off;
    const lanes unit = 1.0f / sqrt(run * run + off * off), cosine = run * unit, sine = rise * unit;
    const lanes shift = rise * off / run;
    *pp -= shift;
    *qq += shift;
    *pq = 0.0f;
    turn(pr, qr, cosine, sine);
    turn(&p->x, &q->x, cosine, sine);
    turn(&p->y, &q->y, cosine, sine);
    turn(&p->z, &q->z, cosine, sine);
}

INLINE void order(lanes *low, lanes *high, lanes *low_vector, lanes *high_vector) {
    const lanes a = *low, b = *high, u = *low_vector, v = *high_vector;
    *low = b < a ? b : a;
    *high = b < a ? a : b;
    *low_vector = b < a ? v : u;
    *high_vector = b < a ? u : v;
}

// Turns the tensor `t` until its first three elements are its eigenvalues, ascending, and gives
// their vectors. Returns what it was scaled by. Jacobi's method has no branch, and unlike the
// closed form it is sound where eigenvalues meet, as they do on the axis of every tube.
INLINE lanes diagonalise(lanes *t, lanes *vectors) {
    lanes size = 1e-30f;
#pragma unroll
    for (int n = 0; n < 6; n++) size += ABS(t[n]);
    const lanes scale = 1.0f / size, one = 1.0f, zero = 0.0f;
#pragma unroll
    for (int n = 0; n < 6; n++) t[n] *= scale;
    direction u = {one, zero, zero}, v = {zero, one, zero}, w = {zero, zero, one};
    for (int sweep = 0; sweep < 3; sweep++) {
        rotate_pair(&t[0], &t[1], &t[3], &t[4], &t[5], &u, &v);
        rotate_pair(&t[0], &t[2], &t[4], &t[3], &t[5], &u, &w);
        rotate_pair(&t[1], &t[2], &t[5], &t[3], &t[4], &v, &w);
    }
    vectors[0] = packed(u), vectors[1] = packed(v), vectors[2] = packed(w);
    order(&t[0], &t[1], &vectors[0], &vectors[1]);
    order(&t[1], &t[2], &vectors[1], &vectors[2]);
    order(&t[0], &t[1], &vectors[0], &vectors[1]);
    return scale;
}

__kernel void eigenvectors(int width, int height, __global float *out,
                           __global const float *tensors, __global const float *wanted,
                           int wants_all, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        lanes t[6], vectors[3] = {0.0f, 0.0f, 0.0f};
        if (wants_all || greatest_lane(VALUE(wanted)) > 0.0f) {
#pragma unroll
            for (int n = 0; n < 6; n++) t[n] = VOXEL(tensors, n, 0, 0, 0);
            diagonalise(t, vectors);
        }
        PUT(out, vectors[0]);
        store(AT(out, 1, 0, 0), x, width, vectors[1]);
    }
}
