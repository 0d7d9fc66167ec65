// Compares a volume, voxel by voxel, with levels that vary across it. The vessel search uses these.

// Writes in - factor * other, and 0 where `blank` is above 0.
__kernel void blanked_difference(int width, int height, __global float *out,
                                 __global const float *in, __global const float *other,
                                 float factor, __global const float *blank) {
    THIS_ROW;
    FOR_EACH_X PUT(out, VALUE(blank) > 0.0f ? (lanes)0.0f : VALUE(in) - factor * VALUE(other));
}

// Writes 1 where `in` exceeds both `min_score` times the noise and `min_value`, and 0 elsewhere.
__kernel void stands_out(int width, int height, __global float *out, __global const float *in,
                         __global const float *noise, float min_score, float min_value) {
    THIS_ROW;
    FOR_EACH_X PUT(out, ONE_IF(VALUE(in) > min_score * VALUE(noise) && VALUE(in) > min_value));
}

// Writes the two thresholds of `ridge_cores`. `weak` is `min_score` times the noise, and infinite
// within (bz, by, bx) voxels of the border. `strong` is `bright` minus the background, but no less
// than that multiple of the noise, and is infinite on the `rim`.
__kernel void core_levels(int width, int height, __global float *weak, __global float *strong,
                          __global const float *noise, __global const float *background,
                          __global const float *rim, float min_score, float bright, int bz, int by,
                          int bx, int depth) {
    THIS_ROW;
    const bool is_border = plane < bz || plane >= depth - bz || y < by || y >= height - by;
    FOR_EACH_X {
        const lanes along = counting() + (float)x, never = INFINITY;
        const lanes by_noise = min_score * VALUE(noise), by_level = bright - VALUE(background);
        const lanes within = along < (float)bx || along >= (float)(width - bx) ? never : by_noise;
        PUT(weak, is_border ? never : within);
        PUT(strong, VALUE(rim) > 0.0f ? never : GREATER(by_level, by_noise));
    }
}

// Chooses the voxels that may become vessel. `scores` arrives as the noise, and leaves as `smooth`
// over the noise. `margins` are kept only where `near_core` is 1. Where the margin of slow flow
// exceeds 1, the score and the margin each take slow flow's value if that is greater. Finally the
// margin is set to 0 unless both exceed their minimum.
__kernel void pick_candidates(int width, int height, __global float *scores,
                              __global float *margins, __global const float *smooth,
                              __global const float *near_core, __global const float *slow_scores,
                              __global const float *slow_margins, int has_slow, float min_score,
                              float min_margin) {
    THIS_ROW;
    FOR_EACH_X {
        lanes score = VALUE(smooth) / VALUE(scores), margin = VALUE(margins) * VALUE(near_core);
        if (has_slow) {
            const lanes slow = VALUE(slow_margins);
            score = slow > 1.0f && VALUE(slow_scores) > score ? VALUE(slow_scores) : score;
            margin = slow > 1.0f && slow > margin ? slow : margin;
        }
        PUT(scores, score);
        PUT(margins, margin > min_margin && score > min_score ? margin : (lanes)0.0f);
    }
}
