/*
 * fan_forest: gives state from current_ma, vibration_mg, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   int32_t x[FAN_FOREST_N_INPUTS];
 *   x[FAN_FOREST_INPUT_CURRENT_MA] = 212;
 *   x[FAN_FOREST_INPUT_VIBRATION_MG] = 73;
 *   fan_forest_output_t y;
 *   bool in_range = fan_forest_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t state_out = y.state; // an index: 0 is "blocked", 1 is "normal", 2 is "unbalanced"
 *
 * Model (forest, from 150 rows)
 *   3 trees of depth 3, with 13 leaves. The branches are exact; only the leaves are rounded.
 *
 * Errors of state
 *   Against the data:  85.3% right, cross-validated (8 folds); guessing: 33.3% right
 *                      91.3% right, on the model's own 150 rows
 *   From rounding:     the model's class wherever its two best scores differ by more than 0.000268
 *
 * Ranges
 *   input         from   to  step
 *   current_ma      94  353     1
 *   vibration_mg     1  193     1
 *
 * Made by mcugen 0.3.0 from model e37abdf109b0f316. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "fan_forest", "integer_only": true}
 */
#ifndef FAN_FOREST_MCUGEN_H
#define FAN_FOREST_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define FAN_FOREST_FUNCTION static
#else
#define FAN_FOREST_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define FAN_FOREST_FINGERPRINT "e37abdf109b0f316" /* the model's, the same in each of its headers */
#define FAN_FOREST_CHECKSUM 0xFB07F804UL /* this header's own, which a testbench prints */
#define FAN_FOREST_N_INPUTS 2
#define FAN_FOREST_N_OUTPUTS 1
#define FAN_FOREST_N_CLASSES 3

/* Places in an array of inputs and of outputs. */
enum fan_forest_input_index {
    FAN_FOREST_INPUT_CURRENT_MA,
    FAN_FOREST_INPUT_VIBRATION_MG
};
enum fan_forest_output_index {
    FAN_FOREST_OUTPUT_STATE
};

/* An answer is one of these: the index of a class, from 0, and not its label. */
typedef enum {
    FAN_FOREST_CLASS_BLOCKED = 0, /* state is blocked */
    FAN_FOREST_CLASS_NORMAL = 1, /* state is normal */
    FAN_FOREST_CLASS_UNBALANCED = 2 /* state is unbalanced */
} fan_forest_class_t;

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t current_ma;   /* current_ma: 94 to 353 */
    int16_t vibration_mg; /* vibration_mg: 1 to 193 */
} fan_forest_input_t;

