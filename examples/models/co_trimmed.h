/*
 * co_trimmed: gives co_ppm from s1, t, rh, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   co_trimmed_cal_t cal; // once, at start
 *   co_trimmed_cal_nominal(&cal); // then co_trimmed_trim_load, or co_trimmed_trim_zero and co_trimmed_trim_span
 *
 *   int32_t x[CO_TRIMMED_N_INPUTS];
 *   x[CO_TRIMMED_INPUT_S1] = 1972;
 *   x[CO_TRIMMED_INPUT_T] = 192; // 19.2, in steps of 0.1
 *   x[CO_TRIMMED_INPUT_RH] = 554; // 55.4, in steps of 0.1
 *   co_trimmed_output_t y;
 *   bool in_range = co_trimmed_predict_int32(&cal, x, &y); // false if a reading had to be clamped, or the cal is not ready
 *   int16_t co_ppm_x100_out = y.co_ppm_x100; // in steps of 0.01
 *
 * Model (linear, from 240 rows)
 *   co_ppm = -11.2822 + 0.01611932*s1 - 0.1451067*t - 0.03996036*rh
 *
 * Errors of co_ppm
 *   Against the data:  RMSE 0.1965, cross-validated; guessing: RMSE 8.373
 *                      RMSE 0.1931, worst 0.7459, on the model's own 240 rows
 *   From rounding:     at most 0.016, proven for every input in range (tolerance 0.0193)
 *                      and for every trim that the header accepts
 *
 * A trim can move the zero of co_ppm by 14.65, and its gain by 20%.
 *
 * Tuned for atmega328p.
 *
 * Ranges
 *   input  from     to  step
 *   s1      538   3412     1
 *   t      -2.3   42.2   0.1
 *   rh     -4.6  113.4   0.1
 *
 * Made by mcugen 0.3.0 from model f5bfa5dd5a8dbc2e. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"mcu": ["atmega328p"], "fixed": true, "name": "co_trimmed", "integer_only": true, "trim": true}
 */
#ifndef CO_TRIMMED_MCUGEN_H
#define CO_TRIMMED_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define CO_TRIMMED_FUNCTION static
#else
#define CO_TRIMMED_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define CO_TRIMMED_FINGERPRINT "f5bfa5dd5a8dbc2e" /* the model's, the same in each of its headers */
#define CO_TRIMMED_CHECKSUM 0x8642D907UL /* this header's own, which a testbench prints */
#define CO_TRIMMED_N_INPUTS 3
#define CO_TRIMMED_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum co_trimmed_input_index {
    CO_TRIMMED_INPUT_S1,
    CO_TRIMMED_INPUT_T,
    CO_TRIMMED_INPUT_RH
};
enum co_trimmed_output_index {
    CO_TRIMMED_OUTPUT_CO_PPM
};

#define CO_TRIMMED_TRIM_BYTES 32u /* a record from co_trimmed_trim_store */
#define CO_TRIMMED_TRIM_LAYOUT 0x16B96D33UL
#define CO_TRIMMED_CAL_COUNTS 3u
#define CO_TRIMMED_CAL_READY 0xA5u

typedef enum {
    CO_TRIMMED_CAL_OK,
    CO_TRIMMED_CAL_BLANK,        /* all 0xFF or all 0x00: never written */
    CO_TRIMMED_CAL_DAMAGED,      /* cut short, or its CRC is wrong */
    CO_TRIMMED_CAL_OTHER_LAYOUT, /* for another model */
    CO_TRIMMED_CAL_OUT_OF_LIMITS /* whole, but beyond what the bound was proven for */
} co_trimmed_cal_status_t;

/* One unit's calibration, in RAM. Only the functions below may write to it. */
typedef struct {
    uint8_t ready; /* CO_TRIMMED_CAL_READY, once predict may use it */
    /* predict's coefficients, with the trim merged in */
    uint_fast16_t k0; /* the weight of s1, in units of 9.76563e-06 */
    uint_fast16_t k1; /* the weight of t, in units of -9.76563e-05 */
    uint_fast16_t k2; /* the weight of rh, in units of -9.76563e-05 */
    int32_t k3; /* the intercept, in units of 9.76563e-06 */
    int32_t count[CO_TRIMMED_CAL_COUNTS]; /* each output's zero, pivot and gain */
    bool zeroed; /* whether trim_zero has run since the last load, and on what reading */
    int16_t zero_at_s1;
    int16_t zero_at_t_x10;
    int16_t zero_at_rh_x10;
} co_trimmed_cal_t;

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t s1;     /* s1: 538 to 3412 */
    int16_t t_x10;  /* t: -23 to 422, in steps of 0.1 */
    int16_t rh_x10; /* rh: -46 to 1134, in steps of 0.1 */
} co_trimmed_input_t;

typedef struct {
    int16_t co_ppm_x100; /* co_ppm: -3953 to 7056, in steps of 0.01 */
} co_trimmed_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define CO_TRIMMED_MIN_INPUT_S1 538
#define CO_TRIMMED_MAX_INPUT_S1 3412
#define CO_TRIMMED_STEP_INPUT_S1 1.0f
#define CO_TRIMMED_MIN_INPUT_T (-23)
#define CO_TRIMMED_MAX_INPUT_T 422
#define CO_TRIMMED_STEP_INPUT_T 0.1f
#define CO_TRIMMED_MIN_INPUT_RH (-46)
#define CO_TRIMMED_MAX_INPUT_RH 1134
#define CO_TRIMMED_STEP_INPUT_RH 0.1f
#define CO_TRIMMED_MIN_OUTPUT_CO_PPM (-3953)
#define CO_TRIMMED_MAX_OUTPUT_CO_PPM 7056
#define CO_TRIMMED_STEP_OUTPUT_CO_PPM 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end.
 * Returns false and zeros until a cal is ready. */
