/*
 * scale: gives grams from adc, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   scale_cal_t cal; // once, at start
 *   uint8_t record[SCALE_CAL_BYTES] = {0}; // read it from EEPROM or flash
 *   scale_cal_status_t status = scale_cal_load(&cal, record, sizeof(record)); // no answers unless SCALE_CAL_OK
 *
 *   int32_t x[SCALE_N_INPUTS];
 *   x[SCALE_INPUT_ADC] = 508;
 *   scale_output_t y;
 *   bool in_range = scale_predict_int32(&cal, x, &y); // false if a reading had to be clamped, or the cal is not ready
 *   int32_t grams_x100_out = y.grams_x100; // in steps of 0.01
 *
 * Model (linear, from 60 rows)
 *   The nominal unit, of 12. The errors are of each unit's own record.
 *   grams = -414.1206 + 2.786427*adc
 *
 * Errors of grams
 *   Against the data:  RMSE 1.581, worst 4.185, cross-validated (leave-one-out, within each unit); guessing: RMSE 719.1
 *                      RMSE 0.958, worst 2.809, on the model's own 60 rows
 *   From rounding:     at most 0.00626, proven for every input in range (tolerance 0.0958)
 *                      and for every record and trim that the header accepts
 *
 * A trim can move the zero of grams by 1000, and its gain by 20%.
 *
 * Tuned for cortex-m0.
 *
 * Ranges
 *   input  from    to  step
 *   adc       1  1022     1
 *
 * Made by mcugen 0.3.0 from model 1d30fbeab628f38c. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"mcu": ["cortex-m0"], "fixed": true, "name": "scale", "integer_only": true}
 */
#ifndef SCALE_MCUGEN_H
#define SCALE_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define SCALE_FUNCTION static
#else
#define SCALE_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define SCALE_FINGERPRINT "1d30fbeab628f38c" /* the model's, the same in each of its headers */
#define SCALE_CHECKSUM 0x2D7B0EA4UL /* this header's own, which a testbench prints */
#define SCALE_N_INPUTS 1
#define SCALE_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum scale_input_index {
    SCALE_INPUT_ADC
};
enum scale_output_index {
    SCALE_OUTPUT_GRAMS
};

#define SCALE_CAL_BYTES 24u /* a record from `mcugen calibrate` */
#define SCALE_CAL_LAYOUT 0x5BE0FFBFUL
#define SCALE_TRIM_BYTES 32u /* a record from scale_trim_store */
#define SCALE_TRIM_LAYOUT 0x672A673FUL
#define SCALE_CAL_COUNTS 5u
#define SCALE_CAL_READY 0xA5u

typedef enum {
    SCALE_CAL_OK,
    SCALE_CAL_BLANK,        /* all 0xFF or all 0x00: never written */
    SCALE_CAL_DAMAGED,      /* cut short, or its CRC is wrong */
    SCALE_CAL_OTHER_LAYOUT, /* for another model; or a trim that was set on other coefficients */
    SCALE_CAL_OUT_OF_LIMITS /* whole, but beyond what the bound was proven for */
} scale_cal_status_t;

/* One unit's calibration, in RAM. Only the functions below may write to it. */
typedef struct {
    uint8_t ready; /* SCALE_CAL_READY, once predict may use it */
    /* predict's coefficients, with the trim merged in */
    uint32_t k0; /* the weight of adc, in units of 2.44141e-06 */
    int32_t k1; /* the intercept, in units of 2.44141e-06 */
    uint32_t serial; /* the factory record's serial number; 0 for the nominal coefficients */
    uint32_t crc;    /* and its CRC, or the nominal coefficients', which ties a trim to them */
    int32_t count[SCALE_CAL_COUNTS]; /* the factory's coefficients, then each output's zero, pivot and gain */
    bool zeroed; /* whether trim_zero has run since the last load, and on what reading */
    int16_t zero_at_adc;
} scale_cal_t;

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t adc; /* adc: 1 to 1022 */
} scale_input_t;

