/*
 * co_network: gives co_ppm from s1, t, rh, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   int32_t x[CO_NETWORK_N_INPUTS];
 *   x[CO_NETWORK_INPUT_S1] = 1972;
 *   x[CO_NETWORK_INPUT_T] = 192; // 19.2, in steps of 0.1
 *   x[CO_NETWORK_INPUT_RH] = 554; // 55.4, in steps of 0.1
 *   co_network_output_t y;
 *   bool in_range = co_network_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t co_ppm_x100_out = y.co_ppm_x100; // in steps of 0.01
 *
 * Model (mlp, from 240 rows)
 *   A network with layers of 3-12-1, and relu between them.
 *
 * Errors of co_ppm
 *   Against the data:  RMSE 0.2116, worst 0.7817, cross-validated (5 blocks in file order); guessing: RMSE 8.373
 *                      RMSE 0.1747, worst 0.7244, on the model's own 240 rows
 *   From rounding:     at most 0.0169, proven for every input in range (tolerance 0.0175)
 *
 * Ranges
 *   input  from     to  step
 *   s1      538   3135     1
 *   t      -2.3   42.2   0.1
 *   rh     -4.6  113.4   0.1
 *
 * Made by mcugen 0.3.0 from model 09d00fb26bb58efb. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "co_network", "portable": true}
 */
#ifndef CO_NETWORK_MCUGEN_H
#define CO_NETWORK_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define CO_NETWORK_FUNCTION static
#else
#define CO_NETWORK_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define CO_NETWORK_FINGERPRINT "09d00fb26bb58efb" /* the model's, the same in each of its headers */
#define CO_NETWORK_CHECKSUM 0x27EDF30FUL /* this header's own, which a testbench prints */
#define CO_NETWORK_N_INPUTS 3
#define CO_NETWORK_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum co_network_input_index {
    CO_NETWORK_INPUT_S1,
    CO_NETWORK_INPUT_T,
    CO_NETWORK_INPUT_RH
};
enum co_network_output_index {
    CO_NETWORK_OUTPUT_CO_PPM
};

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t s1;     /* s1: 538 to 3135 */
    int16_t t_x10;  /* t: -23 to 422, in steps of 0.1 */
    int16_t rh_x10; /* rh: -46 to 1134, in steps of 0.1 */
} co_network_input_t;

