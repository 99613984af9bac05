/*
 * ntc_alarm: the code and the tables. Its header says what they do and how to call them.
 *
 * Compile this file once, with -ffunction-sections -fdata-sections, and link with -Wl,--gc-sections.
 * What firmware does not use then takes no flash and no RAM.
 *
 * Made by mcugen 0.3.0 from model 0c00f9ec1605cd65. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 */
#include "ntc_alarm.h"

#if NTC_ALARM_CHECKSUM != 0xF895875FUL
#error "This file and its header are from different exports. Export again."
#endif

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define NTC_ALARM_FUNCTION static
#else
#define NTC_ALARM_FUNCTION static inline
#endif

/* ======== What predict is made of. The helpers are defined further down. ======== */

/* Assembly for AVR, whose compiler would call a routine for each product.
 * Define NTC_ALARM_PORTABLE to use the plain C beside it, which gives the same answers. */
#if defined(__AVR__) && !defined(__AVR_TINY__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(NTC_ALARM_PORTABLE)
#define NTC_ALARM_AVR
#endif

/* On AVR, a table stays out of RAM only if it is placed in flash and read as flash.
 * That is done for us where flash is in the data space, and by XC8, whose const pointers have 24 bits. */
#if defined(__AVR_HAVE_LPMX__) && defined(__GNUC__) && !defined(__clang__) \
    && !defined(__AVR_PM_BASE_ADDRESS__) && !defined(__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__)
#define NTC_ALARM_LPM
#ifdef __AVR_HAVE_ELPM__
/* lpm reaches 64 KB, and the linker puts .progmem.gcc* below the firmware's own PROGMEM data. Should such
 * tables pass 64 KB among themselves, a function whose tables are not near refuses to answer. */
#define NTC_ALARM_FLASH(table) __attribute__((__section__(".progmem.gcc_" #table)))
#define NTC_ALARM_NEAR(table) \
    __extension__({ uint8_t bank; __asm__("ldi %0, hh8(%1 + %2)" : "=d"(bank) : "i"(table), "n"(sizeof(table) - 1u)); bank == 0u; })
#else
#define NTC_ALARM_FLASH(table) __attribute__((__progmem__))
#endif
#else
#define NTC_ALARM_FLASH(table)
#endif

#ifdef __GNUC__
#define NTC_ALARM_INLINE static inline __attribute__((__always_inline__))
#else
#define NTC_ALARM_INLINE NTC_ALARM_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
NTC_ALARM_INLINE uint_fast16_t ntc_alarm_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* The value of a sum, times 2^-6, rounded down. */
NTC_ALARM_INLINE uint_fast8_t ntc_alarm_u8_of_u16_shr6(unsigned v);
/* The entry of a table in flash at a pointer, which moves on. */
NTC_ALARM_INLINE uint8_t ntc_alarm_next_uint8(const uint8_t **entry);
/* sum + a * b */
NTC_ALARM_INLINE unsigned ntc_alarm_add16_u8_u8(unsigned sum, uint_fast8_t a, uint_fast8_t b);
/* The value of a sum, times 2^2. */
NTC_ALARM_INLINE uint_fast8_t ntc_alarm_u8_of_u8_shl2(unsigned v);
/* The entry of a table in flash at a pointer, which moves on. */
NTC_ALARM_INLINE int16_t ntc_alarm_next_int16(const int16_t **entry);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
NTC_ALARM_INLINE int32_t ntc_alarm_to_int32(uint32_t v);
/* v / 2^bits, rounded down, without shifting a negative number. It compiles to one shift. */
NTC_ALARM_INLINE int32_t ntc_alarm_floor_int32(int32_t v, unsigned bits);
/* sum + a * b / 2^8, rounded down */
NTC_ALARM_INLINE unsigned ntc_alarm_add16_s16_u8_shr8(unsigned sum, int_fast16_t a, uint_fast8_t b);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
NTC_ALARM_INLINE int ntc_alarm_to_int(unsigned v);
/* The natural logarithm. The C library's is slower, and takes RAM for errno. */
NTC_ALARM_FUNCTION float ntc_alarm_log(float x);

/* The first segment of each zone of 64 readings. */
static const uint8_t ntc_alarm_curve1_zones[15] NTC_ALARM_FLASH(ntc_alarm_curve1_zones) = {
    0u, 16u, 24u, 32u, 36u, 40u, 42u, 44u, 45u, 47u, 49u, 53u, 57u, 65u, 66u
};

