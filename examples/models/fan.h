/*
 * fan: gives state from current_ma, vibration_mg, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   int32_t x[FAN_N_INPUTS];
 *   x[FAN_INPUT_CURRENT_MA] = 212;
 *   x[FAN_INPUT_VIBRATION_MG] = 73;
 *   fan_output_t y;
 *   bool in_range = fan_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t state_out = y.state; // an index: 0 is "blocked", 1 is "normal", 2 is "unbalanced"
 *
 * Model (logistic, from 150 rows)
 *   score of blocked = -11.00168 + 0.05814775*current_ma - 0.01729232*vibration_mg
 *   score of normal = 13.15845 - 0.04814943*current_ma - 0.03902018*vibration_mg
 *   score of unbalanced = -2.15677 - 0.00999832*current_ma + 0.05631249*vibration_mg
 *
 * Errors of state
 *   Against the data:  100.0% right, cross-validated; guessing: 33.3% right
 *                      100.0% right, on the model's own 150 rows
 *   From rounding:     the model's class wherever its two best scores differ by more than 0.000677
 *
 * Ranges
 *   input         from   to  step
 *   current_ma      94  353     1
 *   vibration_mg     1  193     1
 *
 * Made by mcugen 0.3.0 from model a61e3ca1a0d7231e. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "fan", "labels": true}
 */
#ifndef FAN_MCUGEN_H
#define FAN_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define FAN_FUNCTION static
#else
#define FAN_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define FAN_FINGERPRINT "a61e3ca1a0d7231e" /* the model's, the same in each of its headers */
#define FAN_CHECKSUM 0xD0C9154CUL /* this header's own, which a testbench prints */
#define FAN_N_INPUTS 2
#define FAN_N_OUTPUTS 1
#define FAN_N_CLASSES 3

/* Places in an array of inputs and of outputs. */
enum fan_input_index {
    FAN_INPUT_CURRENT_MA,
    FAN_INPUT_VIBRATION_MG
};
enum fan_output_index {
    FAN_OUTPUT_STATE
};

/* An answer is one of these: the index of a class, from 0, and not its label. */
typedef enum {
    FAN_CLASS_BLOCKED = 0, /* state is blocked */
    FAN_CLASS_NORMAL = 1, /* state is normal */
    FAN_CLASS_UNBALANCED = 2 /* state is unbalanced */
} fan_class_t;

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t current_ma;   /* current_ma: 94 to 353 */
    int16_t vibration_mg; /* vibration_mg: 1 to 193 */
} fan_input_t;

