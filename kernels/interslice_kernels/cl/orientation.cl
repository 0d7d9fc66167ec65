// Estimates the local orientation in a volume.
//
// A frame is two channels: the direction in which the image changes least, and the one in which it
// changes next least. Each direction is packed as three signed bytes in one float.

// The channels of a symmetric tensor. The diagonal comes first, where the eigenvalues end up.
enum tensor { TENSOR_XX, TENSOR_YY, TENSOR_ZZ, TENSOR_XY, TENSOR_XZ, TENSOR_YZ, TENSOR_COUNT };

#define GRADIENT_WINDOW_RADIUS 3

// Writes the products of the gradient's components, blurred across the planes by `taps`.
__kernel void gradient_tensor(int width, int height, __global float *out, __global const float *in,
                              __constant float *taps, int depth) {
    THIS_ROW;
    const int centre = plane;
    FOR_EACH_X {
        lanes sums[TENSOR_COUNT] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
        for (int dz = -GRADIENT_WINDOW_RADIUS; dz <= GRADIENT_WINDOW_RADIUS; dz++) {
            const int plane = CLAMP(centre + dz, 0, depth - 1);
            const lanes gx = CHANGE(in, 0, 0, 1), gy = CHANGE(in, 0, 1, 0);
            const lanes gz = CHANGE(in, 1, 0, 0);
            const lanes wx = taps[ABS(dz)] * gx, wy = taps[ABS(dz)] * gy, wz = taps[ABS(dz)] * gz;
            sums[TENSOR_XX] += wx * gx, sums[TENSOR_YY] += wy * gy, sums[TENSOR_ZZ] += wz * gz;
            sums[TENSOR_XY] += wx * gy, sums[TENSOR_XZ] += wx * gz, sums[TENSOR_YZ] += wy * gz;
        }
#pragma unroll
        for (int n = 0; n < TENSOR_COUNT; n++) store(AT(out, n, 0, 0), x, width, sums[n]);
    }
}

#define FILTERS 6
#define FILTER_RADIUS 2
#define FILTER_SIDE (2 * FILTER_RADIUS + 1)

// Writes Knutsson's orientation tensor from the responses of the quadrature filters. The taps have
// a value for each filter at each offset of a cube, up to and including its centre. The other half
// mirrors them, since real parts are even and imaginary parts odd. `duals` holds the tensor that
// each filter's magnitude stands for.
__kernel void quadrature_tensor(int width, int height, __global float *out,
                                __global const float *in, __constant float *real_taps,
                                __constant float *imaginary_taps, __constant float *duals,
                                int depth) {
    THIS_ROW;
    FOR_EACH_X {
        lanes real[FILTERS], imaginary[FILTERS];
#pragma unroll
        for (int k = 0; k < FILTERS; k++) real[k] = imaginary[k] = 0.0f;
        for (int n = 0; n <= FILTER_SIDE * FILTER_SIDE * FILTER_SIDE / 2; n++) {
            const int dz = n / (FILTER_SIDE * FILTER_SIDE) - FILTER_RADIUS;
            const int dy = n / FILTER_SIDE % FILTER_SIDE - FILTER_RADIUS;
            const int dx = n % FILTER_SIDE - FILTER_RADIUS;
            const lanes here = VOXEL(in, 0, dz, dy, dx), opposite = VOXEL(in, 0, -dz, -dy, -dx);
#pragma unroll
            for (int k = 0; k < FILTERS; k++) {
                real[k] += real_taps[FILTERS * n + k] * (here + opposite);
                imaginary[k] += imaginary_taps[FILTERS * n + k] * (here - opposite);
            }
        }
#pragma unroll
        for (int k = 0; k < FILTERS; k++)
            real[k] = sqrt(real[k] * real[k] + imaginary[k] * imaginary[k]);
        for (int n = 0; n < TENSOR_COUNT; n++) {
            lanes sum = 0.0f;
#pragma unroll
            for (int k = 0; k < FILTERS; k++) sum += duals[TENSOR_COUNT * k + n] * real[k];
            store(AT(out, n, 0, 0), x, width, sum);
        }
    }
}

typedef struct {
    lanes x, y, z;
} direction;

INLINE lanes pack(direction d) {
    return ROUND(127.0f * d.x) + 256.0f * ROUND(127.0f * d.y) + 65536.0f * ROUND(127.0f * d.z);
}

INLINE void turn(lanes *a, lanes *b, lanes cosine, lanes sine) {
    const lanes turned = cosine * *a - sine * *b;
    *b = sine * *a + cosine * *b;
    *a = turned;
}

// Applies one Jacobi rotation, which clears the element pq. The third index is r.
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

// Sorts two eigenvalues, and their packed vectors with them.
INLINE void order(lanes *low, lanes *high, lanes *low_vector, lanes *high_vector) {
    const lanes a = *low, b = *high, u = *low_vector, v = *high_vector;
    *low = b < a ? b : a;
    *high = b < a ? a : b;
    *low_vector = b < a ? v : u;
    *high_vector = b < a ? u : v;
}

// Rotates the tensor `t` until its first three elements are its eigenvalues in ascending order, and
// writes their packed vectors. It returns the factor by which it scaled the tensor. Jacobi's method
// has no branch, and unlike the closed form it is sound where eigenvalues meet, as they do on the
// axis of every tube.
INLINE lanes diagonalise(lanes *t, lanes *vectors) {
    lanes size = 1e-30f;
#pragma unroll
    for (int n = 0; n < TENSOR_COUNT; n++) size += ABS(t[n]);
    const lanes scale = 1.0f / size, one = 1.0f, zero = 0.0f;
#pragma unroll
    for (int n = 0; n < TENSOR_COUNT; n++) t[n] *= scale;
    direction u = {one, zero, zero}, v = {zero, one, zero}, w = {zero, zero, one};
#define T(element) &t[TENSOR_##element]
    for (int sweep = 0; sweep < 3; sweep++) {
        rotate_pair(T(XX), T(YY), T(XY), T(XZ), T(YZ), &u, &v);
        rotate_pair(T(XX), T(ZZ), T(XZ), T(XY), T(YZ), &u, &w);
        rotate_pair(T(YY), T(ZZ), T(YZ), T(XY), T(XZ), &v, &w);
    }
    vectors[0] = pack(u), vectors[1] = pack(v), vectors[2] = pack(w);
    order(&t[0], &t[1], &vectors[0], &vectors[1]);
    order(&t[1], &t[2], &vectors[1], &vectors[2]);
    order(&t[0], &t[1], &vectors[0], &vectors[1]);
    return scale;
}

// Writes each tensor's frame.
__kernel void eigenvectors(int width, int height, __global float *out,
                           __global const float *tensors, int depth) {
    THIS_ROW;
    FOR_EACH_X {
        lanes t[TENSOR_COUNT], vectors[3];
#pragma unroll
        for (int n = 0; n < TENSOR_COUNT; n++) t[n] = VOXEL(tensors, n, 0, 0, 0);
        diagonalise(t, vectors);
        PUT(out, vectors[0]);
        store(AT(out, 1, 0, 0), x, width, vectors[1]);
    }
}