typedef struct {
    int32_t grams_x100; /* grams: -286652 to 489254, in steps of 0.01 */
} scale_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define SCALE_MIN_INPUT_ADC 1
#define SCALE_MAX_INPUT_ADC 1022
#define SCALE_STEP_INPUT_ADC 1.0f
#define SCALE_MIN_OUTPUT_GRAMS (-286652)
#define SCALE_MAX_OUTPUT_GRAMS 489254
#define SCALE_STEP_OUTPUT_GRAMS 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end.
 * Returns false and zeros until a cal is ready. */
SCALE_FUNCTION bool scale_predict(const scale_cal_t *cal, const scale_input_t *x, scale_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
SCALE_FUNCTION void scale_predict_unchecked(const scale_cal_t *cal, const scale_input_t *x, scale_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
SCALE_FUNCTION bool scale_predict_int32(const scale_cal_t *cal, const int32_t x[SCALE_N_INPUTS], scale_output_t *y);

/* Check a factory record and make it the cal, with no trim. It reads at most `size` bytes, from RAM or from
 * mapped flash. After any status but OK, predict returns false. */
SCALE_FUNCTION scale_cal_status_t scale_cal_load(scale_cal_t *cal, const uint8_t *record, size_t size);

/* The model's own coefficients, with no trim. They are the average unit's, and may be far off for this one. */
SCALE_FUNCTION void scale_cal_nominal(scale_cal_t *cal);

/* Make the reading x come out as `known`: zero by shifting the answers, span by scaling them about the zero.
 * False, and no change, if x is out of range, if a span point is within 1% of the target's span from the zero,
 * or past these limits:
 *   the zero of grams by 1000, and its gain by 20%
 */
SCALE_FUNCTION bool scale_trim_zero(scale_cal_t *cal, const scale_input_t *x, const scale_output_t *known);
SCALE_FUNCTION bool scale_trim_span(scale_cal_t *cal, const scale_input_t *x, const scale_output_t *known);

/* The trim as a record of its own, and back onto a cal that is ready. A load that fails changes nothing. */
SCALE_FUNCTION void scale_trim_store(const scale_cal_t *cal, uint8_t record[SCALE_TRIM_BYTES]);
SCALE_FUNCTION scale_cal_status_t scale_trim_load(scale_cal_t *cal, const uint8_t *record, size_t size);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
SCALE_FUNCTION int scale_first_out_of_range(const scale_input_t *x);

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* On AVR, a table stays out of RAM only if it is placed in flash and read as flash.
 * That is done for us where flash is in the data space, and by XC8, whose const pointers have 24 bits. */
#if defined(__AVR_HAVE_LPMX__) && defined(__GNUC__) && !defined(__clang__) \
    && !defined(__AVR_PM_BASE_ADDRESS__) && !defined(__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__)
#define SCALE_LPM
#ifdef __AVR_HAVE_ELPM__
/* lpm reaches 64 KB, and the linker puts .progmem.gcc* below the firmware's own PROGMEM data. Should such
 * tables pass 64 KB among themselves, a function whose tables are not near refuses to answer. */
#define SCALE_FLASH(table) __attribute__((__section__(".progmem.gcc_" #table)))
#define SCALE_NEAR(table) \
    __extension__({ uint8_t bank; __asm__("ldi %0, hh8(%1 + %2)" : "=d"(bank) : "i"(table), "n"(sizeof(table) - 1u)); bank == 0u; })
#else
#define SCALE_FLASH(table) __attribute__((__progmem__))
#endif
#else
#define SCALE_FLASH(table)
#endif

#ifdef __GNUC__
#define SCALE_INLINE static inline __attribute__((__always_inline__))
#else
#define SCALE_INLINE SCALE_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
SCALE_INLINE uint_fast16_t scale_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* The sum, finished here. The compiler would put products off, and run out of registers. */
SCALE_INLINE uint32_t scale_settle(uint32_t sum);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
SCALE_INLINE int32_t scale_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
SCALE_INLINE int32_t scale_floor_int32(int32_t v, unsigned bits);
/* The entry of a table in flash at a pointer, which moves on. */
SCALE_INLINE uint8_t scale_next_uint8(const uint8_t **entry);
/* The entry of a table in flash at a pointer, which moves on. */
SCALE_INLINE int32_t scale_next_int32(const int32_t **entry);
/* An entry of a table in flash. */
SCALE_INLINE int32_t scale_read_int32(const int32_t *entry);

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
SCALE_INLINE void scale_evaluate(const scale_cal_t *cal, const scale_input_t *x, scale_output_t *y, bool *ok)
{
    uint32_t sum1 = (uint32_t)cal->k1; /* 32 bits, in units of 2.44141e-06 */
    const uint_fast16_t u_adc = (uint_fast16_t)((unsigned)scale_clamp_int16(x->adc, SCALE_MIN_INPUT_ADC, SCALE_MAX_INPUT_ADC, 0, ok) + 1u);
    sum1 = scale_settle(sum1 + ((uint32_t)u_adc * cal->k0));
    const int32_t h1 = scale_floor_int32(scale_to_int32(sum1), 12);
    y->grams_x100 = h1;
}

SCALE_FUNCTION bool scale_predict(const scale_cal_t *cal, const scale_input_t *x, scale_output_t *y)
{
    if (cal->ready != SCALE_CAL_READY) {
        y->grams_x100 = 0;
        return false;
    }
    bool ok = true;
    scale_evaluate(cal, x, y, &ok);
    return ok;
}

SCALE_FUNCTION void scale_predict_unchecked(const scale_cal_t *cal, const scale_input_t *x, scale_output_t *y)
{
    if (cal->ready != SCALE_CAL_READY) {
        y->grams_x100 = 0;
        return;
    }
    scale_evaluate(cal, x, y, NULL);
}

/* ======== The other functions of the interface ======== */

SCALE_FUNCTION int scale_first_out_of_range(const scale_input_t *x)
{
    if ((x->adc < SCALE_MIN_INPUT_ADC) || (x->adc > SCALE_MAX_INPUT_ADC)) {
        return (int)SCALE_INPUT_ADC;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
SCALE_FUNCTION int32_t scale_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

SCALE_FUNCTION bool scale_predict_int32(const scale_cal_t *cal, const int32_t x[SCALE_N_INPUTS], scale_output_t *y)
{
    bool ok = true;
    scale_input_t in;
    in.adc = (int16_t)scale_hold(x[SCALE_INPUT_ADC], 1, 1022, &ok);
    return scale_predict(cal, &in, y) && ok;
}

/* ======== Loading a cal ======== */

/* For each count: its least, its most and its nominal value. */
static const int32_t scale_limits[15] SCALE_FLASH(scale_limits) = {
    43546747, 87627578, 65587162,        /* count[0], intercept: 664.471 to 1337.09 */
    36568837, 56391017, 46479927,        /* count[1], adc: 557.996 to 860.459 */
    -8192000, 8192000, 0,                /* count[2], grams: zero: -1000 to 1000 */
    -16384000, 16384000, -8192000,       /* count[3], grams: pivot: -1000 to 3000 */
    -3355444, 3355444, 0,                /* count[4], grams: gain: -0.2 to 0.2 */
};

/* How each of predict's coefficients follows from the counts. */
static const uint8_t scale_precompute_steps[30] SCALE_FLASH(scale_precompute_steps) = {
    2u,      /* k1 is the last of 2 sums */
    3u,      /* k1, sum 1: a bias, and so many terms */
    0u, 0u,  /*   + count[0] (intercept) * a weight */
    1u, 0u,  /*   + count[1] (adc) * a weight */
    3u, 0u,  /*   + count[3] (grams: pivot) * a weight */
    25u,     /*   shifted right by so many bits */
    4u,      /* k1, sum 2: a bias, and so many terms */
    0u, 0u,  /*   + count[0] (intercept) * a weight */
    1u, 0u,  /*   + count[1] (adc) * a weight */
    2u, 0u,  /*   + count[2] (grams: zero) * a weight */
    4u, 1u,  /*   + count[4] (grams: gain) * the sum before */
    24u,     /*   shifted right by so many bits */
    2u,      /* k0 is the last of 2 sums */
    1u,      /* k0, sum 1: a bias, and so many terms */
    1u, 0u,  /*   + count[1] (adc) * a weight */
    28u,     /*   shifted right by so many bits */
    2u,      /* k0, sum 2: a bias, and so many terms */
    5u, 0u,  /*   + the sum before * a weight */
    4u, 1u,  /*   + count[4] (grams: gain) * the sum before */
    32u,     /*   shifted right by so many bits */
};

/* The biases and weights of those sums, in order. */
static const int32_t scale_precompute_weights[16] SCALE_FLASH(scale_precompute_weights) = {
    -3200001, -5696254,       /* k1, sum 1: the bias, high half first */
    209715200,                /*   the weight of count[0] (intercept) */
    -418379648,               /*   the weight of count[1] (adc) */
    -1677721600,              /*   the weight of count[3] (grams: pivot) */
    7, -14926892,             /* k1, sum 2: the bias, high half first */
    104857600,                /*   the weight of count[0] (intercept) */
    -209189824,               /*   the weight of count[1] (adc) */
    838860800,                /*   the weight of count[2] (grams: zero) */
    0, 132059944,             /* k0, sum 1: the bias, high half first */
    1687415604,               /*   the weight of count[1] (adc) */
    0, (-2147483647 - 1),     /* k0, sum 2: the bias, high half first */
    16777216,                 /*   the weight of the sum before */
};

/* The next coefficient in those tables. A term is two steps: its count's place, or one past the last for the
 * sum before; and 0 to multiply that by the next weight, or 1 to multiply it by the sum before. */
SCALE_FUNCTION int32_t scale_precompute_next(const int32_t count[], const uint8_t **step, const int32_t **weight)
{
    int32_t value = 0;
    for (uint_fast8_t sums = scale_next_uint8(step); sums > 0u; sums--) {
        uint64_t sum = (uint32_t)scale_next_int32(weight);
        sum = (sum << 32) | (uint32_t)scale_next_int32(weight);
        for (size_t terms = scale_next_uint8(step); terms > 0u; terms--) {
            const size_t place = scale_next_uint8(step);
            const int32_t a = place < SCALE_CAL_COUNTS ? count[place] : value;
            const int32_t b = scale_next_uint8(step) != 0u ? value : scale_next_int32(weight);
            const int64_t product = (int64_t)a * b;
            sum += (uint64_t)product;
        }
        const uint32_t bits = (uint32_t)(sum >> scale_next_uint8(step));
        value = scale_to_int32(bits);
    }
    return value;
}

/* From the counts to predict's coefficients. The bound holds for all counts within their limits.
 * A new zero changes only the intercepts, so they come first, and without `all` it stops there. */
SCALE_FUNCTION void scale_precompute_part(scale_cal_t *result, bool all)
{
    const uint8_t *step = scale_precompute_steps;
    const int32_t *weight = scale_precompute_weights;
    result->k1 = (int32_t)scale_precompute_next(result->count, &step, &weight);
    if (all) {
        result->k0 = (uint32_t)scale_precompute_next(result->count, &step, &weight);
    }
}

SCALE_FUNCTION void scale_precompute(scale_cal_t *result)
{
    scale_precompute_part(result, true);
    result->ready = SCALE_CAL_READY;
}

/* `which` is 0 for a count's least value, 1 for its most and 2 for its nominal one. */
SCALE_FUNCTION int32_t scale_limit(size_t place, size_t which)
{
    return scale_read_int32(&scale_limits[(3u * place) + which]);
}

SCALE_FUNCTION uint32_t scale_word(const uint8_t *record, size_t at)
{
    uint32_t word = 0u;
    for (size_t k = 4u; k > 0u; k--) {
        word = (word << 8) | record[at + k - 1u];
    }
    return word;
}

SCALE_FUNCTION void scale_put_word(uint8_t *record, size_t at, uint32_t word)
{
    for (size_t k = 0u; k < 4u; k++) {
        record[at + k] = (uint8_t)(word >> (8u * k));
    }
}

/* CRC-32, as zlib and Ethernet have it. */
SCALE_FUNCTION uint32_t scale_crc(const uint8_t *bytes, size_t size)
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
SCALE_FUNCTION scale_cal_status_t scale_check_record(const uint8_t *record, size_t size, uint32_t layout, size_t bytes)
{
    uint8_t any = 0u;
    uint8_t all = 0xFFu;
    for (size_t k = 0u; (k < size) && (k < bytes); k++) {
        any |= record[k];
        all &= record[k];
    }
    if ((any == 0u) || (all == 0xFFu)) {
        return SCALE_CAL_BLANK;
    }
    const uint32_t found = size < 12u ? 0u : scale_word(record, 0u);
    if (((found & 0x80000001UL) != 1u) || (scale_word(record, 4u) != (uint32_t)~found)) {
        return SCALE_CAL_DAMAGED;
    }
    if (found != layout) {
        return SCALE_CAL_OTHER_LAYOUT;
    }
    if ((size < bytes) || (scale_word(record, bytes - 4u) != scale_crc(record, bytes - 4u))) {
        return SCALE_CAL_DAMAGED;
    }
    return SCALE_CAL_OK;
}

SCALE_FUNCTION int32_t scale_count_in(const uint8_t *record, size_t index)
{
    const uint32_t bits = scale_word(record, 12u + (4u * index));
    return scale_to_int32(bits);
}

/* Take all of a whole record's counts, to stand from `first` on, or none of them. */
SCALE_FUNCTION scale_cal_status_t scale_take_counts(scale_cal_t *cal, const uint8_t *record, size_t first, size_t counts)
{
    for (size_t k = 0u; k < counts; k++) {
        const int32_t count = scale_count_in(record, k);
        if ((count < scale_limit(first + k, 0u)) || (count > scale_limit(first + k, 1u))) {
            return SCALE_CAL_OUT_OF_LIMITS;
        }
    }
    for (size_t k = 0u; k < counts; k++) {
        cal->count[first + k] = scale_count_in(record, k);
    }
    cal->zeroed = false;
    scale_precompute(cal);
    return SCALE_CAL_OK;
}

/* Nominal counts, in a cal that is not ready. */
SCALE_FUNCTION bool scale_cal_reset(scale_cal_t *cal)
{
    (void)memset(cal, 0, sizeof(*cal));
#ifdef SCALE_NEAR
    if (!(SCALE_NEAR(scale_limits)
          && SCALE_NEAR(scale_precompute_steps)
          && SCALE_NEAR(scale_precompute_weights))) {
        return false;
    }
#endif
    for (size_t place = 0u; place < SCALE_CAL_COUNTS; place++) {
        cal->count[place] = scale_limit(place, 2u);
    }
    return true;
}

SCALE_FUNCTION void scale_cal_nominal(scale_cal_t *cal)
{
    if (scale_cal_reset(cal)) {
        cal->crc = 0x00000000UL;
        scale_precompute(cal);
    }
}

SCALE_FUNCTION scale_cal_status_t scale_cal_load(scale_cal_t *cal, const uint8_t *record, size_t size)
{
    scale_cal_status_t status = SCALE_CAL_DAMAGED;
    if (scale_cal_reset(cal)) {
        status = scale_check_record(record, size, SCALE_CAL_LAYOUT, SCALE_CAL_BYTES);
    }
    if (status == SCALE_CAL_OK) {
        cal->serial = scale_word(record, 8u);
        cal->crc = scale_word(record, SCALE_CAL_BYTES - 4u);
        status = scale_take_counts(cal, record, 0u, 2u);
    }
    return status;
}

SCALE_FUNCTION void scale_trim_store(const scale_cal_t *cal, uint8_t record[SCALE_TRIM_BYTES])
{
    (void)memset(record, 0, SCALE_TRIM_BYTES); /* blank, where the cal is not ready */
    if (cal->ready == SCALE_CAL_READY) {
        scale_put_word(record, 0u, SCALE_TRIM_LAYOUT);
        scale_put_word(record, 4u, SCALE_TRIM_LAYOUT ^ 0xFFFFFFFFUL);
        scale_put_word(record, 8u, cal->crc);
        for (size_t k = 0u; k < 3u; k++) {
            scale_put_word(record, 12u + (4u * k), (uint32_t)cal->count[2u + k]);
        }
        scale_put_word(record, SCALE_TRIM_BYTES - 4u, scale_crc(record, SCALE_TRIM_BYTES - 4u));
    }
}

SCALE_FUNCTION scale_cal_status_t scale_trim_load(scale_cal_t *cal, const uint8_t *record, size_t size)
{
    const scale_cal_status_t status = scale_check_record(record, size, SCALE_TRIM_LAYOUT, SCALE_TRIM_BYTES);
    if (status != SCALE_CAL_OK) {
        return status;
    }
    if ((cal->ready != SCALE_CAL_READY) || (scale_word(record, 8u) != cal->crc)) {
        return SCALE_CAL_OTHER_LAYOUT;
    }
    return scale_take_counts(cal, record, 2u, 3u);
}

/* ======== Trimming it ======== */

/* A trimmed answer is y + zero + gain * (y - pivot). The pivot is y where the zero was set, so the answer
 * there is zero + pivot, the anchor, whatever the gain. All are solved for in the counts of the trim. */
#define SCALE_UNIT_GAIN 16777216LL

typedef struct {
    scale_cal_t cal; /* a copy, which replaces the caller's only if all goes well */
    int32_t anchor[SCALE_N_OUTPUTS];
    size_t output;  /* the one being worked on */
    size_t zero;    /* its place among the counts. Its pivot and its gain follow */
    int32_t lever;  /* the least from the anchor to a span point */
    int32_t half;   /* half of its step */
    int32_t reach;  /* how far its intercept may be shifted */
    int32_t narrowest; /* and how closely that is searched */
    int32_t coarsest; /* the shifts that place an answer within its step: by halves, from this to `finest` */
    int32_t finest;
    int32_t centre; /* what they come to in the middle of a step */
} scale_trial_t;

SCALE_FUNCTION void scale_turn_to(scale_trial_t *trial, size_t output)
{
    trial->output = output;
    trial->zero = 2u + (3u * output);
    {
        trial->lever = 163840;
        trial->half = 40;
        trial->reach = 1073741823;
        trial->narrowest = 16777215;
        trial->coarsest = 2040;
        trial->finest = 255;
        trial->centre = 38;
    }
}

/* The output's value in counts. False where no trim could give it. */
SCALE_FUNCTION bool scale_in_counts(const scale_trial_t *trial, const scale_output_t *y, int32_t *counts)
{
    bool ok = false;
    (void)trial;
    {
        const uint64_t above = (uint64_t)y->grams_x100 - (uint64_t)(-286652LL);
        const uint64_t scaled = (above * 5629499534213ULL) >> 36;
        ok = above <= 775906ULL;
        *counts = ok ? (int32_t)((int64_t)scaled + (-31674532LL)) : 0;
    }
    return ok;
}

/* predict's answer in counts, while the output's intercept is shifted. That needs no precomputing.
 * Returns -1 or 1 if it is saturated, low or high, or if the bound does not cover such an intercept. Otherwise 0. */
SCALE_FUNCTION int scale_probe_answer(scale_trial_t *trial, const scale_input_t *x, int32_t shift, int32_t *answer)
{
    scale_output_t y[1];
    int side = 0;
    (void)memset(y, 0, sizeof(y));
    *answer = 0;
    {
        const int32_t kept = trial->cal.k1;
        const int64_t shifted = (int64_t)kept + shift;
        if ((shifted < -1172503634LL) || (shifted > 763571862LL)) {
            return shift < 0 ? -1 : 1;
        }
        trial->cal.k1 = (int32_t)shifted;
        (void)scale_predict(&trial->cal, x, y);
        trial->cal.k1 = kept;
        if (y->grams_x100 <= -286652) {
            side = -1;
        }
        if (y->grams_x100 >= 489254) {
            side = 1;
        }
    }
    (void)scale_in_counts(trial, y, answer);
    return side;
}

/* The answer to x in counts, as it would be with no clamp, and to a fraction of a step. */
SCALE_FUNCTION bool scale_measure_answer(scale_trial_t *trial, const scale_input_t *x, int64_t *measured)
{
    int32_t answer;
    int32_t shift = 0;
    int32_t low = -trial->reach;
    int32_t high = trial->reach;
    int side = scale_probe_answer(trial, x, shift, &answer);
    while (side != 0) { /* bisect for any shift that frees it */
        low = side < 0 ? shift : low;
        high = side > 0 ? shift : high;
        if ((high - low) < trial->narrowest) {
            return false;
        }
        shift = low + ((high - low) / 2);
        side = scale_probe_answer(trial, x, shift, &answer);
    }
    /* Go on as far as the answer stays the same, which is to the top of its step. */
    for (int32_t nudge = trial->coarsest; nudge >= trial->finest; nudge /= 2) {
        int32_t nudged;
        side = scale_probe_answer(trial, x, shift + nudge, &nudged);
        shift += ((side == 0) && (nudged == answer)) ? nudge : 0;
    }
    *measured = (int64_t)answer + trial->centre;
    {
        *measured -= (shift * 21474836LL) / 1073741824LL;
    }
    return true;
}

/* False, and no change, past the count's limits. */
SCALE_FUNCTION bool scale_set_count(scale_trial_t *trial, size_t place, int64_t value)
{
    const bool ok = (value >= scale_limit(place, 0u)) && (value <= scale_limit(place, 1u));
    if (ok) {
        trial->cal.count[place] = (int32_t)value;
    }
    return ok;
}

/* Make the answer to x the anchor. The pivot becomes x's answer with no trim, and the zero the rest. */
SCALE_FUNCTION bool scale_solve_zero(scale_trial_t *trial, const scale_input_t *x)
{
    int64_t answer;
    if (!scale_measure_answer(trial, x, &answer)) {
        return false;
    }
    const int32_t *count = &trial->cal.count[trial->zero];
    const int64_t from_anchor = (answer - count[0]) - count[1];
    const int64_t pivot = count[1] + ((from_anchor * SCALE_UNIT_GAIN) / (SCALE_UNIT_GAIN + count[2]));
    return scale_set_count(trial, trial->zero + 1u, pivot)
        && scale_set_count(trial, trial->zero, trial->anchor[trial->output] - pivot);
}

/* Bring some outputs to their anchors at x. Where precomputing rounds one off, a second pass mends that. */
SCALE_FUNCTION bool scale_reach_anchors(scale_trial_t *trial, const scale_input_t *x, size_t first, size_t end)
{
    bool exact = false;
    for (uint_fast8_t pass = 0u; (pass < 2u) && !exact; pass++) {
        for (size_t output = first; output < end; output++) {
            scale_turn_to(trial, output);
            if (!scale_solve_zero(trial, x)) {
                return false;
            }
        }
        scale_precompute_part(&trial->cal, false);
        exact = true;
        for (size_t output = first; output < end; output++) {
            int32_t answer;
            scale_turn_to(trial, output);
            (void)scale_probe_answer(trial, x, 0, &answer);
            exact = exact && (answer == trial->anchor[output]);
        }
    }
    return true;
}

/* A new gain rounds predict's coefficients afresh. So the zero is set again at its reading, if that is known. */
SCALE_FUNCTION bool scale_set_gain(scale_trial_t *trial, int64_t gain)
{
    if (!scale_set_count(trial, trial->zero + 2u, gain)) {
        return false;
    }
    scale_precompute(&trial->cal);
    if (!trial->cal.zeroed) {
        return true;
    }
    scale_input_t x[1];
    x->adc = trial->cal.zero_at_adc;
    return scale_reach_anchors(trial, x, trial->output, trial->output + 1u);
}

/* Scale the answer to x about the anchor, until it is `known`. One division would do, but for the rounding of
 * predict's coefficients. So it is repeated, ends by bisection if it must, and keeps the closest pass. */
SCALE_FUNCTION bool scale_solve_span(scale_trial_t *trial, const scale_input_t *x, int32_t known)
{
    int32_t *count = &trial->cal.count[trial->zero];
    const int32_t anchor = trial->anchor[trial->output];
    const int64_t lever = (int64_t)known - anchor;
    int64_t answer = 0;
    bool found = scale_measure_answer(trial, x, &answer);
    if ((lever > -trial->lever) && (lever < trial->lever)) {
        return false;
    }
    int32_t best[3] = {0, 0, 0};
    int64_t least = INT64_MAX;
    int64_t too_low = INT32_MIN; /* the nearest gains that were tried, on each side */
    int64_t too_high = INT32_MAX;
    for (uint_fast8_t pass = 0u; found && (answer != anchor) && (pass < 10u) && (least > (trial->half / 4)); pass++) {
        int64_t gain = (((SCALE_UNIT_GAIN + count[2]) * lever) / (answer - anchor)) - SCALE_UNIT_GAIN;
        if ((pass > 3u) || (gain <= too_low) || (gain >= too_high)) {
            gain = ((too_low > INT32_MIN) && (too_high < INT32_MAX)) ? (too_low + too_high) / 2 : gain;
        }
        found = (gain > too_low) && (gain < too_high) && scale_set_gain(trial, gain) && scale_measure_answer(trial, x, &answer);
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
    scale_precompute(&trial->cal);
    return least != INT64_MAX;
}

/* False if the cal is not ready, or x is out of range. */
SCALE_FUNCTION bool scale_begin_trial(scale_trial_t *trial, const scale_cal_t *cal, const scale_input_t *x)
{
    (void)memset(trial, 0, sizeof(*trial));
    (void)memcpy(&trial->cal, cal, sizeof(*cal));
    return (cal->ready == SCALE_CAL_READY) && (scale_first_out_of_range(x) < 0);
}

SCALE_FUNCTION bool scale_trim_zero(scale_cal_t *cal, const scale_input_t *x, const scale_output_t *known)
{
    scale_trial_t trial;
    bool ok = scale_begin_trial(&trial, cal, x);
    for (size_t output = 0u; ok && (output < (size_t)SCALE_N_OUTPUTS); output++) {
        scale_turn_to(&trial, output);
        ok = scale_in_counts(&trial, known, &trial.anchor[output]);
    }
    ok = ok && scale_reach_anchors(&trial, x, 0u, (size_t)SCALE_N_OUTPUTS);
    if (ok) {
        (void)memcpy(cal, &trial.cal, sizeof(*cal));
        cal->zeroed = true;
        cal->zero_at_adc = x->adc;
    }
    return ok;
}

SCALE_FUNCTION bool scale_trim_span(scale_cal_t *cal, const scale_input_t *x, const scale_output_t *known)
{
    scale_trial_t trial;
    bool ok = scale_begin_trial(&trial, cal, x);
    for (size_t output = 0u; ok && (output < (size_t)SCALE_N_OUTPUTS); output++) {
        int32_t counts = 0;
        scale_turn_to(&trial, output);
        trial.anchor[output] = trial.cal.count[trial.zero] + trial.cal.count[trial.zero + 1u];
        ok = scale_in_counts(&trial, known, &counts) && scale_solve_span(&trial, x, counts);
    }
    if (ok) {
        (void)memcpy(cal, &trial.cal, sizeof(*cal));
    }
    return ok;
}

/* ======== The helpers ======== */

SCALE_INLINE uint_fast16_t scale_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(SCALE_PORTABLE)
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

SCALE_INLINE uint32_t scale_settle(uint32_t sum)
{
#if defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(SCALE_PORTABLE)
    __asm__ volatile("" : "+l"(sum));
#endif
    return sum;
}

SCALE_INLINE int32_t scale_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

SCALE_INLINE int32_t scale_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

SCALE_INLINE uint8_t scale_next_uint8(const uint8_t **entry)
{
#ifdef SCALE_LPM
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

SCALE_INLINE int32_t scale_next_int32(const int32_t **entry)
{
#ifdef SCALE_LPM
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

SCALE_INLINE int32_t scale_read_int32(const int32_t *entry)
{
    return scale_next_int32(&entry);
}

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The prediction is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * theta
 *   1000.78064, 709.2274
 * mean
 *   507.78333
 * std
 *   254.52931
 */

#endif /* SCALE_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "scale",
 *  "fingerprint": "1d30fbeab628f38c",
 *  "tolerances": [0.09580203232375782],
 *  "functions": {"predict": [0.00626], "predict_unchecked": [0.00626], "predict_int32": [0.00626], "first_out_of_range": [], "cal_load": [], "cal_nominal": [], "trim_zero": [], "trim_span": [], "trim_store": [], "trim_load": []},
 *  "calibration": {"trim_limits": "50%:20%", "trim_layout": 1730832191, "layout": 1541472191, "limits": [[43546747, 87627578], [36568837, 56391017]], "holds_zero": true},
 *  "inputs": [
 *   {"name": "adc", "word": "adc", "index": "SCALE_INPUT_ADC", "low": "1", "high": "1022", "member": "adc", "type": ["int16_t", 16, true], "step": "1"}],
 *  "outputs": [
 *   {"name": "grams", "word": "grams", "index": "SCALE_OUTPUT_GRAMS", "low": "-71663/25", "high": "244627/50", "member": "grams_x100", "type": ["int32_t", 32, true], "step": "1/100"}]}
 * 48c487bc2b4c866cd4d135c3451ffb278f79605a6366b2394b1526221d1a2096 */
