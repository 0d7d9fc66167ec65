// Kernels that sum or search a whole plane give it one work-group. On a CPU that is one work-item.

#define THIS_PLANE const int plane = get_global_id(2); SHARED_MEMORY
#define MEMBER ((int)get_local_id(1) * GROUP_COLUMNS + (int)get_local_id(0))
#define MEMBERS (GROUP_COLUMNS * (int)get_local_size(1))
#define FOR_EACH_PIXEL                                                \
    for (int y = get_local_id(1); y < height; y += get_local_size(1)) \
        for (int x = get_local_id(0) * LANES; x < width; x += GROUP_COLUMNS * LANES)

#if LANES == 1

#define SHARED_MEMORY __local float shared[GROUP_COLUMNS * GROUP_ROWS]
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT(counter) atomic_inc(counter)
#define DEFINE_GATHERING(name, op)                                        \
    INLINE float name(float own, __local float *shared) {                 \
        MEET;                                                             \
        shared[MEMBER] = own;                                             \
        MEET;                                                             \
        float all = shared[0];                                            \
        for (int n = 1; n < MEMBERS; n++) all = op(all, shared[n]);       \
        return all;                                                       \
    }
DEFINE_GATHERING(least_member, LESSER)
DEFINE_GATHERING(greatest_member, GREATER)
DEFINE_GATHERING(sum_of_members, SUM)
#define LEAST(v) least_member(v, shared)
#define GREATEST(v) greatest_member(v, shared)
#define TOTAL(v) sum_of_members(v, shared)

#else

#define SHARED_MEMORY
#define MEET
#define COUNT(counter) (++*(counter))
#define LEAST least_lane
#define GREATEST greatest_lane
#define TOTAL sum_of_lanes

#endif

// Each job is a plane's number and a rank. Gives the value at or below which that many pixels lie,
// and the next higher one. Counting whole vectors against a guess beats any sort here.
__kernel void ranked(int width, int height, __global float *out, __global const float *in,
                     __global const int *jobs) {
    THIS_PLANE;
    in = PLANE(in, jobs[2 * plane]) + MARGIN;
    const float rank = jobs[2 * plane + 1];
    lanes least = INFINITY, most = -INFINITY;
    FOR_EACH_PIXEL {
        const lanes value = load(in + y * PITCH, x, width);
        least = LESSER(least, value), most = GREATER(most, value);
    }
    // The answer is from `low` to `high`, which are values. `fewer` lie below, and `more` up to it.
    float low = LEAST(least), high = GREATEST(most), following = INFINITY;
    float fewer = 0.0f, more = (float)width * height;
    if (rank == 0) following = low, high = -INFINITY;
    while (low < high && more > rank) {
        const float guess = low + (high - low) * CLAMP((rank - fewer) / (more - fewer), 0.1f, 0.9f);
        const float middle = guess < high ? guess : low;
        lanes below = 0.0f;
        least = INFINITY, most = -INFINITY;
        FOR_EACH_PIXEL {
            const lanes value = load(in + y * PITCH, x, width);
            const lanes lower = value <= middle ? value : (lanes)-INFINITY;
            const lanes higher = value <= middle ? (lanes)INFINITY : value;
            below = value <= middle ? below + ONE_IF(IS_PIXEL) : below;
            most = GREATER(most, lower), least = LESSER(least, higher);
        }
        const float count = TOTAL(below), under = GREATEST(most), over = LEAST(least);
        if (count >= rank) high = under, following = over, more = count;
        else low = over, fewer = count;
    }
    if (MEMBER == 0) out[2 * plane] = high, out[2 * plane + 1] = following;
}
