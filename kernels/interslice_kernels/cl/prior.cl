// The oriented prior, which says what each of a voxel's 26 neighbours weighs, given its frame.

// The columns of the table `prior`. It has a row for each offset, which also serves its opposite.
enum prior {
    PRIOR_X, // The offset as a unit vector.
    PRIOR_Y,
    PRIOR_Z,
    PRIOR_FIRST_WEIGHT, // What the offset weighs if it lies along the frame's first direction.
    PRIOR_SECOND_WEIGHT,
    PRIOR_FALLOFF, // -1 / (2 sigma_h^2)
    PRIOR_COUNT
};

#define OFFSETS 13
#define DZ(n) ((n) / 9 - 1)
#define DY(n) ((n) / 3 % 3 - 1)
#define DX(n) ((n) % 3 - 1)

// Smoothing works on vectors of voxels and ICM on single ones, so these are made for both types.
#define DEFINE_DIRECTIONS(type)                                                                   \
    INLINE void unpack_##type(type packed, type *vector) {                                        \
        const type z = ROUND(packed * (1.0f / 65536)), rest = packed - 65536.0f * z;              \
        const type y = ROUND(rest * (1.0f / 256)), x = rest - 256.0f * y;                         \
        const type unit = 1.0f / sqrt(x * x + y * y + z * z);                                     \
        vector[0] = unit * x, vector[1] = unit * y, vector[2] = unit * z;                         \
    }                                                                                             \
    INLINE type cosine_##type(__constant float *row, const type *vector) {                        \
        return row[PRIOR_X] * vector[0] + row[PRIOR_Y] * vector[1] + row[PRIOR_Z] * vector[2];    \
    }
DEFINE_DIRECTIONS(lanes)
DEFINE_DIRECTIONS(float)

INLINE float alignment(__constant float *row, const float *vector) {
    const float cosine = cosine_float(row, vector), discrepancy = 1.0f - ABS(cosine);
    const float power = row[PRIOR_FALLOFF] * discrepancy * discrepancy;
    return exp(GREATER(power, -40.0f));
}

INLINE float neighbour_weight(__constant float *row, const float *first, const float *second) {
    const float along = row[PRIOR_FIRST_WEIGHT] * alignment(row, first);
    const float around = row[PRIOR_SECOND_WEIGHT];
    return around > 0.0f ? along + around * alignment(row, second) : along;
}

// Averages each voxel, which weighs 1, with its neighbours along an axis. Their weight falls as the
// sixth power of the cosine. `axes` is for cells of 1 voxel a side, or 2 where the shift is 1.
__kernel void smooth_along(int width, int height, __global float *out, __global const float *in,
                           __global const float *axes, __constant float *prior, int z_shift,
                           int y_shift, int x_shift, int depth) {
    THIS_ROW;
    const int columns = (width + x_shift) >> x_shift, rows = (height + y_shift) >> y_shift;
    axes += ((size_t)(plane >> z_shift) * rows + (y >> y_shift)) * PITCH_OF(columns) + MARGIN;
    FOR_EACH_X {
        const lanes cells = floored((counting() + (float)x) * (x_shift ? 0.5f : 1.0f));
        lanes axis[3], total = 1.0f, sum = VALUE(in);
        unpack_lanes(gathered(axes, cells, x >> x_shift, x >> x_shift, columns), axis);
#pragma unroll
        for (int n = 0; n < OFFSETS; n++) {
            __constant float *row = prior + PRIOR_COUNT * n;
            const lanes cosine = cosine_lanes(row, axis), square = cosine * cosine;
            const lanes weight = row[PRIOR_FIRST_WEIGHT] * square * square * square;
            sum += weight * (VOXEL(in, 0, DZ(n), DY(n), DX(n)) +
                             VOXEL(in, 0, -DZ(n), -DY(n), -DX(n)));
            total += 2.0f * weight;
        }
        PUT(out, sum / total);
    }
}

// ICM runs over a list of candidates, each with its place in a volume of bytes that has a border
// of one voxel. Only a candidate that a new neighbour has woken can change, so the rest are
// skipped, and the result is still that of whole sweeps.

#define STEP(n) (DZ(n) * plane_step + DY(n) * row_step + DX(n))

// Marks in `joins` the candidates whose neighbours in the object now weigh as much as their cost.
__kernel void icm_decide(int count, __global uchar *joins, __global uchar *woken,
                         __global const uchar *object, __global const int *places,
                         __global const float *costs, __global const float *frames,
                         __constant float *prior, float strength, int row_step, int plane_step) {
    FOR_EACH_OF(c, count) {
        const int at = places[c];
        joins[c] = 0;
        if (!woken[at] || object[at]) continue;
        woken[at] = 0;
        float first[3], second[3], support = 0.0f;
        bool is_unpacked = false;
        for (int n = 0; n < OFFSETS; n++) {
            const int neighbours = object[at + STEP(n)] + object[at - STEP(n)];
            if (!neighbours) continue;
            if (!is_unpacked) {
                unpack_float(frames[2 * (size_t)c], first);
                unpack_float(frames[2 * (size_t)c + 1], second);
                is_unpacked = true;
            }
            support += neighbours * neighbour_weight(prior + PRIOR_COUNT * n, first, second);
        }
        joins[c] = strength * support >= costs[c];
    }
}

// Adds the candidates in `joins` to the object, and wakes their neighbours. Several work-items may
// wake the same voxel at once, which is harmless since they all write 1.
__kernel void icm_commit(int count, __global const uchar *joins, __global uchar *woken,
                         __global uchar *object, __global const int *places, int row_step,
                         int plane_step) {
    FOR_EACH_OF(c, count) {
        if (!joins[c]) continue;
        const int at = places[c];
        object[at] = 1;
        for (int n = 0; n < OFFSETS; n++) woken[at + STEP(n)] = woken[at - STEP(n)] = 1;
    }
}
