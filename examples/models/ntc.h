/*
 * ntc: gives celsius from adc, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   int32_t x[NTC_N_INPUTS];
 *   x[NTC_INPUT_ADC] = 441;
 *   ntc_output_t y;
 *   bool in_range = ntc_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t celsius_x100_out = y.celsius_x100; // in steps of 0.01
 *
 * Model (linear, from 91 rows)
 *   celsius = 24.9811270916 - 22.4914838637*log(adc/(1023-adc))
 *       + 1.72826121501*log(adc/(1023-adc))^2 - 0.134612616248*log(adc/(1023-adc))^3
 *
 * Errors of celsius
 *   Against the data:  RMSE 0.06625, cross-validated; guessing: RMSE 26.56
 *                      RMSE 0.06272, worst 0.2204, on the model's own 91 rows
 *   From rounding:     at most 0.011, proven for every input in range (tolerance 0.0113)
 *
 * Ranges
 *   input  from   to  step
 *   adc      90  928     1
 *
 * Made by mcugen 0.3.0 from model 0c00f9ec1605cd65. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "ntc", "output": ["celsius=0.01"]}
 */
#ifndef NTC_MCUGEN_H
#define NTC_MCUGEN_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define NTC_FUNCTION static
#else
#define NTC_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define NTC_FINGERPRINT "0c00f9ec1605cd65" /* the model's, the same in each of its headers */
#define NTC_CHECKSUM 0x8B579269UL /* this header's own, which a testbench prints */
#define NTC_N_INPUTS 1
#define NTC_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum ntc_input_index {
    NTC_INPUT_ADC
};
enum ntc_output_index {
    NTC_OUTPUT_CELSIUS
};

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t adc; /* adc: 90 to 928 */
} ntc_input_t;

