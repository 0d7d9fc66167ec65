// Sums and searches over a whole plane. Such a kernel gives each plane one work-group, which on a
// CPU is a single work-item. A work-item is called a member of its group.

#define THIS_PLANE const int plane = get_global_id(2); SHARED_MEMORY
#define MEMBER ((int)get_local_id(1) * GROUP_COLUMNS + (int)get_local_id(0))
#define MEMBERS (GROUP_COLUMNS * (int)get_local_size(1))
#define FOR_EACH_PIXEL                                                \
    for (int y = get_local_id(1); y < height; y += get_local_size(1)) \
        for (int x = get_local_id(0) * LANES; x < width; x += GROUP_COLUMNS * LANES)

#if LANES == 1

#define SHARED_MEMORY __local float shared[GROUP_COLUMNS * GROUP_ROWS]
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define INCREMENT(counter) atomic_inc(counter)
#define DEFINE_REDUCTION(name, op)                                  \
    INLINE float name(float own, __local float *shared) {           \
        BARRIER;                                                    \
        shared[MEMBER] = own;                                       \
        BARRIER;                                                    \
        float all = shared[0];                                      \
        for (int n = 1; n < MEMBERS; n++) all = op(all, shared[n]); \
        return all;                                                 \
    }
DEFINE_REDUCTION(min_of_members, LESSER)
DEFINE_REDUCTION(max_of_members, GREATER)
DEFINE_REDUCTION(sum_of_members, SUM)
#define GROUP_MIN(v) min_of_members(v, shared)
#define GROUP_MAX(v) max_of_members(v, shared)
#define GROUP_SUM(v) sum_of_members(v, shared)

#else

#define SHARED_MEMORY
#define BARRIER
#define INCREMENT(counter) (++*(counter))
#define GROUP_MIN least_lane
#define GROUP_MAX greatest_lane
#define GROUP_SUM sum_of_lanes

#endif

// What `select_ranks` reads and writes for each job.
enum job { JOB_PLANE, JOB_RANK, JOB_COUNT };
enum level { LEVEL_VALUE, LEVEL_NEXT, LEVEL_COUNT };

// Finds for each job the value at or below which `rank` pixels of a plane lie, and the next higher
// value. Counting whole vectors against a guess is faster here than any sort.
__kernel void select_ranks(int width, int height, __global float *out, __global const float *in,
                           __global const int *jobs) {
    SHARED_MEMORY;
    const int job = get_global_id(2);
    in = PLANE(in, jobs[JOB_COUNT * job + JOB_PLANE]) + MARGIN;
    const float rank = jobs[JOB_COUNT * job + JOB_RANK];
    lanes minima = INFINITY, maxima = -INFINITY;
    FOR_EACH_PIXEL {
        const lanes value = load(in + y * PITCH, x, width);
        minima = LESSER(minima, value), maxima = GREATER(maxima, value);
    }
    // The answer lies from `low` to `high`, which are both values of pixels. `fewer` pixels lie
    // below that range, and `more` lie up to its end.
    float low = GROUP_MIN(minima), high = GROUP_MAX(maxima), next = INFINITY;
    float fewer = 0.0f, more = (float)width * height;
    if (rank == 0) next = low, high = -INFINITY;
    while (low < high && more > rank) {
        const float guess = low + (high - low) * CLAMP((rank - fewer) / (more - fewer), 0.1f, 0.9f);
        const float middle = guess < high ? guess : low;
        lanes below = 0.0f;
        minima = INFINITY, maxima = -INFINITY;
        FOR_EACH_PIXEL {
            const lanes value = load(in + y * PITCH, x, width);
            const lanes lower = value <= middle ? value : (lanes)-INFINITY;
            const lanes higher = value <= middle ? (lanes)INFINITY : value;
            below = value <= middle ? below + ONE_IF(IS_PIXEL) : below;
            maxima = GREATER(maxima, lower), minima = LESSER(minima, higher);
        }
        const float count = GROUP_SUM(below), under = GROUP_MAX(maxima), over = GROUP_MIN(minima);
        if (count >= rank) high = under, next = over, more = count;
        else low = over, fewer = count;
    }
    if (MEMBER == 0) {
        out[LEVEL_COUNT * job + LEVEL_VALUE] = high;
        out[LEVEL_COUNT * job + LEVEL_NEXT] = next;
    }
}