typedef struct {
    int16_t state; /* a fan_forest_class_t: the index of the class, not its label */
} fan_forest_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define FAN_FOREST_MIN_INPUT_CURRENT_MA 94
#define FAN_FOREST_MAX_INPUT_CURRENT_MA 353
#define FAN_FOREST_STEP_INPUT_CURRENT_MA 1.0f
#define FAN_FOREST_MIN_INPUT_VIBRATION_MG 1
#define FAN_FOREST_MAX_INPUT_VIBRATION_MG 193
#define FAN_FOREST_STEP_INPUT_VIBRATION_MG 1.0f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
FAN_FOREST_FUNCTION bool fan_forest_predict(const fan_forest_input_t *x, fan_forest_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
FAN_FOREST_FUNCTION void fan_forest_predict_unchecked(const fan_forest_input_t *x, fan_forest_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
FAN_FOREST_FUNCTION bool fan_forest_predict_int32(const int32_t x[FAN_FOREST_N_INPUTS], fan_forest_output_t *y);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
FAN_FOREST_FUNCTION int fan_forest_first_out_of_range(const fan_forest_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define FAN_FOREST_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(FAN_FOREST_PORTABLE)
#define FAN_FOREST_AVR
#endif

#ifdef __GNUC__
#define FAN_FOREST_INLINE static inline __attribute__((__always_inline__))
#else
#define FAN_FOREST_INLINE FAN_FOREST_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
FAN_FOREST_INLINE uint_fast16_t fan_forest_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* The key itself. Where no check comes between, gcc would hold both it and its reading in registers. */
FAN_FOREST_INLINE uint_fast16_t fan_forest_kept_uint_fast16(uint_fast16_t key, const bool *ok);
/* The value of a sum. */
FAN_FOREST_INLINE uint_fast8_t fan_forest_u8_of_u8(unsigned v);

/* ======== predict ======== */

/* The model, as one tree whose leaves hold the class's index.
 * Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
FAN_FOREST_INLINE void fan_forest_evaluate(const fan_forest_input_t *x, fan_forest_output_t *y, bool *ok)
{
    const uint_fast16_t u_current_ma = fan_forest_kept_uint_fast16(fan_forest_clamp_int16(x->current_ma, FAN_FOREST_MIN_INPUT_CURRENT_MA, FAN_FOREST_MAX_INPUT_CURRENT_MA, 94, ok), ok);
    const uint_fast8_t u_vibration_mg = (uint_fast8_t)fan_forest_clamp_int16(x->vibration_mg, FAN_FOREST_MIN_INPUT_VIBRATION_MG, FAN_FOREST_MAX_INPUT_VIBRATION_MG, 1, ok);
    unsigned leaves1 = 0u; /* 2 bits */
    if (u_current_ma <= 130u) { /* current_ma <= 224 */
        if (u_vibration_mg <= 96u) { /* vibration_mg <= 97 */
            if (u_vibration_mg <= 94u) { /* vibration_mg <= 95 */
                if (u_vibration_mg <= 93u) { /* vibration_mg <= 94 */
                    if (u_vibration_mg <= 42u) { /* vibration_mg <= 43 */
                        leaves1 += 1u;
                    } else {
                        if (u_vibration_mg <= 55u) { /* vibration_mg <= 56 */
                            leaves1 += 1u;
                        }
                    }
                }
            } else {
                leaves1 += 2u;
            }
        } else {
            leaves1 += 2u;
        }
    } else {
        if (u_vibration_mg <= 96u) { /* vibration_mg <= 97 */
            if (u_vibration_mg <= 94u) { /* vibration_mg <= 95 */
                if (u_vibration_mg <= 42u) { /* vibration_mg <= 43 */
                    if (u_vibration_mg <= 40u) { /* vibration_mg <= 41 */
                        if (u_vibration_mg <= 21u) { /* vibration_mg <= 22 */
                            leaves1 += 1u;
                        } else {
                            if (u_vibration_mg > 22u) { /* vibration_mg > 23 */
                                leaves1 += 1u;
                            }
                        }
                    }
                }
            }
        } else {
            leaves1 += 2u;
        }
    }
    y->state = (int16_t)fan_forest_u8_of_u8(leaves1);
}

FAN_FOREST_FUNCTION bool fan_forest_predict(const fan_forest_input_t *x, fan_forest_output_t *y)
{
    bool ok = true;
    fan_forest_evaluate(x, y, &ok);
    return ok;
}

FAN_FOREST_FUNCTION void fan_forest_predict_unchecked(const fan_forest_input_t *x, fan_forest_output_t *y)
{
    fan_forest_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

FAN_FOREST_FUNCTION int fan_forest_first_out_of_range(const fan_forest_input_t *x)
{
    if ((x->current_ma < FAN_FOREST_MIN_INPUT_CURRENT_MA) || (x->current_ma > FAN_FOREST_MAX_INPUT_CURRENT_MA)) {
        return (int)FAN_FOREST_INPUT_CURRENT_MA;
    }
    if ((x->vibration_mg < FAN_FOREST_MIN_INPUT_VIBRATION_MG) || (x->vibration_mg > FAN_FOREST_MAX_INPUT_VIBRATION_MG)) {
        return (int)FAN_FOREST_INPUT_VIBRATION_MG;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
FAN_FOREST_FUNCTION int32_t fan_forest_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

FAN_FOREST_FUNCTION bool fan_forest_predict_int32(const int32_t x[FAN_FOREST_N_INPUTS], fan_forest_output_t *y)
{
    bool ok = true;
    fan_forest_input_t in;
    in.current_ma = (int16_t)fan_forest_hold(x[FAN_FOREST_INPUT_CURRENT_MA], 94, 353, &ok);
    in.vibration_mg = (int16_t)fan_forest_hold(x[FAN_FOREST_INPUT_VIBRATION_MG], 1, 193, &ok);
    return fan_forest_predict(&in, y) && ok;
}

/* ======== The helpers ======== */

FAN_FOREST_INLINE uint_fast16_t fan_forest_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(FAN_FOREST_AVR)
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
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(FAN_FOREST_PORTABLE)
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

FAN_FOREST_INLINE uint_fast16_t fan_forest_kept_uint_fast16(uint_fast16_t key, const bool *ok)
{
    (void)ok;
#if defined(__GNUC__) && !defined(__CC_ARM) && !defined(FAN_FOREST_PORTABLE)
    if (ok == NULL) {
        __asm__("" : "+r"(key));
    }
#endif
    return key;
}

FAN_FOREST_INLINE uint_fast8_t fan_forest_u8_of_u8(unsigned v)
{
#if defined(FAN_FOREST_AVR)
    uint_fast8_t result;
    __asm__(
        "mov %A[result], %A[v]\n\t" /* whole bytes just move */
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return (uint_fast8_t)v;
#endif
}

#endif /* FAN_FOREST_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "fan_forest",
 *  "fingerprint": "e37abdf109b0f316",
 *  "tolerances": [0.0010000000000000024],
 *  "functions": {"predict": [0.000268], "predict_unchecked": [0.000268], "predict_int32": [0.000268], "first_out_of_range": []},
 *  "classes": ["blocked", "normal", "unbalanced"],
 *  "inputs": [
 *   {"name": "current_ma", "word": "current_ma", "index": "FAN_FOREST_INPUT_CURRENT_MA", "low": "94", "high": "353", "member": "current_ma", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "vibration_mg", "word": "vibration_mg", "index": "FAN_FOREST_INPUT_VIBRATION_MG", "low": "1", "high": "193", "member": "vibration_mg", "type": ["int16_t", 16, true], "step": "1"}],
 *  "outputs": [
 *   {"name": "state", "word": "state", "index": "FAN_FOREST_OUTPUT_STATE", "low": "0", "high": "2", "member": "state", "type": ["int16_t", 16, true], "step": "1"}]}
 * 57e43895c52e8f7cad9678311f1b3850127a496c5f3e7a60ab0e96ca42785e02 */
