// Compares a volume with levels that vary across it, voxel by voxel.

// in - share * less, and 0 where `blank` is above 0.
__kernel void blanked_difference(int width, int height, __global float *out,
                                 __global const float *in, __global const float *less, float share,
                                 __global const float *blank) {
    THIS_ROW;
    FOR_EACH_X PUT(out, VALUE(blank) > 0.0f ? (lanes)0.0f : VALUE(in) - share * VALUE(less));
}

// 1 where `in` is over both `score` times the noise and `least`.
__kernel void stands_out(int width, int height, __global float *out, __global const float *in,
                         __global const float *noise, float score, float least) {
    THIS_ROW;
    FOR_EACH_X PUT(out, ONE_IF(VALUE(in) > score * VALUE(noise) && VALUE(in) > least));
}

// The two thresholds of `ridge_cores`. `least` is `score` times the noise, and out of reach within
// (bz, by, bx) of the border. `sure` is `bright` less the level, and out of reach on the `rim`.
__kernel void core_levels(int width, int height, __global float *least, __global float *sure,
                          __global const float *noise, __global const float *level,
                          __global const float *rim, float score, float bright, int bz, int by,
                          int bx, int depth) {
    THIS_ROW;
    const bool is_border = plane < bz || plane >= depth - bz || y < by || y >= height - by;
    FOR_EACH_X {
        const lanes along = counting() + (float)x, never = INFINITY;
        const lanes by_noise = score * VALUE(noise), by_level = bright - VALUE(level);
        const lanes within = along < (float)bx || along >= (float)(width - bx) ? never : by_noise;
        PUT(least, is_border ? never : within);
        PUT(sure, VALUE(rim) > 0.0f ? never : GREATER(by_level, by_noise));
    }
}

// Turns `scores` from noise into scores, and keeps `margins` only `near` a core. Where the margin
// of slow flow is over 1, both take the greater. A margin is 0 unless both pass their least.
__kernel void pick_candidates(int width, int height, __global float *scores,
                              __global float *margins, __global const float *smooth,
                              __global const float *near, __global const float *slow_scores,
                              __global const float *slow_margins, int has_slow, float least_score,
                              float least_margin) {
    THIS_ROW;
    FOR_EACH_X {
        lanes score = VALUE(smooth) / VALUE(scores), margin = VALUE(margins) * VALUE(near);
        if (has_slow) {
            const lanes slow = VALUE(slow_margins);
            score = slow > 1.0f && VALUE(slow_scores) > score ? VALUE(slow_scores) : score;
            margin = slow > 1.0f && slow > margin ? slow : margin;
        }
        PUT(scores, score);
        PUT(margins, margin > least_margin && score > least_score ? margin : (lanes)0.0f);
    }
}