typedef struct {
    int16_t co_ppm_x100; /* co_ppm: -638 to 3856, in steps of 0.01 */
} co_network_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define CO_NETWORK_MIN_INPUT_S1 538
#define CO_NETWORK_MAX_INPUT_S1 3135
#define CO_NETWORK_STEP_INPUT_S1 1.0f
#define CO_NETWORK_MIN_INPUT_T (-23)
#define CO_NETWORK_MAX_INPUT_T 422
#define CO_NETWORK_STEP_INPUT_T 0.1f
#define CO_NETWORK_MIN_INPUT_RH (-46)
#define CO_NETWORK_MAX_INPUT_RH 1134
#define CO_NETWORK_STEP_INPUT_RH 0.1f
#define CO_NETWORK_MIN_OUTPUT_CO_PPM (-638)
#define CO_NETWORK_MAX_OUTPUT_CO_PPM 3856
#define CO_NETWORK_STEP_OUTPUT_CO_PPM 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
CO_NETWORK_FUNCTION bool co_network_predict(const co_network_input_t *x, co_network_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
CO_NETWORK_FUNCTION void co_network_predict_unchecked(const co_network_input_t *x, co_network_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
CO_NETWORK_FUNCTION bool co_network_predict_int32(const int32_t x[CO_NETWORK_N_INPUTS], co_network_output_t *y);

/* As predict, in real units. For any real reading, the bound is 3.66e-05.
 * It works in float throughout, since whole steps would cost the tolerance: predict is far quicker.
 * An input that is not finite gives NaN and false. */
CO_NETWORK_FUNCTION bool co_network_predict_float(const float x[CO_NETWORK_N_INPUTS], float y[CO_NETWORK_N_OUTPUTS]);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
CO_NETWORK_FUNCTION int co_network_first_out_of_range(const co_network_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

#ifdef __GNUC__
#define CO_NETWORK_INLINE static inline __attribute__((__always_inline__))
#else
#define CO_NETWORK_INLINE CO_NETWORK_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
CO_NETWORK_INLINE uint_fast16_t co_network_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_NETWORK_INLINE int co_network_to_int(unsigned v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
CO_NETWORK_INLINE int co_network_floor_int(int v, unsigned bits);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_NETWORK_INLINE int32_t co_network_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
CO_NETWORK_INLINE int32_t co_network_floor_int32(int32_t v, unsigned bits);

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
CO_NETWORK_INLINE void co_network_evaluate(const co_network_input_t *x, co_network_output_t *y, bool *ok)
{
    uint32_t sum1 = 54781244u; /* 29 bits, in units of 1.52588e-07 */
    unsigned sum2 = 1123u; /* 16 bits, in units of 3.1757e-05 */
    const uint_fast16_t u_s1 = co_network_clamp_int16(x->s1, CO_NETWORK_MIN_INPUT_S1, CO_NETWORK_MAX_INPUT_S1, 538, ok);
    sum2 -= (unsigned)(((unsigned)u_s1) >> 2) * 29u;
    const uint_fast16_t u_t = co_network_clamp_int16(x->t_x10, CO_NETWORK_MIN_INPUT_T, CO_NETWORK_MAX_INPUT_T, -23, ok);
    sum2 += (unsigned)u_t * 34u;
    const int_fast16_t u_rh = (int_fast16_t)co_network_to_int((unsigned)co_network_clamp_int16(x->rh_x10, CO_NETWORK_MIN_INPUT_RH, CO_NETWORK_MAX_INPUT_RH, 0, ok) - 46u);
    sum2 -= (unsigned)u_rh * 1u;
    int_fast16_t z2 = (int_fast16_t)co_network_floor_int(co_network_to_int(sum2), 6);
    if (z2 < 0) {
        z2 = 0;
    }
    const uint_fast8_t h2 = (uint_fast8_t)z2;
    sum1 -= (uint32_t)h2 * 13312u;
    uint32_t sum3 = (uint32_t)0 - 75662u; /* 18 bits, in units of 6.59518e-06 */
    sum3 -= (uint32_t)(((unsigned)u_s1) >> 4) * 51u;
    sum3 += (uint32_t)u_t * 283u;
    sum3 += (uint32_t)u_rh * 13u;
    int32_t z3 = co_network_to_int32(sum3);
    if (z3 < 0) {
        z3 = 0;
    }
    const uint_fast16_t h3 = (uint_fast16_t)z3;
    sum1 -= (uint32_t)h3 * 41u;
    uint32_t sum4 = (uint32_t)0 - 1896868u; /* 23 bits, in units of 3.13934e-07 */
    sum4 += (uint32_t)u_s1 * 1470u;
    sum4 -= (uint32_t)u_t * 4634u;
    sum4 += (uint32_t)u_rh * 1976u;
    int32_t z4 = co_network_floor_int32(co_network_to_int32(sum4), 6);
    if (z4 < 0) {
        z4 = 0;
    }
    const uint_fast16_t h4 = (uint_fast16_t)z4;
    sum1 += (uint32_t)h4 * 275u;
    uint32_t sum5 = (uint32_t)0 - 530720u; /* 23 bits, in units of 7.91338e-07 */
    sum5 += (uint32_t)u_s1 * 1802u;
    sum5 -= (uint32_t)u_t * 1195u;
    sum5 -= (uint32_t)u_rh * 278u;
    int32_t z5 = co_network_floor_int32(co_network_to_int32(sum5), 6);
    if (z5 < 0) {
        z5 = 0;
    }
    const uint_fast16_t h5 = (uint_fast16_t)z5;
    sum1 += (uint32_t)(((unsigned)h5) >> 1) * 4509u;
    uint32_t sum6 = 41401u; /* 17 bits, in units of 1.55024e-05 */
    sum6 -= (uint32_t)(((unsigned)u_s1) >> 1) * 63u;
    sum6 += (uint32_t)(((unsigned)u_t) >> 1) * 103u;
    sum6 -= (uint32_t)co_network_floor_int(co_network_to_int((unsigned)u_rh), 1) * 31u;
    int32_t z6 = co_network_to_int32(sum6);
    if (z6 < 0) {
        z6 = 0;
    }
    const uint_fast16_t h6 = (uint_fast16_t)z6;
    sum1 -= (uint32_t)h6 * 231u;
    uint32_t sum7 = (uint32_t)0 - 1954034u; /* 24 bits, in units of 3.08932e-07 */
    sum7 += (uint32_t)u_s1 * 2337u;
    sum7 -= (uint32_t)u_t * 4526u;
    sum7 -= (uint32_t)u_rh * 1008u;
    int32_t z7 = co_network_floor_int32(co_network_to_int32(sum7), 6);
    if (z7 < 0) {
        z7 = 0;
    }
    const uint_fast16_t h7 = (uint_fast16_t)z7;
    sum1 += (uint32_t)h7 * 410u;
    uint32_t sum8 = (uint32_t)0 - 1918u; /* 18 bits, in units of 1.27375e-05 */
    sum8 -= (uint32_t)(((unsigned)u_s1) >> 2) * 121u;
    sum8 += (uint32_t)(((unsigned)u_t) >> 1) * 51u;
    sum8 += (uint32_t)u_rh * 49u;
    int32_t z8 = co_network_to_int32(sum8);
    if (z8 < 0) {
        z8 = 0;
    }
    const uint_fast16_t h8 = (uint_fast16_t)z8;
    sum1 -= (uint32_t)(((unsigned)h8) >> 1) * 273u;
    uint32_t sum9 = (uint32_t)0 - 447098u; /* 23 bits, in units of 3.26527e-07 */
    sum9 += (uint32_t)u_s1 * 1376u;
    sum9 += (uint32_t)u_t * 2134u;
    sum9 -= (uint32_t)u_rh * 1869u;
    int32_t z9 = co_network_floor_int32(co_network_to_int32(sum9), 6);
    if (z9 < 0) {
        z9 = 0;
    }
    const uint_fast16_t h9 = (uint_fast16_t)z9;
    sum1 += (uint32_t)h9 * 269u;
    uint32_t sum10 = (uint32_t)0 - 5314u; /* 18 bits, in units of 7.93621e-06 */
    sum10 -= (uint32_t)u_s1 * 24u;
    sum10 += (uint32_t)u_t * 156u;
    sum10 -= (uint32_t)co_network_floor_int(co_network_to_int((unsigned)u_rh), 1) * 27u;
    int_fast16_t z10 = (int_fast16_t)co_network_floor_int32(co_network_to_int32(sum10), 8);
    if (z10 < 0) {
        z10 = 0;
    }
    const uint_fast8_t h10 = (uint_fast8_t)z10;
    sum1 -= (uint32_t)h10 * 15616u;
    uint32_t sum11 = 2726280u; /* 23 bits, in units of 4.92335e-07 */
    sum11 -= (uint32_t)u_s1 * 1402u;
    sum11 += (uint32_t)u_t * 939u;
    sum11 += (uint32_t)u_rh * 898u;
    int32_t z11 = co_network_floor_int32(co_network_to_int32(sum11), 6);
    if (z11 < 0) {
        z11 = 0;
    }
    const uint_fast16_t h11 = (uint_fast16_t)z11;
    sum1 -= (uint32_t)h11 * 684u;
    uint32_t sum12 = 1949408u; /* 23 bits, in units of 3.16274e-07 */
    sum12 -= (uint32_t)u_s1 * 1880u;
    sum12 += (uint32_t)u_t * 3415u;
    sum12 += (uint32_t)u_rh * 611u;
    int32_t z12 = co_network_floor_int32(co_network_to_int32(sum12), 6);
    if (z12 < 0) {
        z12 = 0;
    }
    const uint_fast16_t h12 = (uint_fast16_t)z12;
    sum1 -= (uint32_t)h12 * 334u;
    const int_fast16_t h1 = (int_fast16_t)co_network_floor_int32(co_network_to_int32(sum1), 16);
    y->co_ppm_x100 = (int16_t)h1;
}

CO_NETWORK_FUNCTION bool co_network_predict(const co_network_input_t *x, co_network_output_t *y)
{
    bool ok = true;
    co_network_evaluate(x, y, &ok);
    return ok;
}

CO_NETWORK_FUNCTION void co_network_predict_unchecked(const co_network_input_t *x, co_network_output_t *y)
{
    co_network_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

CO_NETWORK_FUNCTION int co_network_first_out_of_range(const co_network_input_t *x)
{
    if ((x->s1 < CO_NETWORK_MIN_INPUT_S1) || (x->s1 > CO_NETWORK_MAX_INPUT_S1)) {
        return (int)CO_NETWORK_INPUT_S1;
    }
    if ((x->t_x10 < CO_NETWORK_MIN_INPUT_T) || (x->t_x10 > CO_NETWORK_MAX_INPUT_T)) {
        return (int)CO_NETWORK_INPUT_T;
    }
    if ((x->rh_x10 < CO_NETWORK_MIN_INPUT_RH) || (x->rh_x10 > CO_NETWORK_MAX_INPUT_RH)) {
        return (int)CO_NETWORK_INPUT_RH;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
CO_NETWORK_FUNCTION int32_t co_network_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

CO_NETWORK_FUNCTION bool co_network_predict_int32(const int32_t x[CO_NETWORK_N_INPUTS], co_network_output_t *y)
{
    bool ok = true;
    co_network_input_t in;
    in.s1 = (int16_t)co_network_hold(x[CO_NETWORK_INPUT_S1], 538, 3135, &ok);
    in.t_x10 = (int16_t)co_network_hold(x[CO_NETWORK_INPUT_T], -23, 422, &ok);
    in.rh_x10 = (int16_t)co_network_hold(x[CO_NETWORK_INPUT_RH], -46, 1134, &ok);
    return co_network_predict(&in, y) && ok;
}

#ifdef __GNUC__
#define CO_NETWORK_NO_NUMBER __builtin_nanf("")
#else
#define CO_NETWORK_NO_NUMBER co_network_no_number()
CO_NETWORK_FUNCTION float co_network_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
CO_NETWORK_FUNCTION int32_t co_network_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

CO_NETWORK_FUNCTION bool co_network_within(const float *x, float low, float high)
{
    const int32_t rank = co_network_rank(x);
    const int32_t least = co_network_rank(&low);
    const int32_t most = co_network_rank(&high);
    return (rank >= least) && (rank <= most);
}

CO_NETWORK_INLINE bool co_network_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return (~bits & 0x7F800000u) != 0u; /* the exponent is not all ones */
}

/* A reading, held within its range. Clears *ok if it was outside, and *all_finite if it is NaN or infinite. */
CO_NETWORK_FUNCTION float co_network_hold_float(const float *x, float low, float high, bool *ok, bool *all_finite)
{
    if (co_network_within(x, low, high)) {
        return *x;
    }
    *ok = false;
    *all_finite = co_network_finite(x) && *all_finite;
    const int32_t rank = co_network_rank(x);
    return rank < co_network_rank(&low) ? low : high;
}

/* The model in float, for readings in range. */
CO_NETWORK_FUNCTION void co_network_in_float(const float x[CO_NETWORK_N_INPUTS], float y[CO_NETWORK_N_OUTPUTS])
{
    float h1 = 0.18070938f
        - 0.00022987406f * x[CO_NETWORK_INPUT_S1]
        + 0.010804358f * x[CO_NETWORK_INPUT_T]
        - 0.00027745118f * x[CO_NETWORK_INPUT_RH];
    if (h1 < 0.0f) {
        h1 = 0.0f;
    }
    float h2 = -0.44443983f
        - 2.1053826e-05f * x[CO_NETWORK_INPUT_S1]
        + 0.01865561f * x[CO_NETWORK_INPUT_T]
        + 0.00085859786f * x[CO_NETWORK_INPUT_RH];
    if (h2 < 0.0f) {
        h2 = 0.0f;
    }
    float h3 = -0.24971603f
        - 5.2747546e-05f * x[CO_NETWORK_INPUT_S1]
        + 0.0020482724f * x[CO_NETWORK_INPUT_T]
        + 0.0013271119f * x[CO_NETWORK_INPUT_RH];
    if (h3 < 0.0f) {
        h3 = 0.0f;
    }
    float h4 = -0.87742686f
        + 0.00046158663f * x[CO_NETWORK_INPUT_S1]
        - 0.0145465005f * x[CO_NETWORK_INPUT_T]
        + 0.006202852f * x[CO_NETWORK_INPUT_RH];
    if (h4 < 0.0f) {
        h4 = 0.0f;
    }
    float h5 = -1.2090721f
        + 0.0014260109f * x[CO_NETWORK_INPUT_S1]
        - 0.009454429f * x[CO_NETWORK_INPUT_T]
        - 0.0021988647f * x[CO_NETWORK_INPUT_RH];
    if (h5 < 0.0f) {
        h5 = 0.0f;
    }
    float h6 = 0.92329997f
        - 0.00048790406f * x[CO_NETWORK_INPUT_S1]
        + 0.007965397f * x[CO_NETWORK_INPUT_T]
        - 0.0024184263f * x[CO_NETWORK_INPUT_RH];
    if (h6 < 0.0f) {
        h6 = 0.0f;
    }
    float h7 = -1.024169f
        + 0.0007219679f * x[CO_NETWORK_INPUT_S1]
        - 0.013983428f * x[CO_NETWORK_INPUT_T]
        - 0.0031149732f * x[CO_NETWORK_INPUT_RH];
    if (h7 < 0.0f) {
        h7 = 0.0f;
    }
    float h8 = 0.19153978f
        - 0.00038556903f * x[CO_NETWORK_INPUT_S1]
        + 0.0032324358f * x[CO_NETWORK_INPUT_T]
        + 0.0062413355f * x[CO_NETWORK_INPUT_RH];
    if (h8 < 0.0f) {
        h8 = 0.0f;
    }
    float h9 = -0.37176955f
        + 0.00044931882f * x[CO_NETWORK_INPUT_S1]
        + 0.0069668856f * x[CO_NETWORK_INPUT_T]
        - 0.006101618f * x[CO_NETWORK_INPUT_RH];
    if (h9 < 0.0f) {
        h9 = 0.0f;
    }
    float h10 = 0.08780715f
        - 0.00019087226f * x[CO_NETWORK_INPUT_S1]
        + 0.012417406f * x[CO_NETWORK_INPUT_T]
        - 0.0010711201f * x[CO_NETWORK_INPUT_RH];
    if (h10 < 0.0f) {
        h10 = 0.0f;
    }
    float h11 = 1.723792f
        - 0.0006900073f * x[CO_NETWORK_INPUT_S1]
        + 0.0046227654f * x[CO_NETWORK_INPUT_T]
        + 0.0044207484f * x[CO_NETWORK_INPUT_RH];
    if (h11 < 0.0f) {
        h11 = 0.0f;
    }
    float h12 = 0.96131206f
        - 0.0005945892f * x[CO_NETWORK_INPUT_S1]
        + 0.010801744f * x[CO_NETWORK_INPUT_T]
        + 0.0019311153f * x[CO_NETWORK_INPUT_RH];
    if (h12 < 0.0f) {
        h12 = 0.0f;
    }
    const float y1 = 8.353178f
        - 0.9965038f * h1
        - 0.94684386f * h2
        - 0.22827742f * h3
        + 2.0879595f * h4
        + 6.7921734f * h5
        - 2.2754197f * h6
        + 3.165172f * h7
        - 1.6353154f * h8
        + 1.9659191f * h9
        - 1.1764059f * h10
        - 3.3115308f * h11
        - 2.5185668f * h12;
    y[CO_NETWORK_OUTPUT_CO_PPM] = y1;
}

CO_NETWORK_FUNCTION bool co_network_predict_float(const float x[CO_NETWORK_N_INPUTS], float y[CO_NETWORK_N_OUTPUTS])
{
    bool ok = true;
    bool all_finite = true;
    float held[CO_NETWORK_N_INPUTS];
    held[CO_NETWORK_INPUT_S1] = co_network_hold_float(&x[CO_NETWORK_INPUT_S1], 538.0f, 3135.0f, &ok, &all_finite);
    held[CO_NETWORK_INPUT_T] = co_network_hold_float(&x[CO_NETWORK_INPUT_T], -2.3f, 42.2f, &ok, &all_finite);
    held[CO_NETWORK_INPUT_RH] = co_network_hold_float(&x[CO_NETWORK_INPUT_RH], -4.6f, 113.4f, &ok, &all_finite);
    co_network_in_float(held, y);
    if (!all_finite) {
        for (int k = 0; k < CO_NETWORK_N_OUTPUTS; k++) {
            y[k] = CO_NETWORK_NO_NUMBER;
        }
    }
    return ok;
}

/* ======== The helpers ======== */

CO_NETWORK_INLINE uint_fast16_t co_network_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
    uint32_t u = (uint32_t)x - (uint32_t)low;
    if (u > span) {
        u = (uint32_t)span & ((u >> 31) - 1u); /* the top bit is set if x was too low */
        *ok = false;
    }
    return (uint_fast16_t)u;
}

CO_NETWORK_INLINE int co_network_to_int(unsigned v)
{
    return v > (unsigned)-1 / 2u ? -(int)~v - 1 : (int)v;
}

CO_NETWORK_INLINE int co_network_floor_int(int v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

CO_NETWORK_INLINE int32_t co_network_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

CO_NETWORK_INLINE int32_t co_network_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

#ifdef __GNUC__
#define CO_NETWORK_OPTIONAL static __attribute__((__unused__))
#else
#define CO_NETWORK_OPTIONAL static
#endif

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * Each feature is scaled to (feature - mean) / std. theta holds an intercept, then a weight for
 * each of: s1, t, rh
 * theta has a row for each neuron of the first layer. Each later theta is the next layer's, in the same form.
 * An optimizing build drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
CO_NETWORK_OPTIONAL const float co_network_theta[12][4] = {
    {-0.08024126f, -0.11958042f, 0.09326759f, -0.004752655f},
    {-0.079572484f, -0.010952194f, 0.16104276f, 0.0147075225f},
    {-0.24081989f, -0.027439257f, 0.017681515f, 0.022733025f},
    {0.0968863f, 0.24011724f, -0.12557127f, 0.10625298f},
    {1.2997957f, 0.74181044f, -0.08161445f, -0.037665892f},
    {-0.019803945f, -0.25380754f, 0.06876052f, -0.041426916f},
    {-0.041771013f, 0.3755675f, -0.1207106f, -0.05335855f},
    {-0.1609218f, -0.20057291f, 0.027903693f, 0.106912196f},
    {0.31034f, 0.23373552f, 0.06014097f, -0.104518875f},
    {-0.10917168f, -0.0992917f, 0.10719207f, -0.018347966f},
    {0.69674295f, -0.35894158f, 0.039905578f, 0.075726084f},
    {0.10335249f, -0.30930516f, 0.09324502f, 0.033079423f},
};
CO_NETWORK_OPTIONAL const float co_network_theta2[13] = {
    8.353178f, -0.9965038f, -0.94684386f, -0.22827742f, 2.0879595f, 6.7921734f, -2.2754197f,
    3.165172f, -1.6353154f, 1.9659191f, -1.1764059f, -3.3115308f, -2.5185668f
};
CO_NETWORK_OPTIONAL const float co_network_mean[3] = {
    1972.3208f, 19.23375f, 55.41f
};
CO_NETWORK_OPTIONAL const float co_network_std[3] = {
    520.1997f, 8.632404f, 17.129698f
};

#endif /* CO_NETWORK_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "co_network",
 *  "fingerprint": "09d00fb26bb58efb",
 *  "tolerances": [0.01746754011103224],
 *  "functions": {"predict": [0.0169], "predict_unchecked": [0.0169], "predict_int32": [0.0169], "predict_float": [3.66e-05], "first_out_of_range": []},
 *  "constants": ["theta"],
 *  "inputs": [
 *   {"name": "s1", "word": "s1", "index": "CO_NETWORK_INPUT_S1", "low": "538", "high": "3135", "member": "s1", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "t", "word": "t", "index": "CO_NETWORK_INPUT_T", "low": "-23/10", "high": "211/5", "member": "t_x10", "type": ["int16_t", 16, true], "step": "1/10"},
 *   {"name": "rh", "word": "rh", "index": "CO_NETWORK_INPUT_RH", "low": "-23/5", "high": "567/5", "member": "rh_x10", "type": ["int16_t", 16, true], "step": "1/10"}],
 *  "outputs": [
 *   {"name": "co_ppm", "word": "co_ppm", "index": "CO_NETWORK_OUTPUT_CO_PPM", "low": "-319/50", "high": "964/25", "member": "co_ppm_x100", "type": ["int16_t", 16, true], "step": "1/100"}]}
 * 9e8404b44dde6b61216c3806f2c9f9d47bd4547f484ed922169ac0eec4a5ad1a */
