// Runs the product's sweep without its warping phases. Each step uses the slice warped last.
__kernel void sums(int width, int height, __global float *upward, __global float *downward,
                   __global float *scratch, __global const float *images,
                   __global const float *flows, int flow_planes, int depth, int first_sweep,
                   float gain, int radius, float distance_weight, int first_step, int end_step) {
    for (int step = first_step; step < end_step; step++)
        sweep(width, height, upward, downward, scratch, images, flows, flow_planes, depth,
              first_sweep, gain, radius, distance_weight, 2 * step + 1, 2 * step + 2);
}
