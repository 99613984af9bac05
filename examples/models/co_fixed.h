/*
 * co_fixed: gives co_ppm from s1, t, rh, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   int32_t x[CO_FIXED_N_INPUTS];
 *   x[CO_FIXED_INPUT_S1] = 1972;
 *   x[CO_FIXED_INPUT_T] = 192; // 19.2, in steps of 0.1
 *   x[CO_FIXED_INPUT_RH] = 554; // 55.4, in steps of 0.1
 *   co_fixed_output_t y;
 *   bool in_range = co_fixed_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t co_ppm_x100_out = y.co_ppm_x100; // in steps of 0.01
 *
 * Model (linear, from 240 rows)
 *   co_ppm = -11.2822 + 0.01611932*s1 - 0.1451067*t - 0.03996036*rh
 *
 * Errors of co_ppm
 *   Against the data:  RMSE 0.1965, cross-validated; guessing: RMSE 8.373
 *                      RMSE 0.1931, worst 0.7459, on the model's own 240 rows
 *   From rounding:     at most 0.0186, proven for every input in range (tolerance 0.0193)
 *
 * Ranges
 *   input  from     to  step
 *   s1      538   3412     1
 *   t      -2.3   42.2   0.1
 *   rh     -4.6  113.4   0.1
 *
 * Made by mcugen 0.3.0 from model f5bfa5dd5a8dbc2e. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "co_fixed"}
 */
#ifndef CO_FIXED_MCUGEN_H
#define CO_FIXED_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define CO_FIXED_FUNCTION static
#else
#define CO_FIXED_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define CO_FIXED_FINGERPRINT "f5bfa5dd5a8dbc2e" /* the model's, the same in each of its headers */
#define CO_FIXED_CHECKSUM 0xBDF6AE51UL /* this header's own, which a testbench prints */
#define CO_FIXED_N_INPUTS 3
#define CO_FIXED_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum co_fixed_input_index {
    CO_FIXED_INPUT_S1,
    CO_FIXED_INPUT_T,
    CO_FIXED_INPUT_RH
};
enum co_fixed_output_index {
    CO_FIXED_OUTPUT_CO_PPM
};

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t s1;     /* s1: 538 to 3412 */
    int16_t t_x10;  /* t: -23 to 422, in steps of 0.1 */
    int16_t rh_x10; /* rh: -46 to 1134, in steps of 0.1 */
} co_fixed_input_t;