typedef struct {
    int16_t state; /* a fan_class_t: the index of the class, not its label */
} fan_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define FAN_MIN_INPUT_CURRENT_MA 94
#define FAN_MAX_INPUT_CURRENT_MA 353
#define FAN_STEP_INPUT_CURRENT_MA 1.0f
#define FAN_MIN_INPUT_VIBRATION_MG 1
#define FAN_MAX_INPUT_VIBRATION_MG 193
#define FAN_STEP_INPUT_VIBRATION_MG 1.0f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
FAN_FUNCTION bool fan_predict(const fan_input_t *x, fan_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
FAN_FUNCTION void fan_predict_unchecked(const fan_input_t *x, fan_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
FAN_FUNCTION bool fan_predict_int32(const int32_t x[FAN_N_INPUTS], fan_output_t *y);

/* As predict, in real units. For any real reading, the margin is 1.44e-05.
 * It works in float throughout, since whole steps would cost the tolerance: predict is far quicker.
 * An input that is not finite gives -1 and false. */
FAN_FUNCTION bool fan_predict_float(const float x[FAN_N_INPUTS], float y[FAN_N_OUTPUTS]);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
FAN_FUNCTION int fan_first_out_of_range(const fan_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define FAN_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(FAN_PORTABLE)
#define FAN_AVR
#endif

#ifdef FAN_AVR
typedef __uint24 fan_uint24_t;
#else
typedef uint32_t fan_uint24_t;
#endif

#ifdef __GNUC__
#define FAN_INLINE static inline __attribute__((__always_inline__))
#else
#define FAN_INLINE FAN_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
FAN_INLINE uint_fast16_t fan_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* sum - a * b */
FAN_INLINE fan_uint24_t fan_sub24_u16_k16(fan_uint24_t sum, uint_fast16_t a, uint_fast16_t b);
/* sum - a * b * 2^8 */
FAN_INLINE fan_uint24_t fan_sub24_u8_k8_shl8(fan_uint24_t sum, uint_fast8_t a, uint_fast8_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
FAN_INLINE int32_t fan_to_int32(uint32_t v);
/* The value of a sum. */
FAN_INLINE int32_t fan_s24_of_s24_sum(fan_uint24_t v);
/* sum + a * b */
FAN_INLINE fan_uint24_t fan_add24_u8_k16(fan_uint24_t sum, uint_fast8_t a, uint_fast16_t b);

/* ======== predict ======== */

/* The classes' scores less the first class's, in units of 2.12239e-06.
 * Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
FAN_INLINE void fan_scores(const fan_input_t *x, int32_t score[FAN_N_CLASSES], bool *ok)
{
    fan_uint24_t sum1 = (fan_uint24_t)6665631u; /* 24 bits, in units of 2.12239e-06 */
    const uint_fast16_t u_current_ma = fan_clamp_int16(x->current_ma, FAN_MIN_INPUT_CURRENT_MA, FAN_MAX_INPUT_CURRENT_MA, 94, ok);
    sum1 = fan_sub24_u16_k16(sum1, u_current_ma, 50084u);
    const uint_fast8_t u_vibration_mg = (uint_fast8_t)fan_clamp_int16(x->vibration_mg, FAN_MIN_INPUT_VIBRATION_MG, FAN_MAX_INPUT_VIBRATION_MG, 1, ok);
    sum1 = fan_sub24_u8_k8_shl8(sum1, u_vibration_mg, 40u);
    const int32_t h1 = fan_s24_of_s24_sum(sum1);
    fan_uint24_t sum2 = (fan_uint24_t)1183932u; /* 24 bits, in units of 2.12239e-06 */
    sum2 = fan_sub24_u16_k16(sum2, u_current_ma, 32108u);
    sum2 = fan_add24_u8_k16(sum2, u_vibration_mg, 34680u);
    const int32_t h2 = fan_s24_of_s24_sum(sum2);
    score[0] = 0;
    score[1] = h1;
    score[2] = h2;
}

/* The first class with the best score. */
FAN_INLINE void fan_evaluate(const fan_input_t *x, fan_output_t *y, bool *ok)
{
    int32_t score[FAN_N_CLASSES];
    fan_scores(x, score, ok);
    int32_t best = score[0];
    uint_fast8_t choice = 0u;
    if (score[1] > best) {
        best = score[1];
        choice = 1u;
    }
    if (score[2] > best) {
        choice = 2u;
    }
    y->state = (int16_t)choice;
}

FAN_FUNCTION bool fan_predict(const fan_input_t *x, fan_output_t *y)
{
    bool ok = true;
    fan_evaluate(x, y, &ok);
    return ok;
}

FAN_FUNCTION void fan_predict_unchecked(const fan_input_t *x, fan_output_t *y)
{
    fan_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

FAN_FUNCTION int fan_first_out_of_range(const fan_input_t *x)
{
    if ((x->current_ma < FAN_MIN_INPUT_CURRENT_MA) || (x->current_ma > FAN_MAX_INPUT_CURRENT_MA)) {
        return (int)FAN_INPUT_CURRENT_MA;
    }
    if ((x->vibration_mg < FAN_MIN_INPUT_VIBRATION_MG) || (x->vibration_mg > FAN_MAX_INPUT_VIBRATION_MG)) {
        return (int)FAN_INPUT_VIBRATION_MG;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
FAN_FUNCTION int32_t fan_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

FAN_FUNCTION bool fan_predict_int32(const int32_t x[FAN_N_INPUTS], fan_output_t *y)
{
    bool ok = true;
    fan_input_t in;
    in.current_ma = (int16_t)fan_hold(x[FAN_INPUT_CURRENT_MA], 94, 353, &ok);
    in.vibration_mg = (int16_t)fan_hold(x[FAN_INPUT_VIBRATION_MG], 1, 193, &ok);
    return fan_predict(&in, y) && ok;
}

#ifdef __GNUC__
#define FAN_NO_NUMBER __builtin_nanf("")
#else
#define FAN_NO_NUMBER fan_no_number()
FAN_FUNCTION float fan_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
FAN_FUNCTION int32_t fan_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

FAN_FUNCTION bool fan_within(const float *x, float low, float high)
{
    const int32_t rank = fan_rank(x);
    const int32_t least = fan_rank(&low);
    const int32_t most = fan_rank(&high);
    return (rank >= least) && (rank <= most);
}

FAN_INLINE bool fan_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return (~bits & 0x7F800000u) != 0u; /* the exponent is not all ones */
}

/* A reading, held within its range. Clears *ok if it was outside, and *all_finite if it is NaN or infinite. */
FAN_FUNCTION float fan_hold_float(const float *x, float low, float high, bool *ok, bool *all_finite)
{
    if (fan_within(x, low, high)) {
        return *x;
    }
    *ok = false;
    *all_finite = fan_finite(x) && *all_finite;
    const int32_t rank = fan_rank(x);
    return rank < fan_rank(&low) ? low : high;
}

/* The model in float, for readings in range. */
FAN_FUNCTION void fan_in_float(const float x[FAN_N_INPUTS], float y[FAN_N_OUTPUTS])
{
    const float y1 = 24.160131f
        - 0.10629719f * x[FAN_INPUT_CURRENT_MA]
        - 0.02172786f * x[FAN_INPUT_VIBRATION_MG];
    const float y2 = 8.844911f
        - 0.06814607f * x[FAN_INPUT_CURRENT_MA]
        + 0.07360481f * x[FAN_INPUT_VIBRATION_MG];
    float score[FAN_N_CLASSES];
    score[0] = 0.0f;
    score[1] = y1;
    score[2] = y2;
    float best = score[0];
    uint_fast8_t choice = 0u;
    if (score[1] > best) {
        best = score[1];
        choice = 1u;
    }
    if (score[2] > best) {
        choice = 2u;
    }
    y[0] = (float)choice;
}

FAN_FUNCTION bool fan_predict_float(const float x[FAN_N_INPUTS], float y[FAN_N_OUTPUTS])
{
    bool ok = true;
    bool all_finite = true;
    float held[FAN_N_INPUTS];
    held[FAN_INPUT_CURRENT_MA] = fan_hold_float(&x[FAN_INPUT_CURRENT_MA], 94.0f, 353.0f, &ok, &all_finite);
    held[FAN_INPUT_VIBRATION_MG] = fan_hold_float(&x[FAN_INPUT_VIBRATION_MG], 1.0f, 193.0f, &ok, &all_finite);
    fan_in_float(held, y);
    if (!all_finite) {
        for (int k = 0; k < FAN_N_OUTPUTS; k++) {
            y[k] = -1.0f;
        }
    }
    return ok;
}

/* ======== The helpers ======== */

FAN_INLINE uint_fast16_t fan_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(FAN_AVR)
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
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(FAN_PORTABLE)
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
    const uint32_t start = is_free ? (uint32_t)low : 0u;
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
        "adds %[held], %[start]\n\t"      /* x itself */
        "sxth %[held], %[held]\n\t"
        "movs %[spare], #((%c[low] >> 0) & 255)\n\t" /* below low? */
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
        "subs %[held], %[start]\n\t"      /* from start again */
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

FAN_INLINE fan_uint24_t fan_sub24_u16_k16(fan_uint24_t sum, uint_fast16_t a, uint_fast16_t b)
{
#if defined(FAN_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t part;
    __asm__(
        "ldi %[part], hi8(%[b])\n\t" /* byte 1 of a times byte 1 of b */
        "mul %B[a], %[part]\n\t"
        "sub %C[sum], r0\n\t"
        "mul %A[a], %[part]\n\t"     /* byte 0 of a times byte 1 of b */
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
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
    return sum - (fan_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

FAN_INLINE fan_uint24_t fan_sub24_u8_k8_shl8(fan_uint24_t sum, uint_fast8_t a, uint_fast8_t b)
{
#if defined(FAN_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t part;
    __asm__(
        "ldi %[part], lo8(%[b])\n\t" /* byte 0 of a times byte 0 of b */
        "mul %A[a], %[part]\n\t"
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
        "clr r1\n\t"                 /* the compiler counts on r1 being zero */
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum - (fan_uint24_t)(((uint32_t)a * (uint32_t)b << 8));
#endif
}

FAN_INLINE int32_t fan_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

FAN_INLINE int32_t fan_s24_of_s24_sum(fan_uint24_t v)
{
#if defined(FAN_AVR)
    int32_t result;
    __asm__(
        "mov %A[result], %A[v]\n\t"      /* whole bytes just move */
        "mov %B[result], %B[v]\n\t"
        "mov %C[result], %C[v]\n\t"
        "mov %D[result], %C[result]\n\t" /* extend to byte 3 */
        "lsl %D[result]\n\t"
        "sbc %D[result], %D[result]\n\t"
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return fan_to_int32(v);
#endif
}

FAN_INLINE fan_uint24_t fan_add24_u8_k16(fan_uint24_t sum, uint_fast8_t a, uint_fast16_t b)
{
#if defined(FAN_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t part;
    __asm__(
        "ldi %[part], hi8(%[b])\n\t" /* byte 0 of a times byte 1 of b */
        "mul %A[a], %[part]\n\t"
        "add %B[sum], r0\n\t"
        "adc %C[sum], r1\n\t"
        "ldi %[part], lo8(%[b])\n\t" /* byte 0 of a times byte 0 of b */
        "mul %A[a], %[part]\n\t"
        "add %A[sum], r0\n\t"
        "adc %B[sum], r1\n\t"
        "clr r1\n\t"
        "adc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [part] "=&d"(part) : [a] "r"(a), [b] "n"(b));
    return sum;
#else
    return sum + (fan_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

#ifdef __GNUC__
#define FAN_OPTIONAL static __attribute__((__unused__))
#else
#define FAN_OPTIONAL static
#endif

/* Each class's label, in UTF-8. */
FAN_OPTIONAL const char *const fan_labels[FAN_N_CLASSES] = {
    "blocked",
    "normal",
    "unbalanced",
};

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The score is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * An optimizing build drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
FAN_OPTIONAL const float fan_theta[3][3] = {
    {0.051906336f, 2.2409441f, -0.7309324f},
    {0.12560417f, -1.855621f, -1.6493518f},
    {-0.1775105f, -0.3853232f, 2.3802843f},
};
FAN_OPTIONAL const float fan_mean[2] = {
    211.72667f, 72.74f
};
FAN_OPTIONAL const float fan_std[2] = {
    38.538795f, 42.269207f
};

#endif /* FAN_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "fan",
 *  "fingerprint": "a61e3ca1a0d7231e",
 *  "tolerances": [0.017556252203701977],
 *  "functions": {"predict": [0.000677], "predict_unchecked": [0.000677], "predict_int32": [0.000677], "predict_float": [1.44e-05], "first_out_of_range": []},
 *  "constants": ["theta", "labels"],
 *  "classes": ["blocked", "normal", "unbalanced"],
 *  "inputs": [
 *   {"name": "current_ma", "word": "current_ma", "index": "FAN_INPUT_CURRENT_MA", "low": "94", "high": "353", "member": "current_ma", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "vibration_mg", "word": "vibration_mg", "index": "FAN_INPUT_VIBRATION_MG", "low": "1", "high": "193", "member": "vibration_mg", "type": ["int16_t", 16, true], "step": "1"}],
 *  "outputs": [
 *   {"name": "state", "word": "state", "index": "FAN_OUTPUT_STATE", "low": "0", "high": "2", "member": "state", "type": ["int16_t", 16, true], "step": "1"}]}
 * f2de5359de2d31fb7a7736a42d9147a19ce5415cc8b588aa8a98240205a8908f */
