// Computes as fast as the device can, with independent chains of multiply-adds that use no memory.
__kernel void peak(__global float *out, float factor, float term) {
    VECTOR sums[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) sums[c] = c + (float)get_global_id(0);
    for (int n = 0; n < STEPS; n++)
#pragma unroll
        for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + term;
#pragma unroll
    for (int c = 1; c < CHAINS; c++) sums[0] += sums[c];
    ((__global VECTOR *)out)[get_global_id(0)] = sums[0];
}