typedef struct {
    int16_t co_ppm_x100; /* co_ppm: -1330 to 4427, in steps of 0.01 */
} co_fixed_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define CO_FIXED_MIN_INPUT_S1 538
#define CO_FIXED_MAX_INPUT_S1 3412
#define CO_FIXED_STEP_INPUT_S1 1.0f
#define CO_FIXED_MIN_INPUT_T (-23)
#define CO_FIXED_MAX_INPUT_T 422
#define CO_FIXED_STEP_INPUT_T 0.1f
#define CO_FIXED_MIN_INPUT_RH (-46)
#define CO_FIXED_MAX_INPUT_RH 1134
#define CO_FIXED_STEP_INPUT_RH 0.1f
#define CO_FIXED_MIN_OUTPUT_CO_PPM (-1330)
#define CO_FIXED_MAX_OUTPUT_CO_PPM 4427
#define CO_FIXED_STEP_OUTPUT_CO_PPM 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
CO_FIXED_FUNCTION bool co_fixed_predict(const co_fixed_input_t *x, co_fixed_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
CO_FIXED_FUNCTION void co_fixed_predict_unchecked(const co_fixed_input_t *x, co_fixed_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
CO_FIXED_FUNCTION bool co_fixed_predict_int32(const int32_t x[CO_FIXED_N_INPUTS], co_fixed_output_t *y);

/* As predict, in real units. For any real reading, the bound is 1.76e-05.
 * It works in float throughout, since whole steps would cost the tolerance: predict is far quicker.
 * An input that is not finite gives NaN and false. */
CO_FIXED_FUNCTION bool co_fixed_predict_float(const float x[CO_FIXED_N_INPUTS], float y[CO_FIXED_N_OUTPUTS]);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
CO_FIXED_FUNCTION int co_fixed_first_out_of_range(const co_fixed_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define CO_FIXED_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(CO_FIXED_PORTABLE)
#define CO_FIXED_AVR
#endif

#ifdef CO_FIXED_AVR
typedef __uint24 co_fixed_uint24_t;
#else
typedef uint32_t co_fixed_uint24_t;
#endif

#ifdef __GNUC__
#define CO_FIXED_INLINE static inline __attribute__((__always_inline__))
#else
#define CO_FIXED_INLINE CO_FIXED_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* sum + a * b */
CO_FIXED_INLINE co_fixed_uint24_t co_fixed_add24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b);
/* sum - a * b */
CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_FIXED_INLINE int co_fixed_to_int(unsigned v);
/* sum - a * b */
CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_s16_k8(co_fixed_uint24_t sum, int_fast16_t a, uint_fast8_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_FIXED_INLINE int32_t co_fixed_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
CO_FIXED_INLINE int32_t co_fixed_floor_int32(int32_t v, unsigned bits);
/* The value of a sum, times 2^-9, rounded down. */
CO_FIXED_INLINE int_fast16_t co_fixed_s16_of_s24_sum_shr9(co_fixed_uint24_t v);

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
CO_FIXED_INLINE void co_fixed_evaluate(const co_fixed_input_t *x, co_fixed_output_t *y, bool *ok)
{
    co_fixed_uint24_t sum1 = (co_fixed_uint24_t)0 - (co_fixed_uint24_t)115613u; /* 23 bits, in units of 1.95313e-05 */
    const uint_fast16_t u_s1 = co_fixed_clamp_int16(x->s1, CO_FIXED_MIN_INPUT_S1, CO_FIXED_MAX_INPUT_S1, 538, ok);
    sum1 = co_fixed_add24_u16_k16(sum1, u_s1, 825u);
    const uint_fast16_t u_t = co_fixed_clamp_int16(x->t_x10, CO_FIXED_MIN_INPUT_T, CO_FIXED_MAX_INPUT_T, -23, ok);
    sum1 = co_fixed_sub24_u16_k16(sum1, u_t, 743u);
    const int_fast16_t u_rh = (int_fast16_t)co_fixed_to_int((unsigned)co_fixed_clamp_int16(x->rh_x10, CO_FIXED_MIN_INPUT_RH, CO_FIXED_MAX_INPUT_RH, 0, ok) - 46u);
    sum1 = co_fixed_sub24_s16_k8(sum1, u_rh, 205u);
    const int_fast16_t h1 = co_fixed_s16_of_s24_sum_shr9(sum1);
    y->co_ppm_x100 = (int16_t)h1;
}

CO_FIXED_FUNCTION bool co_fixed_predict(const co_fixed_input_t *x, co_fixed_output_t *y)
{
    bool ok = true;
    co_fixed_evaluate(x, y, &ok);
    return ok;
}

CO_FIXED_FUNCTION void co_fixed_predict_unchecked(const co_fixed_input_t *x, co_fixed_output_t *y)
{
    co_fixed_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

CO_FIXED_FUNCTION int co_fixed_first_out_of_range(const co_fixed_input_t *x)
{
    if ((x->s1 < CO_FIXED_MIN_INPUT_S1) || (x->s1 > CO_FIXED_MAX_INPUT_S1)) {
        return (int)CO_FIXED_INPUT_S1;
    }
    if ((x->t_x10 < CO_FIXED_MIN_INPUT_T) || (x->t_x10 > CO_FIXED_MAX_INPUT_T)) {
        return (int)CO_FIXED_INPUT_T;
    }
    if ((x->rh_x10 < CO_FIXED_MIN_INPUT_RH) || (x->rh_x10 > CO_FIXED_MAX_INPUT_RH)) {
        return (int)CO_FIXED_INPUT_RH;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
CO_FIXED_FUNCTION int32_t co_fixed_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

CO_FIXED_FUNCTION bool co_fixed_predict_int32(const int32_t x[CO_FIXED_N_INPUTS], co_fixed_output_t *y)
{
    bool ok = true;
    co_fixed_input_t in;
    in.s1 = (int16_t)co_fixed_hold(x[CO_FIXED_INPUT_S1], 538, 3412, &ok);
    in.t_x10 = (int16_t)co_fixed_hold(x[CO_FIXED_INPUT_T], -23, 422, &ok);
    in.rh_x10 = (int16_t)co_fixed_hold(x[CO_FIXED_INPUT_RH], -46, 1134, &ok);
    return co_fixed_predict(&in, y) && ok;
}

#ifdef __GNUC__
#define CO_FIXED_NO_NUMBER __builtin_nanf("")
#else
#define CO_FIXED_NO_NUMBER co_fixed_no_number()
CO_FIXED_FUNCTION float co_fixed_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
CO_FIXED_FUNCTION int32_t co_fixed_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

CO_FIXED_FUNCTION bool co_fixed_within(const float *x, float low, float high)
{
    const int32_t rank = co_fixed_rank(x);
    const int32_t least = co_fixed_rank(&low);
    const int32_t most = co_fixed_rank(&high);
    return (rank >= least) && (rank <= most);
}

CO_FIXED_INLINE bool co_fixed_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return (~bits & 0x7F800000u) != 0u; /* the exponent is not all ones */
}

/* A reading, held within its range. Clears *ok if it was outside, and *all_finite if it is NaN or infinite. */
CO_FIXED_FUNCTION float co_fixed_hold_float(const float *x, float low, float high, bool *ok, bool *all_finite)
{
    if (co_fixed_within(x, low, high)) {
        return *x;
    }
    *ok = false;
    *all_finite = co_fixed_finite(x) && *all_finite;
    const int32_t rank = co_fixed_rank(x);
    return rank < co_fixed_rank(&low) ? low : high;
}

/* The model in float, for readings in range. */
CO_FIXED_FUNCTION void co_fixed_in_float(const float x[CO_FIXED_N_INPUTS], float y[CO_FIXED_N_OUTPUTS])
{
    const float y1 = -11.282197f
        + 0.01611932f * x[CO_FIXED_INPUT_S1]
        - 0.1451067f * x[CO_FIXED_INPUT_T]
        - 0.03996036f * x[CO_FIXED_INPUT_RH];
    y[CO_FIXED_OUTPUT_CO_PPM] = y1;
}

CO_FIXED_FUNCTION bool co_fixed_predict_float(const float x[CO_FIXED_N_INPUTS], float y[CO_FIXED_N_OUTPUTS])
{
    bool ok = true;
    bool all_finite = true;
    float held[CO_FIXED_N_INPUTS];
    held[CO_FIXED_INPUT_S1] = co_fixed_hold_float(&x[CO_FIXED_INPUT_S1], 538.0f, 3412.0f, &ok, &all_finite);
    held[CO_FIXED_INPUT_T] = co_fixed_hold_float(&x[CO_FIXED_INPUT_T], -2.3f, 42.2f, &ok, &all_finite);
    held[CO_FIXED_INPUT_RH] = co_fixed_hold_float(&x[CO_FIXED_INPUT_RH], -4.6f, 113.4f, &ok, &all_finite);
    co_fixed_in_float(held, y);
    if (!all_finite) {
        for (int k = 0; k < CO_FIXED_N_OUTPUTS; k++) {
            y[k] = CO_FIXED_NO_NUMBER;
        }
    }
    return ok;
}

/* ======== The helpers ======== */

CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(CO_FIXED_AVR)
    unsigned u = (unsigned)x;
    /* One byte of x - start settles the first `count` times 256 readings, if that leaves out few at each end.
     * The others are compared in full. A start that is a multiple of 256 is the quickest to subtract. */
    const unsigned ahead = (unsigned)origin - (unsigned)low;
    const bool whole = (((unsigned)origin % 256u) == 0u) && (ahead <= (span / 6u));
    const unsigned covered = span + 1u - (whole ? ahead : 0u);
    const uint8_t count = ((covered % 256u) <= (span / 6u)) ? (uint8_t)(covered / 256u) : 0u;
    const unsigned moved = (whole && (count != 0u)) ? ahead : 0u;
    const unsigned start = (count != 0u) ? (unsigned)low + moved : 0u;
    bool still_ok = *ok; /* a copy, since static analysers do not see assembly write through a pointer */
    __asm__(
        ".if %[count]\n\t"              /* where a quick test pays: */
        ".if %[whole]\n\t"              /* x - start */
        "subi %B[u], hi8(%[start])\n\t"
        ".else\n\t"
        "subi %A[u], lo8(%[start])\n\t"
        "sbci %B[u], hi8(%[start])\n\t"
        ".endif\n\t"
        "cpi %B[u], %[count]\n\t"       /* the quick test */
        "brlo 2f\n\t"
        ".endif\n\t"
        "subi %A[u], lo8(%[past])\n\t"  /* x - (high + 1) */
        "sbci %B[u], hi8(%[past])\n\t"
        "subi %A[u], lo8(%[back])\n\t"  /* x - low, with a borrow if x is out of range */
        "sbci %B[u], hi8(%[back])\n\t"
        "brcc 1f\n\t"
        ".if %[over]\n\t"               /* a borrow if x is too high */
        "subi %A[u], lo8(%[over])\n\t"
        "sbci %B[u], hi8(%[over])\n\t"
        ".endif\n\t"
        "sbc %A[u], %A[u]\n\t"          /* span if so, or else 0 */
        "sbc %B[u], %B[u]\n\t"
        "andi %A[u], lo8(%[span])\n\t"
        "andi %B[u], hi8(%[span])\n\t"
        "clr %[ok]\n\t"                 /* out of range */
        "1:\n\t"
        ".if %[moved]\n\t"              /* from start again */
        "subi %A[u], lo8(%[moved])\n\t"
        "sbci %B[u], hi8(%[moved])\n\t"
        ".endif\n\t"
        "2:\n\t"
        : [u] "+d"(u), [ok] "+r"(still_ok)
        : [start] "n"(start), [whole] "n"((int)whole), [moved] "n"(moved), [count] "n"((int)count),
          [past] "n"((unsigned)high + 1u - start),
          [back] "n"(~span), [over] "n"((unsigned)32767u + 1u - (unsigned)low), [span] "n"(span));
    *ok = still_ok;
    u += moved; /* the caller takes it off again, so it costs nothing */
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(CO_FIXED_PORTABLE)
    /* A comparison holds 8 bits, so a quick test of the top 8 settles nearly every reading in range. They are
     * the bits of x - low where that costs nothing, or where those of x would say too little. */
    const bool is_negative = low < 0;
    const bool is_free = (origin == low) && ((uint32_t)low < 256u);
    const uint32_t greatest = is_negative ? span : (uint32_t)high;
    const int below_top = 24 - __builtin_clz(greatest | 255u);
    const bool from_low = is_free || ((below_top > 0) && ((1u << below_top) > (span / 6u)));
    const int shift = from_low ? 24 - __builtin_clz(span | 255u) : below_top;
    const uint32_t dropped = (1u << shift) - 1u;
    const uint32_t first = from_low ? (uint32_t)low : ((uint32_t)low + dropped) & ~dropped; /* that passes the test */
    const uint32_t last = ((uint32_t)high - first - dropped) >> shift;
    const uint32_t start = 0u;
    const uint32_t bits = is_negative ? (uint32_t)x : (uint16_t)x;
    const uint32_t top = from_low    ? (bits - first) >> shift
                       : is_negative ? (uint32_t)((int32_t)bits >> shift) - (uint32_t)((int32_t)first >> shift)
                                     : (bits >> shift) - (first >> shift);
    uint32_t held = bits - start;
    uint32_t spare;
    __asm__ volatile(
        ".syntax unified\n\t"             /* the syntax of Arm's manuals */
        "cmp %[top], %[last]\n\t"         /* the quick test */
        "bls 3f\n\t"
        "sxth %[held], %[held]\n\t"       /* x itself */
        "movs %[spare], #((%c[low] >> 8) & 255)\n\t" /* below low? */
        "lsls %[spare], %[spare], #8\n\t"
        "adds %[spare], #((%c[low] >> 0) & 255)\n\t"
        "sxth %[spare], %[spare]\n\t"
        "cmp %[held], %[spare]\n\t"
        "blt 1f\n\t"
        "movs %[spare], #((%c[high] >> 8) & 255)\n\t" /* above high? */
        "lsls %[spare], %[spare], #8\n\t"
        "adds %[spare], #((%c[high] >> 0) & 255)\n\t"
        "cmp %[held], %[spare]\n\t"
        "ble 2f\n\t"
        "1:\n\t"
        "movs %[held], %[spare]\n\t"      /* take that end */
        "movs %[spare], #0\n\t"           /* out of range */
        "mov %[ok], %[spare]\n\t"
        "2:\n\t"
        "3:\n\t"
        : [held] "+l"(held), [spare] "=l"(spare), [ok] "+h"(*ok)
        : [top] "l"(top), [last] "n"(last), [start] "n"(start), [low] "n"(low), [high] "n"(high)
        : "cc");
    const uint32_t u = held + start - (uint32_t)low;
#else
    uint32_t u = (uint32_t)x - (uint32_t)low;
    if (u > span) {
        u = (uint32_t)span & ((u >> 31) - 1u); /* the top bit is set if x was too low */
        *ok = false;
    }
#endif
    return (uint_fast16_t)u;
}

CO_FIXED_INLINE co_fixed_uint24_t co_fixed_add24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b)
{
#if defined(CO_FIXED_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t part;
    __asm__(
        "ldi %[part], hi8(%[b])\n\t" /* byte 1 of a times byte 1 of b */
        "mul %B[a], %[part]\n\t"
        "add %C[sum], r0\n\t"
        "mul %A[a], %[part]\n\t"     /* byte 0 of a times byte 1 of b */
        "add %B[sum], r0\n\t"
        "adc %C[sum], r1\n\t"
        "ldi %[part], lo8(%[b])\n\t" /* byte 1 of a times byte 0 of b */
        "mul %B[a], %[part]\n\t"
        "add %B[sum], r0\n\t"
        "adc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\t"     /* byte 0 of a times byte 0 of b */
        "add %A[sum], r0\n\t"
        "adc %B[sum], r1\n\t"
        "clr r1\n\t"
        "adc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum + (co_fixed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b)
{
#if defined(CO_FIXED_AVR) && defined(__AVR_HAVE_MUL__)
    /* A byte of b that is 0, 1 or 2 may be added and not multiplied by, so b must have the same such bytes. */
    uint8_t part;
    __asm__(
        "sub %B[sum], %A[a]\n\t"     /* a, since byte 1 of b is 2 */
        "sbc %C[sum], %B[a]\n\t"
        "sub %B[sum], %A[a]\n\t"     /* a, since byte 1 of b is 2 */
        "sbc %C[sum], %B[a]\n\t"
        "ldi %[part], lo8(%[b])\n\t" /* byte 1 of a times byte 0 of b */
        "mul %B[a], %[part]\n\t"
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\t"     /* byte 0 of a times byte 0 of b */
        "sub %A[sum], r0\n\t"
        "sbc %B[sum], r1\n\t"
        "clr r1\n\t"
        "sbc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum - (co_fixed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_FIXED_INLINE int co_fixed_to_int(unsigned v)
{
    return v > (unsigned)-1 / 2u ? -(int)~v - 1 : (int)v;
}

CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_s16_k8(co_fixed_uint24_t sum, int_fast16_t a, uint_fast8_t b)
{
#if defined(CO_FIXED_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t sign, part;
    __asm__(
        "ldi %[part], lo8(%[b])\n\t" /* byte 1 of a times byte 0 of b */
        "mulsu %B[a], %[part]\n\t"
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\t"     /* byte 0 of a times byte 0 of b */
        "sub %A[sum], r0\n\t"
        "sbc %B[sum], r1\n\t"
        "clr r1\n\t"
        "sbc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [sign] "=&r"(sign), [part] "=&a"(part) : [a] "a"(a), [b] "n"(b));
    return sum;
#else
    return sum - (co_fixed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_FIXED_INLINE int32_t co_fixed_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

CO_FIXED_INLINE int32_t co_fixed_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

CO_FIXED_INLINE int_fast16_t co_fixed_s16_of_s24_sum_shr9(co_fixed_uint24_t v)
{
#if defined(CO_FIXED_AVR)
    int_fast16_t result;
    __asm__(
        "mov %A[result], %B[v]\n\t" /* whole bytes just move */
        "mov %B[result], %C[v]\n\t"
        "asr %B[result]\n\t"        /* one bit right */
        "ror %A[result]\n\t"
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return (int_fast16_t)co_fixed_floor_int32(co_fixed_to_int32(v), 9);
#endif
}

#ifdef __GNUC__
#define CO_FIXED_OPTIONAL static __attribute__((__unused__))
#else
#define CO_FIXED_OPTIONAL static
#endif

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The prediction is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * An optimizing build drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
CO_FIXED_OPTIONAL const float co_fixed_theta[4] = {
    15.505125f, 8.385266f, -1.2526197f, -0.6845089f
};
CO_FIXED_OPTIONAL const float co_fixed_mean[3] = {
    1972.3208f, 19.23375f, 55.41f
};
CO_FIXED_OPTIONAL const float co_fixed_std[3] = {
    520.1997f, 8.632404f, 17.129698f
};

#endif /* CO_FIXED_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "co_fixed",
 *  "fingerprint": "f5bfa5dd5a8dbc2e",
 *  "tolerances": [0.01931063653341377],
 *  "functions": {"predict": [0.0186], "predict_unchecked": [0.0186], "predict_int32": [0.0186], "predict_float": [1.76e-05], "first_out_of_range": []},
 *  "constants": ["theta"],
 *  "inputs": [
 *   {"name": "s1", "word": "s1", "index": "CO_FIXED_INPUT_S1", "low": "538", "high": "3412", "member": "s1", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "t", "word": "t", "index": "CO_FIXED_INPUT_T", "low": "-23/10", "high": "211/5", "member": "t_x10", "type": ["int16_t", 16, true], "step": "1/10"},
 *   {"name": "rh", "word": "rh", "index": "CO_FIXED_INPUT_RH", "low": "-23/5", "high": "567/5", "member": "rh_x10", "type": ["int16_t", 16, true], "step": "1/10"}],
 *  "outputs": [
 *   {"name": "co_ppm", "word": "co_ppm", "index": "CO_FIXED_OUTPUT_CO_PPM", "low": "-133/10", "high": "4427/100", "member": "co_ppm_x100", "type": ["int16_t", 16, true], "step": "1/100"}]}
 * 9ac2b5cb0b9c496819d72c3a644c1e0a80b301e17a06693bf6141ffd1f9d0a16 */
