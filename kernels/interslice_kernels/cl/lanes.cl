// Arithmetic on a vector of neighbouring pixels, each of which is one lane, and across its lanes.

// Returns the number of each lane: 0, 1, 2 and so on.
INLINE lanes counting(void) {
    const float16 numbers = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#if LANES == 16
    return numbers;
#elif LANES == 8
    return numbers.lo;
#elif LANES == 4
    return numbers.s0123;
#else
    return numbers.s0;
#endif
}

// Whether each lane at column `x` lies within the row, and not in its padding.
#define IS_PIXEL (counting() < (float)(width - x))
#define ONE_IF(condition) ((condition) ? (lanes)1.0f : (lanes)0.0f)
#define SUM(a, b) ((a) + (b))

// Defines a function that reduces the lanes of a vector to one float with `op`.
#if LANES == 1
#define DEFINE_FOLD(name, op) \
    INLINE float name(lanes v) { return v; }
#else
#if LANES == 16
#define FOUR_OF(op) op(op(v.s0123, v.s89ab), op(v.s4567, v.scdef))
#elif LANES == 8
#define FOUR_OF(op) op(v.lo, v.hi)
#else
#define FOUR_OF(op) v
#endif
#define DEFINE_FOLD(name, op)                    \
    INLINE float name(lanes v) {                 \
        const float4 four = FOUR_OF(op);         \
        const float2 two = op(four.lo, four.hi); \
        return op(two.x, two.y);                 \
    }
#endif
DEFINE_FOLD(least_lane, LESSER)
DEFINE_FOLD(greatest_lane, GREATER)
DEFINE_FOLD(sum_of_lanes, SUM)

// Clamps each lane to the range from `low` to `high`.
INLINE lanes between(lanes v, float low, float high) {
    const lanes above = GREATER(v, (lanes)low);
    return LESSER(above, (lanes)high);
}

// ROUND rounds to the nearest whole number, and NEAREST_WHOLE also converts that to an integer.
// FROM_WHOLE converts back. On a CPU they hold only for magnitudes below 2^22.
#if LANES == 1
// A GPU's compiler may cancel a constant that is added and taken away again.
#define ROUND(v) rint(v)
#define NEAREST_WHOLE(v) ((int)rint(v))
#define FROM_WHOLE(n) ((float)(n))
#else
// Adding this number, 1.5 * 2^23, leaves a float's nearest whole number in its lowest bits.
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4b400000
#define ROUND(v) (((v) + ROUNDER) - ROUNDER)
#define NEAREST_WHOLE(v) (AS_WHOLE((v) + ROUNDER) - ROUNDER_BITS)
#define FROM_WHOLE(n) (AS_LANES((n) + ROUNDER_BITS) - ROUNDER)
#endif

// Rounds each lane down.
INLINE lanes floored(lanes v) {
    const lanes nearest = ROUND(v);
    return nearest > v ? nearest - 1.0f : nearest;
}

// PICK(v, at) takes lane `at` of `v` for each lane, and PICK_OF_TWO does so from two vectors in a
// row. They are defined only where the processor has an instruction that permutes lanes.
#if LANES == 16 && defined(__clang__) && defined(__AVX512F__)
#define PICK __builtin_ia32_permvarsf512
#define PICK_OF_TWO(low, high, at) __builtin_ia32_vpermi2varps512(low, at, high)
#elif LANES == 8 && defined(__clang__) && defined(__AVX2__)
#define PICK __builtin_ia32_permvarsf256
#define PICK_OF_TWO(low, high, at) ((at) < LANES ? PICK(low, at) : PICK(high, at))
#endif

// Returns row[at] for each lane, where `at` holds whole numbers from `low` to `high`. Beyond the
// row's ends, its edge values are repeated.
INLINE lanes gathered(__global const float *row, lanes at, int low, int high, int width) {
#ifdef PICK
    // Picking lanes out of a vector is one instruction, where a gather loads each by itself.
    const whole_lanes columns = NEAREST_WHOLE(at);
    lanes values = 0.0f;
    for (int start = low; start <= high; start += LANES) {
        const lanes part = load(row, CLAMP(start, -MARGIN, width), width);
        values = columns >= start ? PICK(part, columns - low) : values;
    }
    return values;
#else
    split_lanes values = {between(at, 0, width - 1)};
#pragma unroll
    for (int n = 0; n < LANES; n++) values.lane[n] = row[(int)values.lane[n]];
    return values.all;
#endif
}

// Returns exp(v). It stops changing beyond ±40, so that its products are never denormal.
INLINE lanes exponential(lanes v) {
    const lanes exponent = between(v, -40.0f, 40.0f) * M_LOG2E_F;
    const lanes u = (exponent - ROUND(exponent)) * M_LN2_F;
    const lanes tail = 1.0f / 6 + u * (1.0f / 24 + u * (1.0f / 120 + u * (1.0f / 720)));
    const lanes power = AS_LANES((NEAREST_WHOLE(exponent) + 127) << 23);
    return power * (1.0f + u * (1.0f + u * (0.5f + u * tail)));
}

// Returns ln(v) for v > 0, from its power of two and a series for the mantissa, which is near 1.
INLINE lanes logarithm(lanes v) {
    const whole_lanes exponent = (AS_WHOLE(v) - as_int(M_SQRT1_2_F)) >> 23;
    const lanes mantissa = AS_LANES(AS_WHOLE(v) - exponent * (1 << 23));
    const lanes s = (mantissa - 1.0f) / (mantissa + 1.0f), u = s * s;
    const lanes series = s * (2.0f + u * (2.0f / 3 + u * (2.0f / 5 + u * (2.0f / 7))));
    return series + M_LN2_F * FROM_WHOLE(exponent);
}

INLINE lanes hyperbolic_tangent(lanes v) { return 1.0f - 2.0f / (1.0f + exponential(2.0f * v)); }

INLINE lanes inverse_hyperbolic_sine(lanes v) {
    const lanes magnitude = logarithm(ABS(v) + sqrt(v * v + 1.0f));
    return v < 0.0f ? -magnitude : magnitude;
}
