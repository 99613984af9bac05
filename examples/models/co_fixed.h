/*
 * co_fixed: co_ppm from 3 inputs, in fixed point. C99 or C++11.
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
 * Example
 *   int32_t x[CO_FIXED_N_INPUTS];
 *   x[CO_FIXED_INPUT_S1] = 1972;
 *   x[CO_FIXED_INPUT_T] = 192; // 19.2, in steps of 0.1
 *   x[CO_FIXED_INPUT_RH] = 554; // 55.4, in steps of 0.1
 *   co_fixed_output_t y;
 *   bool in_range = co_fixed_predict_int32(x, &y);
 *   int16_t co_ppm_x100_out = y.co_ppm_x100; // in steps of 0.01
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

/* SDCC miscompiles inlined functions that take pointers. */
#ifdef __SDCC
#define CO_FIXED_FUNCTION static
#else
#define CO_FIXED_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define CO_FIXED_FINGERPRINT "f5bfa5dd5a8dbc2e" /* the model's, the same in each of its headers */
#define CO_FIXED_CHECKSUM 0xEE9626B9UL /* this header's own, which a testbench prints */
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

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside. With no ok, it is not checked. */
CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16(int16_t x, int16_t low, int16_t high, bool *ok);
/* sum + a * b */
CO_FIXED_INLINE co_fixed_uint24_t co_fixed_add24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b);
/* How far x is above low, once it is held within low and high. Clears *ok if it was outside. With no ok, it is not checked. */
CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16_2(int16_t x, int16_t low, int16_t high, bool *ok);
/* sum - a * b */
CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b);
/* How far x is above low, once it is held within low and high. Clears *ok if it was outside. With no ok, it is not checked. */
CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16_3(int16_t x, int16_t low, int16_t high, bool *ok);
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

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks. */
CO_FIXED_INLINE void co_fixed_evaluate(const co_fixed_input_t *x, co_fixed_output_t *y, bool *ok)
{
    co_fixed_uint24_t sum1 = (co_fixed_uint24_t)0 - (co_fixed_uint24_t)115613u; /* 23 bits, in units of 1.95313e-05 */
    const uint_fast16_t u_s1 = co_fixed_clamp_int16_to_u16(x->s1, CO_FIXED_MIN_INPUT_S1, CO_FIXED_MAX_INPUT_S1, ok);
    sum1 = co_fixed_add24_u16_k16(sum1, u_s1, 825u);
    const uint_fast16_t u_t = co_fixed_clamp_int16_to_u16_2(x->t_x10, CO_FIXED_MIN_INPUT_T, CO_FIXED_MAX_INPUT_T, ok);
    sum1 = co_fixed_sub24_u16_k16(sum1, u_t, 743u);
    const int_fast16_t u_rh = (int_fast16_t)co_fixed_to_int((unsigned)co_fixed_clamp_int16_to_u16_3(x->rh_x10, CO_FIXED_MIN_INPUT_RH, CO_FIXED_MAX_INPUT_RH, ok) - 46u);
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

CO_FIXED_FUNCTION bool co_fixed_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return ((bits >> 23) & 0xFFu) != 0xFFu;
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

CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16(int16_t x, int16_t low, int16_t high, bool *ok)
{
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned bits = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(bits - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(CO_FIXED_AVR)
    unsigned u = (unsigned)x;
    /* One byte settles nearly every reading in range. The others are compared in full. */
    __asm__(
        "subi %A[u], lo8(%[origin])\n\tsbci %B[u], hi8(%[origin])\n\tcpi %B[u], %[count]\n\tbrlo 2f\n\t"
        "subi %A[u], lo8(%[past])\n\tsbci %B[u], hi8(%[past])\n\t"
        "subi %A[u], lo8(%[back])\n\tsbci %B[u], hi8(%[back])\n\tbrcc 1f\n\t"
        "subi %A[u], lo8(%[over])\n\tsbci %B[u], hi8(%[over])\n\tsbc %A[u], %A[u]\n\tsbc %B[u], %B[u]\n\t"
        "andi %A[u], lo8(%[span])\n\tandi %B[u], hi8(%[span])\n\tclr %[ok]\n\t"
        "1:\n\t"
        "2:"
        : [u] "+d"(u), [ok] "+r"(*ok)
        : [origin] "n"((unsigned)low), [count] "n"((span + 1u) / 256u), [past] "n"(span + 1u),
          [back] "n"(~span), [over] "n"(32768u - (unsigned)low), [span] "n"(span));
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(CO_FIXED_PORTABLE)
    /* In steps of 16, a reading from first to `last` above that is in range. Others are compared in full. */
    const uint32_t first = ((uint32_t)low + 15u) / 16u;
    const uint32_t last = (((uint32_t)high - 15u) / 16u) - first;
    (void)span;
    uint32_t held = (uint16_t)x;
    uint32_t spare;
    __asm__ volatile(
        ".syntax unified\n\tlsrs %[spare], %[held], #4\n\tsubs %[spare], %[first]\n\tcmp %[spare], %[last]\n\tbls 3f\n\t"
        "sxth %[held], %[held]\n\tmovs %[spare], #((%c[low] >> 8) & 255)\n\tlsls %[spare], %[spare], #8\n\tadds %[spare], #((%c[low] >> 0) & 255)\n\tcmp %[held], %[spare]\n\tblt 1f\n\t"
        "movs %[spare], #((%c[high] >> 8) & 255)\n\tlsls %[spare], %[spare], #8\n\tadds %[spare], #((%c[high] >> 0) & 255)\n\tcmp %[held], %[spare]\n\tble 2f\n\t"
        "1:\n\tmovs %[held], %[spare]\n\tmovs %[spare], #0\n\tmov %[ok], %[spare]\n\t"
        "2:\n\t3:"
        : [held] "+l"(held), [spare] "=l"(spare), [ok] "+h"(*ok)
        : [first] "n"(first), [last] "n"(last), [low] "n"((uint32_t)low), [high] "n"((uint32_t)high)
        : "cc");
    const uint32_t u = held - (uint32_t)low;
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
        "ldi %[part], hi8(%[b])\n\tmul %B[a], %[part]\n\tadd %C[sum], r0\n\t"
        "mul %A[a], %[part]\n\tadd %B[sum], r0\n\tadc %C[sum], r1\n\t"
        "ldi %[part], lo8(%[b])\n\tmul %B[a], %[part]\n\tadd %B[sum], r0\n\tadc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\tadd %A[sum], r0\n\tadc %B[sum], r1\n\tclr r1\n\tadc %C[sum], r1"
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum + (co_fixed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16_2(int16_t x, int16_t low, int16_t high, bool *ok)
{
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned bits = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(bits - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(CO_FIXED_AVR)
    unsigned u = (unsigned)x;
    __asm__(
        "subi %A[u], lo8(%[past])\n\tsbci %B[u], hi8(%[past])\n\t"
        "subi %A[u], lo8(%[back])\n\tsbci %B[u], hi8(%[back])\n\tbrcc 1f\n\t"
        "subi %A[u], lo8(%[over])\n\tsbci %B[u], hi8(%[over])\n\tsbc %A[u], %A[u]\n\tsbc %B[u], %B[u]\n\t"
        "andi %A[u], lo8(%[span])\n\tandi %B[u], hi8(%[span])\n\tclr %[ok]\n\t"
        "1:"
        : [u] "+d"(u), [ok] "+r"(*ok)
        : [past] "n"((unsigned)high + 1u),
          [back] "n"(~span), [over] "n"(32768u - (unsigned)low), [span] "n"(span));
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(CO_FIXED_PORTABLE)
    /* In steps of 2, a reading from -first to `last` above that is in range. Others are compared in full. */
    const uint32_t first = (0u - (uint32_t)low) / 2u;
    const uint32_t last = (((uint32_t)high - 1u) / 2u) + first;
    (void)span;
    uint32_t held = (uint32_t)x;
    uint32_t spare;
    __asm__ volatile(
        ".syntax unified\n\tasrs %[spare], %[held], #1\n\tadds %[spare], %[first]\n\tcmp %[spare], %[last]\n\tbls 3f\n\t"
        "movs %[spare], #((%c[low] >> 0) & 255)\n\trsbs %[spare], %[spare], #0\n\tcmp %[held], %[spare]\n\tblt 1f\n\t"
        "movs %[spare], #((%c[high] >> 8) & 255)\n\tlsls %[spare], %[spare], #8\n\tadds %[spare], #((%c[high] >> 0) & 255)\n\tcmp %[held], %[spare]\n\tble 2f\n\t"
        "1:\n\tmovs %[held], %[spare]\n\tmovs %[spare], #0\n\tmov %[ok], %[spare]\n\t"
        "2:\n\t3:"
        : [held] "+l"(held), [spare] "=l"(spare), [ok] "+h"(*ok)
        : [first] "n"(first), [last] "n"(last), [low] "n"((0u - (uint32_t)low)), [high] "n"((uint32_t)high)
        : "cc");
    const uint32_t u = held - (uint32_t)low;
#else
    uint32_t u = (uint32_t)x - (uint32_t)low;
    if (u > span) {
        u = (uint32_t)span & ((u >> 31) - 1u); /* the top bit is set if x was too low */
        *ok = false;
    }
#endif
    return (uint_fast16_t)u;
}

CO_FIXED_INLINE co_fixed_uint24_t co_fixed_sub24_u16_k16(co_fixed_uint24_t sum, uint_fast16_t a, uint_fast16_t b)
{
#if defined(CO_FIXED_AVR) && defined(__AVR_HAVE_MUL__)
    /* A byte of b that is 0, 1 or 2 may be added and not multiplied by, so b must have the same such bytes. */
    uint8_t part;
    __asm__(
        "sub %B[sum], %A[a]\n\tsbc %C[sum], %B[a]\n\t"
        "sub %B[sum], %A[a]\n\tsbc %C[sum], %B[a]\n\t"
        "ldi %[part], lo8(%[b])\n\tmul %B[a], %[part]\n\tsub %B[sum], r0\n\tsbc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\tsub %A[sum], r0\n\tsbc %B[sum], r1\n\tclr r1\n\tsbc %C[sum], r1"
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum - (co_fixed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_FIXED_INLINE uint_fast16_t co_fixed_clamp_int16_to_u16_3(int16_t x, int16_t low, int16_t high, bool *ok)
{
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned bits = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(bits - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(CO_FIXED_AVR)
    unsigned u = (unsigned)x;
    const unsigned moved = (0u - (unsigned)low) % 256u; /* from low to the next multiple of 256 */
    /* One byte settles nearly every reading in range. The others are compared in full. */
    __asm__(
        "subi %B[u], hi8(%[origin])\n\tcpi %B[u], %[count]\n\tbrlo 2f\n\t"
        "subi %A[u], lo8(%[past])\n\tsbci %B[u], hi8(%[past])\n\t"
        "subi %A[u], lo8(%[back])\n\tsbci %B[u], hi8(%[back])\n\tbrcc 1f\n\t"
        "subi %A[u], lo8(%[over])\n\tsbci %B[u], hi8(%[over])\n\tsbc %A[u], %A[u]\n\tsbc %B[u], %B[u]\n\t"
        "andi %A[u], lo8(%[span])\n\tandi %B[u], hi8(%[span])\n\tclr %[ok]\n\t"
        "1:\n\t"
        "subi %A[u], lo8(%[moved])\n\tsbci %B[u], hi8(%[moved])\n\t2:"
        : [u] "+d"(u), [ok] "+r"(*ok)
        : [origin] "n"((unsigned)low + moved), [moved] "n"(moved), [count] "n"((span - moved + 1u) / 256u), [past] "n"(span - moved + 1u),
          [back] "n"(~span), [over] "n"(32768u - (unsigned)low), [span] "n"(span));
    u += moved; /* the caller takes it off again, so it costs nothing */
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(CO_FIXED_PORTABLE)
    /* In steps of 8, a reading from -first to `last` above that is in range. Others are compared in full. */
    const uint32_t first = (0u - (uint32_t)low) / 8u;
    const uint32_t last = (((uint32_t)high - 7u) / 8u) + first;
    (void)span;
    uint32_t held = (uint32_t)x;
    uint32_t spare;
    __asm__ volatile(
        ".syntax unified\n\tasrs %[spare], %[held], #3\n\tadds %[spare], %[first]\n\tcmp %[spare], %[last]\n\tbls 3f\n\t"
        "movs %[spare], #((%c[low] >> 0) & 255)\n\trsbs %[spare], %[spare], #0\n\tcmp %[held], %[spare]\n\tblt 1f\n\t"
        "movs %[spare], #((%c[high] >> 8) & 255)\n\tlsls %[spare], %[spare], #8\n\tadds %[spare], #((%c[high] >> 0) & 255)\n\tcmp %[held], %[spare]\n\tble 2f\n\t"
        "1:\n\tmovs %[held], %[spare]\n\tmovs %[spare], #0\n\tmov %[ok], %[spare]\n\t"
        "2:\n\t3:"
        : [held] "+l"(held), [spare] "=l"(spare), [ok] "+h"(*ok)
        : [first] "n"(first), [last] "n"(last), [low] "n"((0u - (uint32_t)low)), [high] "n"((uint32_t)high)
        : "cc");
    const uint32_t u = held - (uint32_t)low;
#else
    uint32_t u = (uint32_t)x - (uint32_t)low;
    if (u > span) {
        u = (uint32_t)span & ((u >> 31) - 1u); /* the top bit is set if x was too low */
        *ok = false;
    }
#endif
    return (uint_fast16_t)u;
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
        "ldi %[part], lo8(%[b])\n\tmulsu %B[a], %[part]\n\tsub %B[sum], r0\n\tsbc %C[sum], r1\n\t"
        "mul %A[a], %[part]\n\tsub %A[sum], r0\n\tsbc %B[sum], r1\n\tclr r1\n\tsbc %C[sum], r1"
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
        "mov %A[result], %B[v]\n\tmov %B[result], %C[v]\n\t"
        "asr %B[result]\n\tror %A[result]"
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
 * 8d73df8db7a227fde106345198605ca3957c76d2927d69c1933ffcf6e06dfedb */