/* The curve at each segment's ends. */
static const int16_t ntc_alarm_curve1_values[67] NTC_ALARM_FLASH(ntc_alarm_curve1_values) = {
    8875, 8719, 8570, 8428, 8291, 8160, 8033, 7912, 7794, 7681, 7571, 7464, 7361, 7261, 7164, 7070,
    6978, 6800, 6632, 6472, 6318, 6171, 6029, 5893, 5761, 5634, 5512, 5392, 5277, 5165, 5055, 4949,
    4845, 4644, 4452, 4268, 4090, 3918, 3752, 3590, 3432, 3126, 2832, 2547, 2267, 1716, 1440, 1160,
    875, 579, 427, 271, 110, -56, -229, -409, -599, -800, -905, -1014, -1127, -1244, -1367, -1496,
    -1632, -1775, -2987
};

/* A curve, as straight lines on 66 segments. */
NTC_ALARM_FUNCTION int_fast16_t ntc_alarm_curve1(uint_fast16_t n)
{
    const uint_fast8_t zone = ntc_alarm_u8_of_u16_shr6((unsigned)n);
    const uint8_t *starts = &ntc_alarm_curve1_zones[zone];
    const uint_fast8_t first = (uint_fast8_t)ntc_alarm_next_uint8(&starts);
    const uint_fast8_t following = (uint_fast8_t)ntc_alarm_next_uint8(&starts);
    const uint_fast8_t count = (uint_fast8_t)((unsigned)following - (unsigned)first); /* of equal segments in the zone */
    const uint_fast8_t in_zone = (uint_fast8_t)(((unsigned)n) & 63u);
    unsigned stretched = 0u;
    stretched = ntc_alarm_add16_u8_u8(stretched, in_zone, count);
    const uint_fast8_t segment = (uint_fast8_t)((unsigned)first + (unsigned)ntc_alarm_u8_of_u16_shr6(stretched));
    const uint_fast8_t within = (uint_fast8_t)(stretched & 63u);
    const uint_fast8_t t = (uint_fast8_t)(ntc_alarm_u8_of_u8_shl2((unsigned)within) & 255u); /* in the segment, times 2^8 */
    const int16_t *entry = &ntc_alarm_curve1_values[segment];
    const int_fast16_t start = (int_fast16_t)ntc_alarm_next_int16(&entry);
    const int_fast16_t end = (int_fast16_t)ntc_alarm_next_int16(&entry);
    const int_fast16_t h1 = (int_fast16_t)((int)end - (int)start);
    unsigned sum1 = (unsigned)start;
    sum1 = ntc_alarm_add16_s16_u8_shr8(sum1, h1, t);
    return (int_fast16_t)ntc_alarm_to_int(sum1);
}

/* ======== predict ======== */

/* The model. Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
NTC_ALARM_INLINE void ntc_alarm_evaluate(const ntc_alarm_input_t *x, ntc_alarm_output_t *y, bool *ok)
{
    bool unreported = true;
    bool *const indexes_ok = (ok != NULL) ? ok : &unreported; /* what indexes a table is always checked */
    const uint_fast16_t u_adc = ntc_alarm_clamp_int16(x->adc, NTC_ALARM_MIN_INPUT_ADC, NTC_ALARM_MAX_INPUT_ADC, 90, indexes_ok);
    const int_fast16_t curve1 = ntc_alarm_curve1(u_adc);
    y->celsius_x100 = (int16_t)curve1;
}

bool ntc_alarm_predict(const ntc_alarm_input_t *x, ntc_alarm_output_t *y)
{
#ifdef NTC_ALARM_NEAR
    if (!(NTC_ALARM_NEAR(ntc_alarm_curve1_zones)
          && NTC_ALARM_NEAR(ntc_alarm_curve1_values))) {
        (void)memset(y, 0, sizeof(*y));
        return false;
    }
#endif
    bool ok = true;
    ntc_alarm_evaluate(x, y, &ok);
    return ok;
}