typedef struct {
    int16_t celsius_x100; /* celsius: -1900 to 8885, in steps of 0.01 */
} ntc_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define NTC_MIN_INPUT_ADC 90
#define NTC_MAX_INPUT_ADC 928
#define NTC_STEP_INPUT_ADC 1.0f
#define NTC_MIN_OUTPUT_CELSIUS (-1900)
#define NTC_MAX_OUTPUT_CELSIUS 8885
#define NTC_STEP_OUTPUT_CELSIUS 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
NTC_FUNCTION bool ntc_predict(const ntc_input_t *x, ntc_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
NTC_FUNCTION void ntc_predict_unchecked(const ntc_input_t *x, ntc_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
NTC_FUNCTION bool ntc_predict_int32(const int32_t x[NTC_N_INPUTS], ntc_output_t *y);

/* As predict, in real units. For any real reading, the bound is 6.93e-05.
 * It works in float throughout, since whole steps would cost the tolerance: predict is far quicker.
 * An input that is not finite gives NaN and false. */
NTC_FUNCTION bool ntc_predict_float(const float x[NTC_N_INPUTS], float y[NTC_N_OUTPUTS]);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
NTC_FUNCTION int ntc_first_out_of_range(const ntc_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define NTC_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(NTC_PORTABLE)
#define NTC_AVR
#endif

/* On AVR, a table stays out of RAM only if it is placed in flash and read as flash.
 * That is done for us where flash is in the data space, and by XC8, whose const pointers have 24 bits. */
#if defined(__AVR_HAVE_LPMX__) && defined(__GNUC__) && !defined(__clang__) \
    && !defined(__AVR_PM_BASE_ADDRESS__) && !defined(__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__)
#define NTC_LPM
#ifdef __AVR_HAVE_ELPM__
/* lpm reaches 64 KB, and the linker puts .progmem.gcc* below the firmware's own PROGMEM data. Should such
 * tables pass 64 KB among themselves, a function whose tables are not near refuses to answer. */
#define NTC_FLASH(table) __attribute__((__section__(".progmem.gcc_" #table)))
#define NTC_NEAR(table) \
    __extension__({ uint8_t bank; __asm__("ldi %0, hh8(%1 + %2)" : "=d"(bank) : "i"(table), "n"(sizeof(table) - 1u)); bank == 0u; })
#else
#define NTC_FLASH(table) __attribute__((__progmem__))
#endif
#else
#define NTC_FLASH(table)
#endif

#ifdef __GNUC__
#define NTC_INLINE static inline __attribute__((__always_inline__))
#else
#define NTC_INLINE NTC_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
NTC_INLINE uint_fast16_t ntc_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* The value of a sum, times 2^-5, rounded down. */
NTC_INLINE uint_fast8_t ntc_u8_of_u16_shr5(unsigned v);
/* The entry of a table in flash at a pointer, which moves on. */
NTC_INLINE uint8_t ntc_next_uint8(const uint8_t **entry);
/* sum + a * b */
NTC_INLINE unsigned ntc_add16_u8_u8(unsigned sum, uint_fast8_t a, uint_fast8_t b);
/* The value of a sum, times 2^3. */
NTC_INLINE uint_fast8_t ntc_u8_of_u8_shl3(unsigned v);
/* The entry of a table in flash at a pointer, which moves on. */
NTC_INLINE int16_t ntc_next_int16(const int16_t **entry);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
NTC_INLINE int32_t ntc_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
NTC_INLINE int32_t ntc_floor_int32(int32_t v, unsigned bits);
/* sum + a * b / 2^8, rounded down */
NTC_INLINE unsigned ntc_add16_s16_u8_shr8(unsigned sum, int_fast16_t a, uint_fast8_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
NTC_INLINE int ntc_to_int(unsigned v);
/* The natural logarithm. The C library's is slower, and takes RAM for errno. */
NTC_FUNCTION float ntc_log(float x);

/* The first segment of each zone of 32 readings. */
static const uint8_t ntc_curve1_zones[28] NTC_FLASH(ntc_curve1_zones) = {
    0u, 16u, 32u, 40u, 48u, 56u, 64u, 68u, 72u, 76u, 80u, 84u, 86u, 88u, 90u, 92u, 93u, 95u, 97u,
    99u, 103u, 107u, 111u, 115u, 123u, 131u, 139u, 155u
};

/* The curve at each segment's ends. */
static const int16_t ntc_curve1_values[144] NTC_FLASH(ntc_curve1_values) = {
    8876, 8797, 8720, 8644, 8571, 8499, 8428, 8359, 8291, 8225, 8160, 8096, 8034, 7972, 7912, 7852,
    7794, 7737, 7681, 7625, 7571, 7517, 7465, 7413, 7361, 7311, 7261, 7212, 7164, 7117, 7070, 7023,
    6978, 6888, 6801, 6716, 6632, 6551, 6472, 6394, 6318, 6244, 6171, 6099, 6029, 5961, 5893, 5827,
    5762, 5698, 5635, 5573, 5512, 5452, 5393, 5334, 5277, 5220, 5165, 5110, 5055, 5002, 4949, 4897,
    4845, 4743, 4644, 4547, 4452, 4359, 4268, 4178, 4090, 4004, 3918, 3834, 3752, 3670, 3590, 3510,
    3432, 3354, 3278, 3202, 3127, 2978, 2833, 2689, 2547, 2406, 2267, 2129, 1991, 1716, 1578, 1440,
    1301, 1160, 1018, 874, 802, 728, 654, 579, 504, 427, 349, 271, 191, 110, 27, -56, -142, -229,
    -318, -410, -456, -503, -551, -599, -648, -698, -749, -800, -852, -905, -959, -1014, -1070,
    -1127, -1185, -1245, -1305, -1368, -1431, -1496, -1563, -1632, -1703, -1776, -1813, -1851,
    -1889, -1889
};

/* A curve, as straight lines on 143 segments. */
NTC_FUNCTION int_fast16_t ntc_curve1(uint_fast16_t n)
{
    const uint_fast8_t zone = ntc_u8_of_u16_shr5((unsigned)n);
    const uint8_t *starts = &ntc_curve1_zones[zone];
    const uint_fast8_t first = (uint_fast8_t)ntc_next_uint8(&starts);
    const uint_fast8_t following = (uint_fast8_t)ntc_next_uint8(&starts);
    const uint_fast8_t count = (uint_fast8_t)((unsigned)following - (unsigned)first); /* of equal segments in the zone */
    const uint_fast8_t in_zone = (uint_fast8_t)(((unsigned)n) & 31u);
    unsigned stretched = 0u;
    stretched = ntc_add16_u8_u8(stretched, in_zone, count);
    const uint_fast8_t segment = (uint_fast8_t)((unsigned)first + (unsigned)ntc_u8_of_u16_shr5(stretched));
    const uint_fast8_t within = (uint_fast8_t)(stretched & 31u);
    const uint_fast8_t t = (uint_fast8_t)(ntc_u8_of_u8_shl3((unsigned)within) & 255u); /* in the segment, times 2^8 */
    const int16_t *entry = &ntc_curve1_values[segment];
    const int_fast16_t start = (int_fast16_t)ntc_next_int16(&entry);
    const int_fast16_t end = (int_fast16_t)ntc_next_int16(&entry);
    const int_fast16_t h1 = (int_fast16_t)((int)end - (int)start);
    unsigned sum1 = (unsigned)start;
    sum1 = ntc_add16_s16_u8_shr8(sum1, h1, t);
    return (int_fast16_t)ntc_to_int(sum1);
}

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
NTC_INLINE void ntc_evaluate(const ntc_input_t *x, ntc_output_t *y, bool *ok)
{
    bool unreported = true;
    bool *const indexes_ok = (ok != NULL) ? ok : &unreported; /* what indexes a table is always checked */
    const uint_fast16_t u_adc = ntc_clamp_int16(x->adc, NTC_MIN_INPUT_ADC, NTC_MAX_INPUT_ADC, 90, indexes_ok);
    const int_fast16_t curve1 = ntc_curve1(u_adc);
    y->celsius_x100 = (int16_t)curve1;
}

NTC_FUNCTION bool ntc_predict(const ntc_input_t *x, ntc_output_t *y)
{
#ifdef NTC_NEAR
    if (!(NTC_NEAR(ntc_curve1_zones)
          && NTC_NEAR(ntc_curve1_values))) {
        (void)memset(y, 0, sizeof(*y));
        return false;
    }
#endif
    bool ok = true;
    ntc_evaluate(x, y, &ok);
    return ok;
}

NTC_FUNCTION void ntc_predict_unchecked(const ntc_input_t *x, ntc_output_t *y)
{
#ifdef NTC_NEAR
    if (!(NTC_NEAR(ntc_curve1_zones)
          && NTC_NEAR(ntc_curve1_values))) {
        (void)memset(y, 0, sizeof(*y));
        return;
    }
#endif
    ntc_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

NTC_FUNCTION int ntc_first_out_of_range(const ntc_input_t *x)
{
    if ((x->adc < NTC_MIN_INPUT_ADC) || (x->adc > NTC_MAX_INPUT_ADC)) {
        return (int)NTC_INPUT_ADC;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
NTC_FUNCTION int32_t ntc_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

NTC_FUNCTION bool ntc_predict_int32(const int32_t x[NTC_N_INPUTS], ntc_output_t *y)
{
    bool ok = true;
    ntc_input_t in;
    in.adc = (int16_t)ntc_hold(x[NTC_INPUT_ADC], 90, 928, &ok);
    return ntc_predict(&in, y) && ok;
}

#ifdef __GNUC__
#define NTC_NO_NUMBER __builtin_nanf("")
#else
#define NTC_NO_NUMBER ntc_no_number()
NTC_FUNCTION float ntc_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
NTC_FUNCTION int32_t ntc_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

NTC_FUNCTION bool ntc_within(const float *x, float low, float high)
{
    const int32_t rank = ntc_rank(x);
    const int32_t least = ntc_rank(&low);
    const int32_t most = ntc_rank(&high);
    return (rank >= least) && (rank <= most);
}

NTC_INLINE bool ntc_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return (~bits & 0x7F800000u) != 0u; /* the exponent is not all ones */
}

/* A reading, held within its range. Clears *ok if it was outside, and *all_finite if it is NaN or infinite. */
NTC_FUNCTION float ntc_hold_float(const float *x, float low, float high, bool *ok, bool *all_finite)
{
    if (ntc_within(x, low, high)) {
        return *x;
    }
    *ok = false;
    *all_finite = ntc_finite(x) && *all_finite;
    const int32_t rank = ntc_rank(x);
    return rank < ntc_rank(&low) ? low : high;
}

/* The model in float, for readings in range. */
NTC_FUNCTION void ntc_in_float(const float x[NTC_N_INPUTS], float y[NTC_N_OUTPUTS])
{
    const float h1 = 1023.0f - x[NTC_INPUT_ADC];
    const float h2 = 1.0f / h1;
    const float h3 = x[NTC_INPUT_ADC] * h2;
    const float h4 = ntc_log(h3);
    const float h5 = 1.7282612f - 0.13461262f * h4;
    const float h6 = -22.491484f + h4 * h5;
    const float y1 = 24.981127f + h4 * h6;
    y[NTC_OUTPUT_CELSIUS] = y1;
}

NTC_FUNCTION bool ntc_predict_float(const float x[NTC_N_INPUTS], float y[NTC_N_OUTPUTS])
{
    bool ok = true;
    bool all_finite = true;
    float held[NTC_N_INPUTS];
    held[NTC_INPUT_ADC] = ntc_hold_float(&x[NTC_INPUT_ADC], 90.0f, 928.0f, &ok, &all_finite);
    ntc_in_float(held, y);
    if (!all_finite) {
        for (int k = 0; k < NTC_N_OUTPUTS; k++) {
            y[k] = NTC_NO_NUMBER;
        }
    }
    return ok;
}

/* ======== The helpers ======== */

NTC_INLINE uint_fast16_t ntc_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(NTC_AVR)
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
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(NTC_PORTABLE)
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
        : [held] "+l"(held), [spare] "=l"(spare), [ok] "+l"(*ok)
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

NTC_INLINE uint_fast8_t ntc_u8_of_u16_shr5(unsigned v)
{
#if defined(NTC_AVR)
    uint_fast8_t result;
    __asm__(
        "mov r0, %A[v]\n\t"         /* whole bytes just move */
        "mov %A[result], %B[v]\n\t"
        "lsl r0\n\t"                /* one bit left */
        "rol %A[result]\n\t"
        "lsl r0\n\t"                /* one bit left */
        "rol %A[result]\n\t"
        "lsl r0\n\t"                /* one bit left */
        "rol %A[result]\n\t"
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return (uint_fast8_t)(v >> 5);
#endif
}

NTC_INLINE uint8_t ntc_next_uint8(const uint8_t **entry)
{
#ifdef NTC_LPM
    uint8_t value;
    __asm__(
        "lpm %A[value], Z+\n\t" /* from flash, a byte at a time */
        : [value] "=&r"(value), "+z"(*entry));
    return value;
#else
    const uint8_t value = **entry;
    (*entry)++;
    return value;
#endif
}

NTC_INLINE unsigned ntc_add16_u8_u8(unsigned sum, uint_fast8_t a, uint_fast8_t b)
{
#if defined(NTC_AVR) && defined(__AVR_HAVE_MUL__)
    __asm__(
        "mul %A[a], %A[b]\n\t" /* byte 0 of a times byte 0 of b */
        "add %A[sum], r0\n\t"
        "adc %B[sum], r1\n\t"
        "clr r1\n\t"           /* the compiler counts on r1 being zero */
        : [sum] "+&r"(sum) : [a] "r"(a), [b] "r"(b));
    return sum;
#else
    return sum + ((unsigned)a * (unsigned)b);
#endif
}

NTC_INLINE uint_fast8_t ntc_u8_of_u8_shl3(unsigned v)
{
#if defined(NTC_AVR)
    __asm__(
        "lsl %A[v]\n\t" /* one bit left */
        "lsl %A[v]\n\t" /* one bit left */
        "lsl %A[v]\n\t" /* one bit left */
        : [v] "+r"(v));
    return (uint_fast8_t)v;
#else
    return (uint_fast8_t)(v << 3);
#endif
}

NTC_INLINE int16_t ntc_next_int16(const int16_t **entry)
{
#ifdef NTC_LPM
    int16_t value;
    __asm__(
        "lpm %A[value], Z+\n\t" /* from flash, a byte at a time */
        "lpm %B[value], Z+\n\t"
        : [value] "=&r"(value), "+z"(*entry));
    return value;
#else
    const int16_t value = **entry;
    (*entry)++;
    return value;
#endif
}

NTC_INLINE int32_t ntc_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

NTC_INLINE int32_t ntc_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

NTC_INLINE unsigned ntc_add16_s16_u8_shr8(unsigned sum, int_fast16_t a, uint_fast8_t b)
{
#if defined(NTC_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t sign;
    __asm__(
        "mulsu %B[a], %A[b]\n\t" /* byte 1 of a times byte 0 of b */
        "add %A[sum], r0\n\t"
        "adc %B[sum], r1\n\t"
        "mul %A[a], %A[b]\n\t"   /* byte 0 of a times byte 0 of b */
        "add %A[sum], r1\n\t"
        "clr r1\n\t"
        "adc %B[sum], r1\n\t"
        : [sum] "+&r"(sum), [sign] "=&r"(sign) : [a] "a"(a), [b] "a"(b));
    return sum;
#else
    return sum + ((unsigned)ntc_floor_int32(ntc_to_int32((uint32_t)a * (uint32_t)b), 8));
#endif
}

NTC_INLINE int ntc_to_int(unsigned v)
{
    return v > (unsigned)-1 / 2u ? -(int)~v - 1 : (int)v;
}

NTC_FUNCTION float ntc_log(float x)
{
    uint32_t bits;
    int32_t exponent = -127;
    float m;
    (void)memcpy(&bits, &x, sizeof(bits));
    if ((bits < 0x00800000u) || (bits >= 0x7F800000u)) { /* x is not a positive, normal number */
        if ((bits == 0u) || (bits >= 0x00800000u)) {
            /* Zero gives minus infinity, infinity gives itself, and the rest give NaN. */
            bits = ((bits << 1) == 0u) ? 0xFF800000u : (bits == 0x7F800000u) ? bits : 0x7FC00000u;
            (void)memcpy(&m, &bits, sizeof(m));
            return m;
        }
        m = (float)bits; /* a subnormal x, times 2^149 */
        (void)memcpy(&bits, &m, sizeof(bits));
        exponent -= 149;
    }
    /* x = m * 2^exponent, with m from sqrt(1/2), whose bits are 0x3F3504F3, up to sqrt(2). */
    bits += 0x3F800000u - 0x3F3504F3u;
    const uint32_t biased = bits >> 23;
    exponent += (int32_t)biased;
    bits = (bits & 0x007FFFFFu) + 0x3F3504F3u;
    (void)memcpy(&m, &bits, sizeof(m));
    /* log(m) = 2 * (z + z^3 / 3 + z^5 / 5 + z^7 / 7 + ...) */
    const float z = (m - 1.0f) / (m + 1.0f);
    const float zz = z * z;
    const float series = 2.0f + (zz * (0.6666667f + (zz * (0.4f + (zz * 0.2857143f)))));
    return ((float)exponent * 0.6931472f) + (z * series);
}

#ifdef __GNUC__
#define NTC_OPTIONAL static __attribute__((__unused__))
#else
#define NTC_OPTIONAL static
#endif

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * Each feature is scaled to (feature - mean) / std. theta holds an intercept, then a weight for
 * each of: log(adc/(1023-adc)), log(adc/(1023-adc))^2, log(adc/(1023-adc))^3
 * An optimizing build drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
NTC_OPTIONAL const float ntc_theta[4] = {
    32.74969f, -26.328293f, 2.3004837f, -0.1845424f
};
NTC_OPTIONAL const float ntc_mean[1] = {
    -0.33647287f
};
NTC_OPTIONAL const float ntc_std[1] = {
    1.1108876f
};

#endif /* NTC_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "ntc",
 *  "fingerprint": "0c00f9ec1605cd65",
 *  "tolerances": [0.011272007045019683],
 *  "functions": {"predict": [0.011], "predict_unchecked": [0.011], "predict_int32": [0.011], "predict_float": [6.93e-05], "first_out_of_range": []},
 *  "constants": ["theta"],
 *  "inputs": [
 *   {"name": "adc", "word": "adc", "index": "NTC_INPUT_ADC", "low": "90", "high": "928", "member": "adc", "type": ["int16_t", 16, true], "step": "1"}],
 *  "outputs": [
 *   {"name": "celsius", "word": "celsius", "index": "NTC_OUTPUT_CELSIUS", "low": "-19", "high": "1777/20", "member": "celsius_x100", "type": ["int16_t", 16, true], "step": "1/100"}]}
 * f99754c4061161ff1fdde40d13e596425d85ca11c4113380df0a1f03d1fed1a0 */