CO_TRIMMED_FUNCTION bool co_trimmed_predict(const co_trimmed_cal_t *cal, const co_trimmed_input_t *x, co_trimmed_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
CO_TRIMMED_FUNCTION void co_trimmed_predict_unchecked(const co_trimmed_cal_t *cal, const co_trimmed_input_t *x, co_trimmed_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
CO_TRIMMED_FUNCTION bool co_trimmed_predict_int32(const co_trimmed_cal_t *cal, const int32_t x[CO_TRIMMED_N_INPUTS], co_trimmed_output_t *y);

/* The model's own coefficients, with no trim. */
CO_TRIMMED_FUNCTION void co_trimmed_cal_nominal(co_trimmed_cal_t *cal);

/* Make the reading x come out as `known`: zero by shifting the answers, span by scaling them about the zero.
 * False, and no change, if x is out of range, if a span point is within 1% of the target's span from the zero,
 * or past these limits:
 *   the zero of co_ppm by 14.65, and its gain by 20%
 */
CO_TRIMMED_FUNCTION bool co_trimmed_trim_zero(co_trimmed_cal_t *cal, const co_trimmed_input_t *x, const co_trimmed_output_t *known);
CO_TRIMMED_FUNCTION bool co_trimmed_trim_span(co_trimmed_cal_t *cal, const co_trimmed_input_t *x, const co_trimmed_output_t *known);

/* The trim as a record of its own, and back onto a cal that is ready. A load that fails changes nothing. */
CO_TRIMMED_FUNCTION void co_trimmed_trim_store(const co_trimmed_cal_t *cal, uint8_t record[CO_TRIMMED_TRIM_BYTES]);
CO_TRIMMED_FUNCTION co_trimmed_cal_status_t co_trimmed_trim_load(co_trimmed_cal_t *cal, const uint8_t *record, size_t size);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
CO_TRIMMED_FUNCTION int co_trimmed_first_out_of_range(const co_trimmed_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define CO_TRIMMED_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(CO_TRIMMED_PORTABLE)
#define CO_TRIMMED_AVR
#endif

#ifdef CO_TRIMMED_AVR
typedef __uint24 co_trimmed_uint24_t;
#else
typedef uint32_t co_trimmed_uint24_t;
#endif

/* On AVR, a table stays out of RAM only if it is placed in flash and read as flash.
 * That is done for us where flash is in the data space, and by XC8, whose const pointers have 24 bits. */
#if defined(__AVR_HAVE_LPMX__) && defined(__GNUC__) && !defined(__clang__) \
    && !defined(__AVR_PM_BASE_ADDRESS__) && !defined(__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__)
#define CO_TRIMMED_LPM
#ifdef __AVR_HAVE_ELPM__
/* lpm reaches 64 KB, and the linker puts .progmem.gcc* below the firmware's own PROGMEM data. Should such
 * tables pass 64 KB among themselves, a function whose tables are not near refuses to answer. */
#define CO_TRIMMED_FLASH(table) __attribute__((__section__(".progmem.gcc_" #table)))
#define CO_TRIMMED_NEAR(table) \
    __extension__({ uint8_t bank; __asm__("ldi %0, hh8(%1 + %2)" : "=d"(bank) : "i"(table), "n"(sizeof(table) - 1u)); bank == 0u; })
#else
#define CO_TRIMMED_FLASH(table) __attribute__((__progmem__))
#endif
#else
#define CO_TRIMMED_FLASH(table)
#endif

#ifdef __GNUC__
#define CO_TRIMMED_INLINE static inline __attribute__((__always_inline__))
#else
#define CO_TRIMMED_INLINE CO_TRIMMED_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
CO_TRIMMED_INLINE uint_fast16_t co_trimmed_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_TRIMMED_INLINE int co_trimmed_to_int(unsigned v);
/* sum + a * b */
CO_TRIMMED_INLINE co_trimmed_uint24_t co_trimmed_add24_s16_u16(co_trimmed_uint24_t sum, int_fast16_t a, uint_fast16_t b);
/* sum - a * b */
CO_TRIMMED_INLINE co_trimmed_uint24_t co_trimmed_sub24_s16_u16(co_trimmed_uint24_t sum, int_fast16_t a, uint_fast16_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
CO_TRIMMED_INLINE int32_t co_trimmed_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
CO_TRIMMED_INLINE int32_t co_trimmed_floor_int32(int32_t v, unsigned bits);
/* The value of a sum, times 2^-10, rounded down. */
CO_TRIMMED_INLINE int_fast16_t co_trimmed_s16_of_s24_sum_shr10(co_trimmed_uint24_t v);
/* The entry of a table in flash at a pointer, which moves on. */
CO_TRIMMED_INLINE uint8_t co_trimmed_next_uint8(const uint8_t **entry);
/* The entry of a table in flash at a pointer, which moves on. */
CO_TRIMMED_INLINE int32_t co_trimmed_next_int32(const int32_t **entry);
/* An entry of a table in flash. */
CO_TRIMMED_INLINE int32_t co_trimmed_read_int32(const int32_t *entry);

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
CO_TRIMMED_INLINE void co_trimmed_evaluate(const co_trimmed_cal_t *cal, const co_trimmed_input_t *x, co_trimmed_output_t *y, bool *ok)
{
    co_trimmed_uint24_t sum1 = (co_trimmed_uint24_t)cal->k3; /* 24 bits, in units of 9.76563e-06 */
    const int_fast16_t u_s1 = (int_fast16_t)co_trimmed_to_int((unsigned)co_trimmed_clamp_int16(x->s1, CO_TRIMMED_MIN_INPUT_S1, CO_TRIMMED_MAX_INPUT_S1, 1975, ok) - 1437u);
    sum1 = co_trimmed_add24_s16_u16(sum1, u_s1, cal->k0);
    const int_fast16_t u_t = (int_fast16_t)co_trimmed_to_int((unsigned)co_trimmed_clamp_int16(x->t_x10, CO_TRIMMED_MIN_INPUT_T, CO_TRIMMED_MAX_INPUT_T, 199, ok) - 222u);
    sum1 = co_trimmed_sub24_s16_u16(sum1, u_t, cal->k1);
    const int_fast16_t u_rh = (int_fast16_t)co_trimmed_to_int((unsigned)co_trimmed_clamp_int16(x->rh_x10, CO_TRIMMED_MIN_INPUT_RH, CO_TRIMMED_MAX_INPUT_RH, 544, ok) - 590u);
    sum1 = co_trimmed_sub24_s16_u16(sum1, u_rh, cal->k2);
    const int_fast16_t h1 = co_trimmed_s16_of_s24_sum_shr10(sum1);
    y->co_ppm_x100 = (int16_t)h1;
}

CO_TRIMMED_FUNCTION bool co_trimmed_predict(const co_trimmed_cal_t *cal, const co_trimmed_input_t *x, co_trimmed_output_t *y)
{
    if (cal->ready != CO_TRIMMED_CAL_READY) {
        y->co_ppm_x100 = 0;
        return false;
    }
    bool ok = true;
    co_trimmed_evaluate(cal, x, y, &ok);
    return ok;
}

CO_TRIMMED_FUNCTION void co_trimmed_predict_unchecked(const co_trimmed_cal_t *cal, const co_trimmed_input_t *x, co_trimmed_output_t *y)
{
    if (cal->ready != CO_TRIMMED_CAL_READY) {
        y->co_ppm_x100 = 0;
        return;
    }
    co_trimmed_evaluate(cal, x, y, NULL);
}

/* ======== The other functions of the interface ======== */

CO_TRIMMED_FUNCTION int co_trimmed_first_out_of_range(const co_trimmed_input_t *x)
{
    if ((x->s1 < CO_TRIMMED_MIN_INPUT_S1) || (x->s1 > CO_TRIMMED_MAX_INPUT_S1)) {
        return (int)CO_TRIMMED_INPUT_S1;
    }
    if ((x->t_x10 < CO_TRIMMED_MIN_INPUT_T) || (x->t_x10 > CO_TRIMMED_MAX_INPUT_T)) {
        return (int)CO_TRIMMED_INPUT_T;
    }
    if ((x->rh_x10 < CO_TRIMMED_MIN_INPUT_RH) || (x->rh_x10 > CO_TRIMMED_MAX_INPUT_RH)) {
        return (int)CO_TRIMMED_INPUT_RH;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
CO_TRIMMED_FUNCTION int32_t co_trimmed_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

CO_TRIMMED_FUNCTION bool co_trimmed_predict_int32(const co_trimmed_cal_t *cal, const int32_t x[CO_TRIMMED_N_INPUTS], co_trimmed_output_t *y)
{
    bool ok = true;
    co_trimmed_input_t in;
    in.s1 = (int16_t)co_trimmed_hold(x[CO_TRIMMED_INPUT_S1], 538, 3412, &ok);
    in.t_x10 = (int16_t)co_trimmed_hold(x[CO_TRIMMED_INPUT_T], -23, 422, &ok);
    in.rh_x10 = (int16_t)co_trimmed_hold(x[CO_TRIMMED_INPUT_RH], -46, 1134, &ok);
    return co_trimmed_predict(cal, &in, y) && ok;
}

/* ======== Loading a cal ======== */

/* For each count: its least, its most and its nominal value. */
static const int32_t co_trimmed_limits[9] CO_TRIMMED_FLASH(co_trimmed_limits) = {
    -7680819, 7680819, 0,                /* count[0], co_ppm: zero: -14.65 to 14.65 */
    -15361638, 15361638, -8032092,       /* count[1], co_ppm: pivot: -13.98 to 44.62 */
    -3355444, 3355444, 0,                /* count[2], co_ppm: gain: -0.2 to 0.2 */
};

/* How each of predict's coefficients follows from the counts. */
static const uint8_t co_trimmed_precompute_steps[26] CO_TRIMMED_FLASH(co_trimmed_precompute_steps) = {
    2u,      /* k3 is the last of 2 sums */
    1u,      /* k3, sum 1: a bias, and so many terms */
    1u, 0u,  /*   + count[1] (co_ppm: pivot) * a weight */
    25u,     /*   shifted right by so many bits */
    2u,      /* k3, sum 2: a bias, and so many terms */
    0u, 0u,  /*   + count[0] (co_ppm: zero) * a weight */
    2u, 1u,  /*   + count[2] (co_ppm: gain) * the sum before */
    32u,     /*   shifted right by so many bits */
    1u,      /* k0 is one sum */
    1u,      /* k0: a bias, and so many terms */
    2u, 0u,  /*   + count[2] (co_ppm: gain) * a weight */
    32u,     /*   shifted right by so many bits */
    1u,      /* k1 is one sum */
    1u,      /* k1: a bias, and so many terms */
    2u, 0u,  /*   + count[2] (co_ppm: gain) * a weight */
    32u,     /*   shifted right by so many bits */
    1u,      /* k2 is one sum */
    1u,      /* k2: a bias, and so many terms */
    2u, 0u,  /*   + count[2] (co_ppm: gain) * a weight */
    32u,     /*   shifted right by so many bits */
};

/* The biases and weights of those sums, in order. */
static const int32_t co_trimmed_precompute_weights[15] CO_TRIMMED_FLASH(co_trimmed_precompute_weights) = {
    35224, 1851599664,        /* k3, sum 1: the bias, high half first */
    -1677721600,              /*   the weight of count[1] (co_ppm: pivot) */
    1586892, 2147483645,      /* k3, sum 2: the bias, high half first */
    838860800,                /*   the weight of count[0] (co_ppm: zero) */
    1651, 508605275,          /* k0: the bias, high half first */
    422558,                   /*   the weight of count[2] (co_ppm: gain) */
    1486, 1686377208,         /* k1: the bias, high half first */
    380389,                   /*   the weight of count[2] (co_ppm: gain) */
    409, -1313911251,         /* k2: the bias, high half first */
    104754,                   /*   the weight of count[2] (co_ppm: gain) */
};

/* The next coefficient in those tables. A term is two steps: its count's place, or one past the last for the
 * sum before; and 0 to multiply that by the next weight, or 1 to multiply it by the sum before. */
CO_TRIMMED_FUNCTION int32_t co_trimmed_precompute_next(const int32_t count[], const uint8_t **step, const int32_t **weight)
{
    int32_t value = 0;
    for (uint_fast8_t sums = co_trimmed_next_uint8(step); sums > 0u; sums--) {
        uint64_t sum = (uint32_t)co_trimmed_next_int32(weight);
        sum = (sum << 32) | (uint32_t)co_trimmed_next_int32(weight);
        for (size_t terms = co_trimmed_next_uint8(step); terms > 0u; terms--) {
            const size_t place = co_trimmed_next_uint8(step);
            const int32_t a = place < CO_TRIMMED_CAL_COUNTS ? count[place] : value;
            const int32_t b = co_trimmed_next_uint8(step) != 0u ? value : co_trimmed_next_int32(weight);
            const int64_t product = (int64_t)a * b;
            sum += (uint64_t)product;
        }
        const uint32_t bits = (uint32_t)(sum >> co_trimmed_next_uint8(step));
        value = co_trimmed_to_int32(bits);
    }
    return value;
}

/* From the counts to predict's coefficients. The bound holds for all counts within their limits.
 * A new zero changes only the intercepts, so they come first, and without `all` it stops there. */
CO_TRIMMED_FUNCTION void co_trimmed_precompute_part(co_trimmed_cal_t *result, bool all)
{
    const uint8_t *step = co_trimmed_precompute_steps;
    const int32_t *weight = co_trimmed_precompute_weights;
    result->k3 = (int32_t)co_trimmed_precompute_next(result->count, &step, &weight);
    if (all) {
        result->k0 = (uint_fast16_t)co_trimmed_precompute_next(result->count, &step, &weight);
        result->k1 = (uint_fast16_t)co_trimmed_precompute_next(result->count, &step, &weight);
        result->k2 = (uint_fast16_t)co_trimmed_precompute_next(result->count, &step, &weight);
    }
}

CO_TRIMMED_FUNCTION void co_trimmed_precompute(co_trimmed_cal_t *result)
{
    co_trimmed_precompute_part(result, true);
    result->ready = CO_TRIMMED_CAL_READY;
}

/* `which` is 0 for a count's least value, 1 for its most and 2 for its nominal one. */
CO_TRIMMED_FUNCTION int32_t co_trimmed_limit(size_t place, size_t which)
{
    return co_trimmed_read_int32(&co_trimmed_limits[(3u * place) + which]);
}

CO_TRIMMED_FUNCTION uint32_t co_trimmed_word(const uint8_t *record, size_t at)
{
    uint32_t word = 0u;
    for (size_t k = 4u; k > 0u; k--) {
        word = (word << 8) | record[at + k - 1u];
    }
    return word;
}

CO_TRIMMED_FUNCTION void co_trimmed_put_word(uint8_t *record, size_t at, uint32_t word)
{
    for (size_t k = 0u; k < 4u; k++) {
        record[at + k] = (uint8_t)(word >> (8u * k));
    }
}

/* CRC-32, as zlib and Ethernet have it. */
CO_TRIMMED_FUNCTION uint32_t co_trimmed_crc(const uint8_t *bytes, size_t size)
{
    uint32_t crc = 0xFFFFFFFFUL;
    for (size_t k = 0u; k < size; k++) {
        crc ^= bytes[k];
        for (uint_fast8_t n = 0u; n < 8u; n++) {
            crc = (crc & 1u) != 0u ? (crc >> 1) ^ 0xEDB88320UL : crc >> 1;
        }
    }
    return ~crc;
}

/* A record is little-endian words: its layout, the layout's complement, its owner, its counts, and a CRC. */
CO_TRIMMED_FUNCTION co_trimmed_cal_status_t co_trimmed_check_record(const uint8_t *record, size_t size, uint32_t layout, size_t bytes)
{
    uint8_t any = 0u;
    uint8_t all = 0xFFu;
    for (size_t k = 0u; (k < size) && (k < bytes); k++) {
        any |= record[k];
        all &= record[k];
    }
    if ((any == 0u) || (all == 0xFFu)) {
        return CO_TRIMMED_CAL_BLANK;
    }
    const uint32_t found = size < 12u ? 0u : co_trimmed_word(record, 0u);
    if (((found & 0x80000001UL) != 1u) || (co_trimmed_word(record, 4u) != (uint32_t)~found)) {
        return CO_TRIMMED_CAL_DAMAGED;
    }
    if (found != layout) {
        return CO_TRIMMED_CAL_OTHER_LAYOUT;
    }
    if ((size < bytes) || (co_trimmed_word(record, bytes - 4u) != co_trimmed_crc(record, bytes - 4u))) {
        return CO_TRIMMED_CAL_DAMAGED;
    }
    return CO_TRIMMED_CAL_OK;
}

CO_TRIMMED_FUNCTION int32_t co_trimmed_count_in(const uint8_t *record, size_t index)
{
    const uint32_t bits = co_trimmed_word(record, 12u + (4u * index));
    return co_trimmed_to_int32(bits);
}

/* Take all of a whole record's counts, to stand from `first` on, or none of them. */
CO_TRIMMED_FUNCTION co_trimmed_cal_status_t co_trimmed_take_counts(co_trimmed_cal_t *cal, const uint8_t *record, size_t first, size_t counts)
{
    for (size_t k = 0u; k < counts; k++) {
        const int32_t count = co_trimmed_count_in(record, k);
        if ((count < co_trimmed_limit(first + k, 0u)) || (count > co_trimmed_limit(first + k, 1u))) {
            return CO_TRIMMED_CAL_OUT_OF_LIMITS;
        }
    }
    for (size_t k = 0u; k < counts; k++) {
        cal->count[first + k] = co_trimmed_count_in(record, k);
    }
    cal->zeroed = false;
    co_trimmed_precompute(cal);
    return CO_TRIMMED_CAL_OK;
}

/* Nominal counts, in a cal that is not ready. */
CO_TRIMMED_FUNCTION bool co_trimmed_cal_reset(co_trimmed_cal_t *cal)
{
    (void)memset(cal, 0, sizeof(*cal));
#ifdef CO_TRIMMED_NEAR
    if (!(CO_TRIMMED_NEAR(co_trimmed_limits)
          && CO_TRIMMED_NEAR(co_trimmed_precompute_steps)
          && CO_TRIMMED_NEAR(co_trimmed_precompute_weights))) {
        return false;
    }
#endif
    for (size_t place = 0u; place < CO_TRIMMED_CAL_COUNTS; place++) {
        cal->count[place] = co_trimmed_limit(place, 2u);
    }
    return true;
}

CO_TRIMMED_FUNCTION void co_trimmed_cal_nominal(co_trimmed_cal_t *cal)
{
    if (co_trimmed_cal_reset(cal)) {
        co_trimmed_precompute(cal);
    }
}

CO_TRIMMED_FUNCTION void co_trimmed_trim_store(const co_trimmed_cal_t *cal, uint8_t record[CO_TRIMMED_TRIM_BYTES])
{
    (void)memset(record, 0, CO_TRIMMED_TRIM_BYTES); /* blank, where the cal is not ready */
    if (cal->ready == CO_TRIMMED_CAL_READY) {
        co_trimmed_put_word(record, 0u, CO_TRIMMED_TRIM_LAYOUT);
        co_trimmed_put_word(record, 4u, CO_TRIMMED_TRIM_LAYOUT ^ 0xFFFFFFFFUL);
        co_trimmed_put_word(record, 8u, 0u);
        for (size_t k = 0u; k < 3u; k++) {
            co_trimmed_put_word(record, 12u + (4u * k), (uint32_t)cal->count[k]);
        }
        co_trimmed_put_word(record, CO_TRIMMED_TRIM_BYTES - 4u, co_trimmed_crc(record, CO_TRIMMED_TRIM_BYTES - 4u));
    }
}

CO_TRIMMED_FUNCTION co_trimmed_cal_status_t co_trimmed_trim_load(co_trimmed_cal_t *cal, const uint8_t *record, size_t size)
{
    const co_trimmed_cal_status_t status = co_trimmed_check_record(record, size, CO_TRIMMED_TRIM_LAYOUT, CO_TRIMMED_TRIM_BYTES);
    if (status != CO_TRIMMED_CAL_OK) {
        return status;
    }
    if ((cal->ready != CO_TRIMMED_CAL_READY) || (co_trimmed_word(record, 8u) != 0u)) {
        return CO_TRIMMED_CAL_OTHER_LAYOUT;
    }
    return co_trimmed_take_counts(cal, record, 0u, 3u);
}

/* ======== Trimming it ======== */

/* A trimmed answer is y + zero + gain * (y - pivot). The pivot is y where the zero was set, so the answer
 * there is zero + pivot, the anchor, whatever the gain. All are solved for in the counts of the trim. */
#define CO_TRIMMED_UNIT_GAIN 16777216LL

typedef struct {
    co_trimmed_cal_t cal; /* a copy, which replaces the caller's only if all goes well */
    int32_t anchor[CO_TRIMMED_N_OUTPUTS];
    size_t output;  /* the one being worked on */
    size_t zero;    /* its place among the counts. Its pivot and its gain follow */
    int32_t lever;  /* the least from the anchor to a span point */
    int32_t half;   /* half of its step */
    int32_t reach;  /* how far its intercept may be shifted */
    int32_t narrowest; /* and how closely that is searched */
    int32_t coarsest; /* the shifts that place an answer within its step: by halves, from this to `finest` */
    int32_t finest;
    int32_t centre; /* what they come to in the middle of a step */
} co_trimmed_trial_t;

CO_TRIMMED_FUNCTION void co_trimmed_turn_to(co_trimmed_trial_t *trial, size_t output)
{
    trial->output = output;
    trial->zero = (3u * output);
    {
        trial->lever = 153616;
        trial->half = 2621;
        trial->reach = 4207494;
        trial->narrowest = 65742;
        trial->coarsest = 504;
        trial->finest = 63;
        trial->centre = 2419;
    }
}

/* The output's value in counts. False where no trim could give it. */
CO_TRIMMED_FUNCTION bool co_trimmed_in_counts(const co_trimmed_trial_t *trial, const co_trimmed_output_t *y, int32_t *counts)
{
    bool ok = false;
    (void)trial;
    {
        const uint64_t above = (uint64_t)y->co_ppm_x100 - (uint64_t)(-3953LL);
        const uint64_t scaled = (above * 360287970189640ULL) >> 36;
        ok = above <= 11009ULL;
        *counts = ok ? (int32_t)((int64_t)scaled + (-28757197LL)) : 0;
    }
    return ok;
}

/* predict's answer in counts, while the output's intercept is shifted. That needs no precomputing.
 * Returns -1 or 1 if it is saturated, low or high, or if the bound does not cover such an intercept. Otherwise 0. */
CO_TRIMMED_FUNCTION int co_trimmed_probe_answer(co_trimmed_trial_t *trial, const co_trimmed_input_t *x, int32_t shift, int32_t *answer)
{
    co_trimmed_output_t y[1];
    int side = 0;
    (void)memset(y, 0, sizeof(y));
    *answer = 0;
    {
        const int32_t kept = trial->cal.k3;
        const int64_t shifted = (int64_t)kept + shift;
        if ((shifted < -516855LL) || (shifted > 3690639LL)) {
            return shift < 0 ? -1 : 1;
        }
        trial->cal.k3 = (int32_t)shifted;
        (void)co_trimmed_predict(&trial->cal, x, y);
        trial->cal.k3 = kept;
        if (y->co_ppm_x100 <= -3953) {
            side = -1;
        }
        if (y->co_ppm_x100 >= 7056) {
            side = 1;
        }
    }
    (void)co_trimmed_in_counts(trial, y, answer);
    return side;
}

/* The answer to x in counts, as it would be with no clamp, and to a fraction of a step. */
CO_TRIMMED_FUNCTION bool co_trimmed_measure_answer(co_trimmed_trial_t *trial, const co_trimmed_input_t *x, int64_t *measured)
{
    int32_t answer;
    int32_t shift = 0;
    int32_t low = -trial->reach;
    int32_t high = trial->reach;
    int side = co_trimmed_probe_answer(trial, x, shift, &answer);
    while (side != 0) { /* bisect for any shift that frees it */
        low = side < 0 ? shift : low;
        high = side > 0 ? shift : high;
        if ((high - low) < trial->narrowest) {
            return false;
        }
        shift = low + ((high - low) / 2);
        side = co_trimmed_probe_answer(trial, x, shift, &answer);
    }
    /* Go on as far as the answer stays the same, which is to the top of its step. */
    for (int32_t nudge = trial->coarsest; nudge >= trial->finest; nudge /= 2) {
        int32_t nudged;
        side = co_trimmed_probe_answer(trial, x, shift + nudge, &nudged);
        shift += ((side == 0) && (nudged == answer)) ? nudge : 0;
    }
    *measured = (int64_t)answer + trial->centre;
    {
        *measured -= (shift * 1374389535LL) / 268435456LL;
    }
    return true;
}

/* False, and no change, past the count's limits. */
CO_TRIMMED_FUNCTION bool co_trimmed_set_count(co_trimmed_trial_t *trial, size_t place, int64_t value)
{
    const bool ok = (value >= co_trimmed_limit(place, 0u)) && (value <= co_trimmed_limit(place, 1u));
    if (ok) {
        trial->cal.count[place] = (int32_t)value;
    }
    return ok;
}

/* Make the answer to x the anchor. The pivot becomes x's answer with no trim, and the zero the rest. */
CO_TRIMMED_FUNCTION bool co_trimmed_solve_zero(co_trimmed_trial_t *trial, const co_trimmed_input_t *x)
{
    int64_t answer;
    if (!co_trimmed_measure_answer(trial, x, &answer)) {
        return false;
    }
    const int32_t *count = &trial->cal.count[trial->zero];
    const int64_t from_anchor = (answer - count[0]) - count[1];
    const int64_t pivot = count[1] + ((from_anchor * CO_TRIMMED_UNIT_GAIN) / (CO_TRIMMED_UNIT_GAIN + count[2]));
    return co_trimmed_set_count(trial, trial->zero + 1u, pivot)
        && co_trimmed_set_count(trial, trial->zero, trial->anchor[trial->output] - pivot);
}

/* Bring some outputs to their anchors at x. Where precomputing rounds one off, a second pass mends that. */
CO_TRIMMED_FUNCTION bool co_trimmed_reach_anchors(co_trimmed_trial_t *trial, const co_trimmed_input_t *x, size_t first, size_t end)
{
    bool exact = false;
    for (uint_fast8_t pass = 0u; (pass < 2u) && !exact; pass++) {
        for (size_t output = first; output < end; output++) {
            co_trimmed_turn_to(trial, output);
            if (!co_trimmed_solve_zero(trial, x)) {
                return false;
            }
        }
        co_trimmed_precompute_part(&trial->cal, false);
        exact = true;
        for (size_t output = first; output < end; output++) {
            int32_t answer;
            co_trimmed_turn_to(trial, output);
            (void)co_trimmed_probe_answer(trial, x, 0, &answer);
            exact = exact && (answer == trial->anchor[output]);
        }
    }
    return true;
}

/* A new gain rounds predict's coefficients afresh. So the zero is set again at its reading, if that is known. */
CO_TRIMMED_FUNCTION bool co_trimmed_set_gain(co_trimmed_trial_t *trial, int64_t gain)
{
    if (!co_trimmed_set_count(trial, trial->zero + 2u, gain)) {
        return false;
    }
    co_trimmed_precompute(&trial->cal);
    if (!trial->cal.zeroed) {
        return true;
    }
    co_trimmed_input_t x[1];
    x->s1 = trial->cal.zero_at_s1;
    x->t_x10 = trial->cal.zero_at_t_x10;
    x->rh_x10 = trial->cal.zero_at_rh_x10;
    return co_trimmed_reach_anchors(trial, x, trial->output, trial->output + 1u);
}

/* Scale the answer to x about the anchor, until it is `known`. One division would do, but for the rounding of
 * predict's coefficients. So it is repeated, ends by bisection if it must, and keeps the closest pass. */
CO_TRIMMED_FUNCTION bool co_trimmed_solve_span(co_trimmed_trial_t *trial, const co_trimmed_input_t *x, int32_t known)
{
    int32_t *count = &trial->cal.count[trial->zero];
    const int32_t anchor = trial->anchor[trial->output];
    const int64_t lever = (int64_t)known - anchor;
    int64_t answer = 0;
    bool found = co_trimmed_measure_answer(trial, x, &answer);
    if ((lever > -trial->lever) && (lever < trial->lever)) {
        return false;
    }
    int32_t best[3] = {0, 0, 0};
    int64_t least = INT64_MAX;
    int64_t too_low = INT32_MIN; /* the nearest gains that were tried, on each side */
    int64_t too_high = INT32_MAX;
    for (uint_fast8_t pass = 0u; found && (answer != anchor) && (pass < 10u) && (least > (trial->half / 4)); pass++) {
        int64_t gain = (((CO_TRIMMED_UNIT_GAIN + count[2]) * lever) / (answer - anchor)) - CO_TRIMMED_UNIT_GAIN;
        if ((pass > 3u) || (gain <= too_low) || (gain >= too_high)) {
            gain = ((too_low > INT32_MIN) && (too_high < INT32_MAX)) ? (too_low + too_high) / 2 : gain;
        }
        found = (gain > too_low) && (gain < too_high) && co_trimmed_set_gain(trial, gain) && co_trimmed_measure_answer(trial, x, &answer);
        if ((answer < known) == (lever > 0)) {
            too_low = gain;
        } else {
            too_high = gain;
        }
        const int64_t miss = answer > known ? answer - known : known - answer;
        if (found && (miss < least)) {
            least = miss;
            (void)memcpy(best, count, sizeof(best));
        }
    }
    (void)memcpy(count, best, sizeof(best));
    co_trimmed_precompute(&trial->cal);
    return least != INT64_MAX;
}

/* False if the cal is not ready, or x is out of range. */
CO_TRIMMED_FUNCTION bool co_trimmed_begin_trial(co_trimmed_trial_t *trial, const co_trimmed_cal_t *cal, const co_trimmed_input_t *x)
{
    (void)memset(trial, 0, sizeof(*trial));
    (void)memcpy(&trial->cal, cal, sizeof(*cal));
    return (cal->ready == CO_TRIMMED_CAL_READY) && (co_trimmed_first_out_of_range(x) < 0);
}

CO_TRIMMED_FUNCTION bool co_trimmed_trim_zero(co_trimmed_cal_t *cal, const co_trimmed_input_t *x, const co_trimmed_output_t *known)
{
    co_trimmed_trial_t trial;
    bool ok = co_trimmed_begin_trial(&trial, cal, x);
    for (size_t output = 0u; ok && (output < (size_t)CO_TRIMMED_N_OUTPUTS); output++) {
        co_trimmed_turn_to(&trial, output);
        ok = co_trimmed_in_counts(&trial, known, &trial.anchor[output]);
    }
    ok = ok && co_trimmed_reach_anchors(&trial, x, 0u, (size_t)CO_TRIMMED_N_OUTPUTS);
    if (ok) {
        (void)memcpy(cal, &trial.cal, sizeof(*cal));
        cal->zeroed = true;
        cal->zero_at_s1 = x->s1;
        cal->zero_at_t_x10 = x->t_x10;
        cal->zero_at_rh_x10 = x->rh_x10;
    }
    return ok;
}

CO_TRIMMED_FUNCTION bool co_trimmed_trim_span(co_trimmed_cal_t *cal, const co_trimmed_input_t *x, const co_trimmed_output_t *known)
{
    co_trimmed_trial_t trial;
    bool ok = co_trimmed_begin_trial(&trial, cal, x);
    for (size_t output = 0u; ok && (output < (size_t)CO_TRIMMED_N_OUTPUTS); output++) {
        int32_t counts = 0;
        co_trimmed_turn_to(&trial, output);
        trial.anchor[output] = trial.cal.count[trial.zero] + trial.cal.count[trial.zero + 1u];
        ok = co_trimmed_in_counts(&trial, known, &counts) && co_trimmed_solve_span(&trial, x, counts);
    }
    if (ok) {
        (void)memcpy(cal, &trial.cal, sizeof(*cal));
    }
    return ok;
}

/* ======== The helpers ======== */

CO_TRIMMED_INLINE uint_fast16_t co_trimmed_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(CO_TRIMMED_AVR)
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
#else
    uint32_t u = (uint32_t)x - (uint32_t)low;
    if (u > span) {
        u = (uint32_t)span & ((u >> 31) - 1u); /* the top bit is set if x was too low */
        *ok = false;
    }
#endif
    return (uint_fast16_t)u;
}

CO_TRIMMED_INLINE int co_trimmed_to_int(unsigned v)
{
    return v > (unsigned)-1 / 2u ? -(int)~v - 1 : (int)v;
}

CO_TRIMMED_INLINE co_trimmed_uint24_t co_trimmed_add24_s16_u16(co_trimmed_uint24_t sum, int_fast16_t a, uint_fast16_t b)
{
#if defined(CO_TRIMMED_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t sign;
    __asm__(
        "mulsu %B[a], %B[b]\n\t" /* byte 1 of a times byte 1 of b */
        "add %C[sum], r0\n\t"
        "mul %A[a], %B[b]\n\t"   /* byte 0 of a times byte 1 of b */
        "add %B[sum], r0\n\t"
        "adc %C[sum], r1\n\t"
        "mulsu %B[a], %A[b]\n\t" /* byte 1 of a times byte 0 of b */
        "add %B[sum], r0\n\t"
        "adc %C[sum], r1\n\t"
        "mul %A[a], %A[b]\n\t"   /* byte 0 of a times byte 0 of b */
        "add %A[sum], r0\n\t"
        "adc %B[sum], r1\n\t"
        "clr r1\n\t"
        "adc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [sign] "=&r"(sign) : [a] "a"(a), [b] "a"(b));
    return sum;
#else
    return sum + (co_trimmed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_TRIMMED_INLINE co_trimmed_uint24_t co_trimmed_sub24_s16_u16(co_trimmed_uint24_t sum, int_fast16_t a, uint_fast16_t b)
{
#if defined(CO_TRIMMED_AVR) && defined(__AVR_HAVE_MUL__)
    uint8_t sign;
    __asm__(
        "mulsu %B[a], %B[b]\n\t" /* byte 1 of a times byte 1 of b */
        "sub %C[sum], r0\n\t"
        "mul %A[a], %B[b]\n\t"   /* byte 0 of a times byte 1 of b */
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
        "mulsu %B[a], %A[b]\n\t" /* byte 1 of a times byte 0 of b */
        "sub %B[sum], r0\n\t"
        "sbc %C[sum], r1\n\t"
        "mul %A[a], %A[b]\n\t"   /* byte 0 of a times byte 0 of b */
        "sub %A[sum], r0\n\t"
        "sbc %B[sum], r1\n\t"
        "clr r1\n\t"
        "sbc %C[sum], r1\n\t"
        : [sum] "+&r"(sum), [sign] "=&r"(sign) : [a] "a"(a), [b] "a"(b));
    return sum;
#else
    return sum - (co_trimmed_uint24_t)((uint32_t)a * (uint32_t)b);
#endif
}

CO_TRIMMED_INLINE int32_t co_trimmed_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

CO_TRIMMED_INLINE int32_t co_trimmed_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

CO_TRIMMED_INLINE int_fast16_t co_trimmed_s16_of_s24_sum_shr10(co_trimmed_uint24_t v)
{
#if defined(CO_TRIMMED_AVR)
    int_fast16_t result;
    __asm__(
        "mov %A[result], %B[v]\n\t" /* whole bytes just move */
        "mov %B[result], %C[v]\n\t"
        "asr %B[result]\n\t"        /* one bit right */
        "ror %A[result]\n\t"
        "asr %B[result]\n\t"        /* one bit right */
        "ror %A[result]\n\t"
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return (int_fast16_t)co_trimmed_floor_int32(co_trimmed_to_int32(v), 10);
#endif
}

CO_TRIMMED_INLINE uint8_t co_trimmed_next_uint8(const uint8_t **entry)
{
#ifdef CO_TRIMMED_LPM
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

CO_TRIMMED_INLINE int32_t co_trimmed_next_int32(const int32_t **entry)
{
#ifdef CO_TRIMMED_LPM
    int32_t value;
    __asm__(
        "lpm %A[value], Z+\n\t" /* from flash, a byte at a time */
        "lpm %B[value], Z+\n\t"
        "lpm %C[value], Z+\n\t"
        "lpm %D[value], Z+\n\t"
        : [value] "=&r"(value), "+z"(*entry));
    return value;
#else
    const int32_t value = **entry;
    (*entry)++;
    return value;
#endif
}

CO_TRIMMED_INLINE int32_t co_trimmed_read_int32(const int32_t *entry)
{
    return co_trimmed_next_int32(&entry);
}

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The prediction is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * theta
 *   15.505125, 8.385266, -1.2526197, -0.6845089
 * mean
 *   1972.3208, 19.23375, 55.41
 * std
 *   520.1997, 8.632404, 17.129698
 */

#endif /* CO_TRIMMED_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "co_trimmed",
 *  "fingerprint": "f5bfa5dd5a8dbc2e",
 *  "tolerances": [0.01931063653341377],
 *  "functions": {"predict": [0.016], "predict_unchecked": [0.016], "predict_int32": [0.016], "first_out_of_range": [], "cal_nominal": [], "trim_zero": [], "trim_span": [], "trim_store": [], "trim_load": []},
 *  "calibration": {"trim_limits": "50%:20%", "trim_layout": 381250867, "holds_zero": true},
 *  "inputs": [
 *   {"name": "s1", "word": "s1", "index": "CO_TRIMMED_INPUT_S1", "low": "538", "high": "3412", "member": "s1", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "t", "word": "t", "index": "CO_TRIMMED_INPUT_T", "low": "-23/10", "high": "211/5", "member": "t_x10", "type": ["int16_t", 16, true], "step": "1/10"},
 *   {"name": "rh", "word": "rh", "index": "CO_TRIMMED_INPUT_RH", "low": "-23/5", "high": "567/5", "member": "rh_x10", "type": ["int16_t", 16, true], "step": "1/10"}],
 *  "outputs": [
 *   {"name": "co_ppm", "word": "co_ppm", "index": "CO_TRIMMED_OUTPUT_CO_PPM", "low": "-3953/100", "high": "1764/25", "member": "co_ppm_x100", "type": ["int16_t", 16, true], "step": "1/100"}]}
 * 47585bf4e641bb0bf7e6f8b5734ef8a3f57921362af901715ddf3426aa9b530e */