void ntc_alarm_predict_unchecked(const ntc_alarm_input_t *x, ntc_alarm_output_t *y)
{
#ifdef NTC_ALARM_NEAR
    if (!(NTC_ALARM_NEAR(ntc_alarm_curve1_zones)
          && NTC_ALARM_NEAR(ntc_alarm_curve1_values))) {
        (void)memset(y, 0, sizeof(*y));
        return;
    }
#endif
    ntc_alarm_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

int ntc_alarm_first_out_of_range(const ntc_alarm_input_t *x)
{
    if ((x->adc < NTC_ALARM_MIN_INPUT_ADC) || (x->adc > NTC_ALARM_MAX_INPUT_ADC)) {
        return (int)NTC_ALARM_INPUT_ADC;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
NTC_ALARM_FUNCTION int32_t ntc_alarm_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

bool ntc_alarm_predict_int32(const int32_t x[NTC_ALARM_N_INPUTS], ntc_alarm_output_t *y)
{
    bool ok = true;
    ntc_alarm_input_t in;
    in.adc = (int16_t)ntc_alarm_hold(x[NTC_ALARM_INPUT_ADC], 90, 928, &ok);
    return ntc_alarm_predict(&in, y) && ok;
}

#ifdef __GNUC__
#define NTC_ALARM_NO_NUMBER __builtin_nanf("")
#else
#define NTC_ALARM_NO_NUMBER ntc_alarm_no_number()
NTC_ALARM_FUNCTION float ntc_alarm_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
NTC_ALARM_FUNCTION int32_t ntc_alarm_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

NTC_ALARM_FUNCTION bool ntc_alarm_within(const float *x, float low, float high)
{
    const int32_t rank = ntc_alarm_rank(x);
    const int32_t least = ntc_alarm_rank(&low);
    const int32_t most = ntc_alarm_rank(&high);
    return (rank >= least) && (rank <= most);
}

NTC_ALARM_INLINE bool ntc_alarm_finite(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    return (~bits & 0x7F800000u) != 0u; /* the exponent is not all ones */
}

/* A reading, held within its range. Clears *ok if it was outside, and *all_finite if it is NaN or infinite. */
NTC_ALARM_FUNCTION float ntc_alarm_hold_float(const float *x, float low, float high, bool *ok, bool *all_finite)
{
    if (ntc_alarm_within(x, low, high)) {
        return *x;
    }
    *ok = false;
    *all_finite = ntc_alarm_finite(x) && *all_finite;
    const int32_t rank = ntc_alarm_rank(x);
    return rank < ntc_alarm_rank(&low) ? low : high;
}

/* The model in float, for readings in range. */
NTC_ALARM_FUNCTION void ntc_alarm_in_float(const float x[NTC_ALARM_N_INPUTS], float y[NTC_ALARM_N_OUTPUTS])
{
    const float h1 = 1023.0f - x[NTC_ALARM_INPUT_ADC];
    const float h2 = 1.0f / h1;
    const float h3 = x[NTC_ALARM_INPUT_ADC] * h2;
    const float h4 = ntc_alarm_log(h3);
    const float h5 = 1.7282612f - 0.13461262f * h4;
    const float h6 = -22.491484f + h4 * h5;
    const float y1 = 24.981127f + h4 * h6;
    y[NTC_ALARM_OUTPUT_CELSIUS] = y1;
}

bool ntc_alarm_predict_float(const float x[NTC_ALARM_N_INPUTS], float y[NTC_ALARM_N_OUTPUTS])
{
    bool ok = true;
    bool all_finite = true;
    float held[NTC_ALARM_N_INPUTS];
    held[NTC_ALARM_INPUT_ADC] = ntc_alarm_hold_float(&x[NTC_ALARM_INPUT_ADC], 90.0f, 928.0f, &ok, &all_finite);
    ntc_alarm_in_float(held, y);
    if (!all_finite) {
        for (int k = 0; k < NTC_ALARM_N_OUTPUTS; k++) {
            y[k] = NTC_ALARM_NO_NUMBER;
        }
    }
    return ok;
}

/* Sets *x to the reading that is n from the top of the range. True if its answer is at least y. */
NTC_ALARM_FUNCTION bool ntc_alarm_reaches(uint16_t n, int16_t y, ntc_alarm_input_t *x)
{
    ntc_alarm_output_t answer;
    x->adc = (int16_t)((int32_t)NTC_ALARM_MAX_INPUT_ADC - (int32_t)n);
    const bool answered = ntc_alarm_predict(x, &answer);
    return answered && (answer.celsius_x100 >= y);
}

bool ntc_alarm_inverse(const ntc_alarm_output_t *y, ntc_alarm_input_t *x)
{
    const uint16_t last = 838u;
    uint16_t low = 0u;
    uint16_t high = last;
    /* The answers never step backwards, so bisection finds the first. */
    while (low < high) {
        const uint16_t middle = (uint16_t)(low + ((high - low) / 2u));
        if (ntc_alarm_reaches(middle, y->celsius_x100, x)) {
            high = middle;
        } else {
            low = (uint16_t)(middle + 1u);
        }
    }
    return ntc_alarm_reaches(low, y->celsius_x100, x);
}

/* ======== The helpers ======== */

NTC_ALARM_INLINE uint_fast16_t ntc_alarm_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
{
    (void)origin;
    if (ok == NULL) {
        /* Where no reading is negative, a Cortex-M0 saves a cycle by not extending the sign. */
        const unsigned reading = (low < 0) ? (unsigned)x : (unsigned)(uint16_t)x;
        return (uint_fast16_t)(reading - (unsigned)low);
    }
    const unsigned span = (unsigned)high - (unsigned)low;
#if defined(NTC_ALARM_AVR)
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
#elif defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6) && defined(__OPTIMIZE__) && defined(__GNUC__) && !defined(__CC_ARM) && !defined(NTC_ALARM_PORTABLE)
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

NTC_ALARM_INLINE uint_fast8_t ntc_alarm_u8_of_u16_shr6(unsigned v)
{
#if defined(NTC_ALARM_AVR)
    uint_fast8_t result;
    __asm__(
        "mov r0, %A[v]\n\t"         /* whole bytes just move */
        "mov %A[result], %B[v]\n\t"
        "lsl r0\n\t"                /* one bit left */
        "rol %A[result]\n\t"
        "lsl r0\n\t"                /* one bit left */
        "rol %A[result]\n\t"
        : [result] "=&r"(result) : [v] "r"(v));
    return result;
#else
    return (uint_fast8_t)(v >> 6);
#endif
}

NTC_ALARM_INLINE uint8_t ntc_alarm_next_uint8(const uint8_t **entry)
{
#ifdef NTC_ALARM_LPM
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

NTC_ALARM_INLINE unsigned ntc_alarm_add16_u8_u8(unsigned sum, uint_fast8_t a, uint_fast8_t b)
{
#if defined(NTC_ALARM_AVR) && defined(__AVR_HAVE_MUL__)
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

NTC_ALARM_INLINE uint_fast8_t ntc_alarm_u8_of_u8_shl2(unsigned v)
{
#if defined(NTC_ALARM_AVR)
    __asm__(
        "lsl %A[v]\n\t" /* one bit left */
        "lsl %A[v]\n\t" /* one bit left */
        : [v] "+r"(v));
    return (uint_fast8_t)v;
#else
    return (uint_fast8_t)(v << 2);
#endif
}

NTC_ALARM_INLINE int16_t ntc_alarm_next_int16(const int16_t **entry)
{
#ifdef NTC_ALARM_LPM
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

NTC_ALARM_INLINE int32_t ntc_alarm_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

NTC_ALARM_INLINE int32_t ntc_alarm_floor_int32(int32_t v, unsigned bits)
{
    return v < 0 ? ~(~v >> bits) : v >> bits;
}

NTC_ALARM_INLINE unsigned ntc_alarm_add16_s16_u8_shr8(unsigned sum, int_fast16_t a, uint_fast8_t b)
{
#if defined(NTC_ALARM_AVR) && defined(__AVR_HAVE_MUL__)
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
    return sum + ((unsigned)ntc_alarm_floor_int32(ntc_alarm_to_int32((uint32_t)a * (uint32_t)b), 8));
#endif
}

NTC_ALARM_INLINE int ntc_alarm_to_int(unsigned v)
{
    return v > (unsigned)-1 / 2u ? -(int)~v - 1 : (int)v;
}

NTC_ALARM_FUNCTION float ntc_alarm_log(float x)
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

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * Each feature is scaled to (feature - mean) / std. theta holds an intercept, then a weight for
 * each of: log(adc/(1023-adc)), log(adc/(1023-adc))^2, log(adc/(1023-adc))^3
 * Linking with --gc-sections drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
const float ntc_alarm_theta[4] = {
    32.74969f, -26.328293f, 2.3004837f, -0.1845424f
};
const float ntc_alarm_mean[1] = {
    -0.33647287f
};
const float ntc_alarm_std[1] = {
    1.1108876f
};

/* For `mcugen verify`: the SHA-256 of all the lines above.
 * bcc23b749786078666742778bad36d0b0f646e8380b980636c3c054b7bc0b9af */
