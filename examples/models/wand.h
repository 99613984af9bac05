/*
 * wand: gives gesture from ax, ay, az over time, in fixed point. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   static wand_state_t state;
 *   wand_reset(&state); // at start, and wherever samples were lost
 *
 *   wand_input_t x; // for each sample
 *   x.ax = 0;
 *   x.ay = -3;
 *   x.az = 999;
 *   wand_output_t y;
 *   if (wand_push(&state, &x, &y) == WAND_READY) {
 *       (void)y.gesture; // a wand_class_t
 *   }
 *
 * Model (logistic, from 60 windows)
 *   score of punch = 2.702085 + 0.002112748*std(ax) - 0.0007608357*absdiff(ax)
 *       - 0.002792779*std(ay) - 0.003259091*absdiff(ay) - 0.002503359*std(az)
 *       - 0.001910024*absdiff(az)
 *   score of shake = -3.896525 - 1.254784e-05*std(ax) + 0.004136439*absdiff(ax)
 *       - 0.0003077684*std(ay) + 0.002961669*absdiff(ay) + 0.005851311*std(az)
 *       + 0.004569843*absdiff(az)
 *   score of wave = 1.19444 - 0.0021002*std(ax) - 0.003375603*absdiff(ax) + 0.003100547*std(ay)
 *       + 0.0002974217*absdiff(ay) - 0.003347951*std(az) - 0.00265982*absdiff(az)
 *   It takes statistics of 32 samples, every 32, in exact integers.
 *
 * Errors of gesture
 *   Against the data:  100.0% right, cross-validated (5 groups by person); guessing: 33.3% right
 *                      100.0% right, on the model's own 60 windows
 *   From rounding:     the model's class wherever its two best scores differ by more than 0.0298
 *
 * Ranges
 *   input   from    to  step
 *   ax     -2989  3020     1
 *   ay     -2411  2381     1
 *   az         1  2132     1
 *
 * Made by mcugen 0.3.0 from model 56741310546c6e82. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "wand", "integer_only": true, "portable": true}
 */
#ifndef WAND_MCUGEN_H
#define WAND_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define WAND_FUNCTION static
#else
#define WAND_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define WAND_FINGERPRINT "56741310546c6e82" /* the model's, the same in each of its headers */
#define WAND_CHECKSUM 0x674ABF35UL /* this header's own, which a testbench prints */
#define WAND_N_FEATURES 6
#define WAND_N_OUTPUTS 1
#define WAND_N_CLASSES 3

/* Places in an array of inputs and of outputs. */
enum wand_feature_index {
    WAND_FEATURE_STD_AX,
    WAND_FEATURE_ABSDIFF_AX,
    WAND_FEATURE_STD_AY,
    WAND_FEATURE_ABSDIFF_AY,
    WAND_FEATURE_STD_AZ,
    WAND_FEATURE_ABSDIFF_AZ
};
enum wand_output_index {
    WAND_OUTPUT_GESTURE
};

/* An answer is one of these: the index of a class, from 0, and not its label. */
typedef enum {
    WAND_CLASS_PUNCH = 0, /* gesture is punch */
    WAND_CLASS_SHAKE = 1, /* gesture is shake */
    WAND_CLASS_WAVE = 2 /* gesture is wave */
} wand_class_t;

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t std_ax_q2;           /* std(ax): 0 to 12018, in steps of 0.25 */
    int16_t absdiff_ax_x31_div4; /* absdiff(ax): 0 to 11568, in steps of 0.129032258065 */
    int16_t std_ay_q2;           /* std(ay): 0 to 9584, in steps of 0.25 */
    int16_t absdiff_ay_x31_div4; /* absdiff(ay): 0 to 10846, in steps of 0.129032258065 */
    int16_t std_az_q3;           /* std(az): 0 to 8524, in steps of 0.125 */
    int16_t absdiff_az_x31_div2; /* absdiff(az): 0 to 15689, in steps of 0.0645161290323 */
} wand_features_t;

typedef struct {
    int16_t gesture; /* a wand_class_t: the index of the class, not its label */
} wand_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define WAND_MIN_FEATURE_STD_AX 0
#define WAND_MAX_FEATURE_STD_AX 12018
#define WAND_STEP_FEATURE_STD_AX 0.25f
#define WAND_MIN_FEATURE_ABSDIFF_AX 0
#define WAND_MAX_FEATURE_ABSDIFF_AX 11568
#define WAND_STEP_FEATURE_ABSDIFF_AX 0.12903225f
#define WAND_MIN_FEATURE_STD_AY 0
#define WAND_MAX_FEATURE_STD_AY 9584
#define WAND_STEP_FEATURE_STD_AY 0.25f
#define WAND_MIN_FEATURE_ABSDIFF_AY 0
#define WAND_MAX_FEATURE_ABSDIFF_AY 10846
#define WAND_STEP_FEATURE_ABSDIFF_AY 0.12903225f
#define WAND_MIN_FEATURE_STD_AZ 0
#define WAND_MAX_FEATURE_STD_AZ 8524
#define WAND_STEP_FEATURE_STD_AZ 0.125f
#define WAND_MIN_FEATURE_ABSDIFF_AZ 0
#define WAND_MAX_FEATURE_ABSDIFF_AZ 15689
#define WAND_STEP_FEATURE_ABSDIFF_AZ 0.06451613f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
WAND_FUNCTION bool wand_predict(const wand_features_t *x, wand_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
WAND_FUNCTION void wand_predict_unchecked(const wand_features_t *x, wand_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
WAND_FUNCTION bool wand_predict_int32(const int32_t x[WAND_N_FEATURES], wand_output_t *y);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
WAND_FUNCTION int wand_first_out_of_range(const wand_features_t *x);

/* ======== The stream: firmware pushes samples, and the header makes the features above ======== */

#define WAND_N_INPUTS 3
#define WAND_WINDOW 32 /* samples */
#define WAND_HOP 32 /* samples from one answer to the next */

/* One sample. A field's value in real units is its integer times its step. */
typedef struct {
    int16_t ax; /* ax: -2989 to 3020 */
    int16_t ay; /* ay: -2411 to 2381 */
    int16_t az; /* az: 1 to 2132 */
} wand_input_t;

#define WAND_MIN_INPUT_AX (-2989)
#define WAND_MAX_INPUT_AX 3020
#define WAND_STEP_INPUT_AX 1.0f
#define WAND_MIN_INPUT_AY (-2411)
#define WAND_MAX_INPUT_AY 2381
#define WAND_STEP_INPUT_AY 1.0f
#define WAND_MIN_INPUT_AZ 1
#define WAND_MAX_INPUT_AZ 2132
#define WAND_STEP_INPUT_AZ 1.0f

typedef enum {
    WAND_WAITING,     /* no answer on this sample */
    WAND_READY,
    WAND_OUT_OF_RANGE /* an answer, but one of its samples was clamped to its range */
} wand_status_t;

/* One channel of a window so far. Samples are measured from the bottom of their range. */
typedef struct {
    uint32_t squares; /* the sum of the squares */
    uint32_t sum; /* of the samples */
    uint32_t path; /* the sum of the sizes of the steps between them */
    uint16_t last; /* the newest */
} wand_sums_t;

/* Firmware owns one for each sensor, of at most 56 bytes. Only the functions below may write to it. */
typedef struct {
    uint16_t seen;    /* samples towards the next answer */
    uint16_t clamped; /* the answers in this many samples, from the next answer on, hold a clamped one */
    wand_sums_t sums[WAND_N_INPUTS];
} wand_state_t;

/* Call it first, and again wherever samples were lost. */
WAND_FUNCTION void wand_reset(wand_state_t *state);

/* Take one sample, at the rate of the training data. y is set unless it returns WAND_WAITING. */
WAND_FUNCTION wand_status_t wand_push(wand_state_t *state, const wand_input_t *x, wand_output_t *y);

/* In place of push: the features alone, as whole numbers of their steps. They are those of training, bit for bit. */
WAND_FUNCTION wand_status_t wand_update(wand_state_t *state, const wand_input_t *x, int32_t features[WAND_N_FEATURES]);

/* ======== What predict is made of. The helpers are defined further down. ======== */

#ifdef __GNUC__
#define WAND_INLINE static inline __attribute__((__always_inline__))
#else
#define WAND_INLINE WAND_FUNCTION
#endif

/* How far x is above low, once it is held within low and high. Clears *ok if it was outside; with no ok,
 * x is not checked. The caller goes on to measure from `origin`, which assembly may do in the same step. */
WAND_INLINE uint_fast16_t wand_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok);
/* Two's complement, without an implementation-defined conversion. It compiles to nothing. */
WAND_INLINE int32_t wand_to_int32(uint32_t v);

/* ======== predict ======== */

/* The classes' scores less the first class's, in units of 3.71627e-06.
 * Clears *ok if a reading is out of range. With no ok, it skips the range checks.
 * Sums are unsigned, so that a step on the way may wrap. Each total is proven to fit. */
WAND_INLINE void wand_scores(const wand_features_t *x, int32_t score[WAND_N_CLASSES], bool *ok)
{
    uint32_t sum1 = (uint32_t)0 - 1774371u; /* 24 bits, in units of 3.71627e-06 */
    const uint_fast16_t u_std_ax = wand_clamp_int16(x->std_ax_q2, WAND_MIN_FEATURE_STD_AX, WAND_MAX_FEATURE_STD_AX, 0, ok);
    sum1 -= (uint32_t)u_std_ax * 143u;
    const uint_fast16_t u_absdiff_ax = wand_clamp_int16(x->absdiff_ax_x31_div4, WAND_MIN_FEATURE_ABSDIFF_AX, WAND_MAX_FEATURE_ABSDIFF_AX, 0, ok);
    sum1 += (uint32_t)u_absdiff_ax * 170u;
    const uint_fast16_t u_std_ay = wand_clamp_int16(x->std_ay_q2, WAND_MIN_FEATURE_STD_AY, WAND_MAX_FEATURE_STD_AY, 0, ok);
    sum1 += (uint32_t)u_std_ay * 167u;
    const uint_fast16_t u_absdiff_ay = wand_clamp_int16(x->absdiff_ay_x31_div4, WAND_MIN_FEATURE_ABSDIFF_AY, WAND_MAX_FEATURE_ABSDIFF_AY, 0, ok);
    sum1 += (uint32_t)u_absdiff_ay * 216u;
    const uint_fast16_t u_std_az = wand_clamp_int16(x->std_az_q3, WAND_MIN_FEATURE_STD_AZ, WAND_MAX_FEATURE_STD_AZ, 0, ok);
    sum1 += (uint32_t)u_std_az * 281u;
    const uint_fast16_t u_absdiff_az = wand_clamp_int16(x->absdiff_az_x31_div2, WAND_MIN_FEATURE_ABSDIFF_AZ, WAND_MAX_FEATURE_ABSDIFF_AZ, 0, ok);
    sum1 += (uint32_t)(((unsigned)u_absdiff_az) >> 1) * 225u;
    const int32_t h1 = wand_to_int32(sum1);
    uint32_t sum2 = (uint32_t)0 - 404531u; /* 24 bits, in units of 3.71627e-06 */
    sum2 -= (uint32_t)u_std_ax * 283u;
    sum2 -= (uint32_t)u_absdiff_ax * 91u;
    sum2 += (uint32_t)u_std_ay * 396u;
    sum2 += (uint32_t)(((unsigned)u_absdiff_ay) >> 1) * 247u;
    sum2 -= (uint32_t)(((unsigned)u_std_az) >> 1) * 57u;
    sum2 -= (uint32_t)u_absdiff_az * 13u;
    const int32_t h2 = wand_to_int32(sum2);
    score[0] = 0;
    score[1] = h1;
    score[2] = h2;
}

/* The first class with the best score. */
WAND_INLINE void wand_evaluate(const wand_features_t *x, wand_output_t *y, bool *ok)
{
    int32_t score[WAND_N_CLASSES];
    wand_scores(x, score, ok);
    int32_t best = score[0];
    uint_fast8_t choice = 0u;
    if (score[1] > best) {
        best = score[1];
        choice = 1u;
    }
    if (score[2] > best) {
        choice = 2u;
    }
    y->gesture = (int16_t)choice;
}

WAND_FUNCTION bool wand_predict(const wand_features_t *x, wand_output_t *y)
{
    bool ok = true;
    wand_evaluate(x, y, &ok);
    return ok;
}

WAND_FUNCTION void wand_predict_unchecked(const wand_features_t *x, wand_output_t *y)
{
    wand_evaluate(x, y, NULL);
}

/* ======== The other functions of the interface ======== */

WAND_FUNCTION int wand_first_out_of_range(const wand_features_t *x)
{
    if ((x->std_ax_q2 < WAND_MIN_FEATURE_STD_AX) || (x->std_ax_q2 > WAND_MAX_FEATURE_STD_AX)) {
        return (int)WAND_FEATURE_STD_AX;
    }
    if ((x->absdiff_ax_x31_div4 < WAND_MIN_FEATURE_ABSDIFF_AX) || (x->absdiff_ax_x31_div4 > WAND_MAX_FEATURE_ABSDIFF_AX)) {
        return (int)WAND_FEATURE_ABSDIFF_AX;
    }
    if ((x->std_ay_q2 < WAND_MIN_FEATURE_STD_AY) || (x->std_ay_q2 > WAND_MAX_FEATURE_STD_AY)) {
        return (int)WAND_FEATURE_STD_AY;
    }
    if ((x->absdiff_ay_x31_div4 < WAND_MIN_FEATURE_ABSDIFF_AY) || (x->absdiff_ay_x31_div4 > WAND_MAX_FEATURE_ABSDIFF_AY)) {
        return (int)WAND_FEATURE_ABSDIFF_AY;
    }
    if ((x->std_az_q3 < WAND_MIN_FEATURE_STD_AZ) || (x->std_az_q3 > WAND_MAX_FEATURE_STD_AZ)) {
        return (int)WAND_FEATURE_STD_AZ;
    }
    if ((x->absdiff_az_x31_div2 < WAND_MIN_FEATURE_ABSDIFF_AZ) || (x->absdiff_az_x31_div2 > WAND_MAX_FEATURE_ABSDIFF_AZ)) {
        return (int)WAND_FEATURE_ABSDIFF_AZ;
    }
    return -1;
}

/* x, held within low and high. Clears *ok if it was outside. */
WAND_FUNCTION int32_t wand_hold(int32_t x, int32_t low, int32_t high, bool *ok)
{
    const int32_t held = x < low ? low : x > high ? high : x;
    if (held != x) {
        *ok = false;
    }
    return held;
}

WAND_FUNCTION bool wand_predict_int32(const int32_t x[WAND_N_FEATURES], wand_output_t *y)
{
    bool ok = true;
    wand_features_t in;
    in.std_ax_q2 = (int16_t)wand_hold(x[WAND_FEATURE_STD_AX], 0, 12018, &ok);
    in.absdiff_ax_x31_div4 = (int16_t)wand_hold(x[WAND_FEATURE_ABSDIFF_AX], 0, 11568, &ok);
    in.std_ay_q2 = (int16_t)wand_hold(x[WAND_FEATURE_STD_AY], 0, 9584, &ok);
    in.absdiff_ay_x31_div4 = (int16_t)wand_hold(x[WAND_FEATURE_ABSDIFF_AY], 0, 10846, &ok);
    in.std_az_q3 = (int16_t)wand_hold(x[WAND_FEATURE_STD_AZ], 0, 8524, &ok);
    in.absdiff_az_x31_div2 = (int16_t)wand_hold(x[WAND_FEATURE_ABSDIFF_AZ], 0, 15689, &ok);
    return wand_predict(&in, y) && ok;
}

/* ======== The stream ======== */

/* What every sample runs is inlined. The rest is kept apart, so that push has few registers to save. */
#ifdef __GNUC__
#define WAND_OFTEN static inline __attribute__((__always_inline__))
#define WAND_SELDOM static __attribute__((__noinline__, __unused__))
#else
#define WAND_OFTEN WAND_FUNCTION
#define WAND_SELDOM WAND_FUNCTION
#endif

/* ax, clamped, and measured from the bottom of its range. */
WAND_OFTEN uint_fast16_t wand_sample_ax(wand_state_t *state, const wand_input_t *x)
{
    uint_fast16_t u = (uint_fast16_t)x->ax - (uint_fast16_t)WAND_MIN_INPUT_AX;
    if (u > 6009u) {
        u = x->ax < WAND_MIN_INPUT_AX ? 0u : 6009u;
        state->clamped = (uint16_t)(state->seen + 1u);
    }
    return u;
}

/* ay, clamped, and measured from the bottom of its range. */
WAND_OFTEN uint_fast16_t wand_sample_ay(wand_state_t *state, const wand_input_t *x)
{
    uint_fast16_t u = (uint_fast16_t)x->ay - (uint_fast16_t)WAND_MIN_INPUT_AY;
    if (u > 4792u) {
        u = x->ay < WAND_MIN_INPUT_AY ? 0u : 4792u;
        state->clamped = (uint16_t)(state->seen + 1u);
    }
    return u;
}

/* az, clamped, and measured from the bottom of its range. */
WAND_OFTEN uint_fast16_t wand_sample_az(wand_state_t *state, const wand_input_t *x)
{
    uint_fast16_t u = (uint_fast16_t)x->az - (uint_fast16_t)WAND_MIN_INPUT_AZ;
    if (u > 2131u) {
        u = x->az < WAND_MIN_INPUT_AZ ? 0u : 2131u;
        state->clamped = (uint16_t)(state->seen + 1u);
    }
    return u;
}

/* A window's first sample. */
WAND_SELDOM void wand_open(wand_sums_t *sums, uint_fast16_t u)
{
    sums->squares = (uint32_t)u * (uint32_t)u;
    sums->sum = (uint32_t)u;
    sums->path = 0u;
    sums->last = (uint16_t)u;
}

/* Each later one. */
WAND_OFTEN void wand_add(wand_sums_t *sums, uint_fast16_t u)
{
    sums->sum += (uint32_t)u;
    sums->squares += (uint32_t)u * (uint32_t)u;
    const uint_fast16_t last = sums->last;
    sums->last = (uint16_t)u;
    if (u < last) {
        sums->path += (uint32_t)(last - u);
    } else {
        sums->path += (uint32_t)(u - last);
    }
}

/* The square root, rounded down, a bit at a time. */
WAND_SELDOM uint32_t wand_root(uint32_t square)
{
    uint32_t left = square;
    uint32_t root = 0u;
    for (uint32_t bit = (uint32_t)1u << 28; bit != 0u; bit >>= 2) {
        const uint32_t trial = root + bit;
        root >>= 1;
        if (left >= trial) {
            left -= trial;
            root += bit;
        }
    }
    return (uint32_t)root;
}

/* The standard deviation, times the window, over 2^shift. The variance is exact, however quiet the signal. */
WAND_SELDOM uint32_t wand_deviation(const wand_sums_t *sums, uint_fast8_t shift)
{
    const uint64_t squares = sums->squares;
    const uint64_t variance = (squares * 32u) - ((uint64_t)sums->sum * sums->sum);
    return wand_root((uint32_t)((variance >> shift) >> shift));
}

/* A classifier's measure of roughness saturates well above any window of its training, as in Python. */
WAND_FUNCTION uint32_t wand_at_most(uint32_t count, uint32_t most)
{
    return count < most ? count : most;
}

WAND_SELDOM void wand_open_all(wand_state_t *state, const wand_input_t *x)
{
    wand_open(&state->sums[0], (uint_fast16_t)wand_sample_ax(state, x));
    wand_open(&state->sums[1], (uint_fast16_t)wand_sample_ay(state, x));
    wand_open(&state->sums[2], (uint_fast16_t)wand_sample_az(state, x));
}

WAND_OFTEN void wand_add_all(wand_state_t *state, const wand_input_t *x)
{
    uint_fast16_t u = (uint_fast16_t)wand_sample_ax(state, x);
    wand_add(&state->sums[0], u);
    u = (uint_fast16_t)wand_sample_ay(state, x);
    wand_add(&state->sums[1], u);
    u = (uint_fast16_t)wand_sample_az(state, x);
    wand_add(&state->sums[2], u);
}

/* True if an answer is due. */
WAND_OFTEN bool wand_take(wand_state_t *state, const wand_input_t *x)
{
    if (state->seen == 0u) {
        wand_open_all(state, x);
    } else {
        wand_add_all(state, x);
    }
    state->seen++;
    return state->seen == 32u;
}

WAND_SELDOM wand_status_t wand_finish(wand_state_t *state, wand_features_t *features)
{
    const wand_status_t status = state->clamped > 0u ? WAND_OUT_OF_RANGE : WAND_READY;
    {
        const wand_sums_t *sums = &state->sums[0];
        features->std_ax_q2 = (int16_t)((int32_t)wand_deviation(sums, 3u));
        features->absdiff_ax_x31_div4 = (int16_t)((int32_t)wand_at_most(sums->path >> 2, 11568UL));
    }
    {
        const wand_sums_t *sums = &state->sums[1];
        features->std_ay_q2 = (int16_t)((int32_t)wand_deviation(sums, 3u));
        features->absdiff_ay_x31_div4 = (int16_t)((int32_t)wand_at_most(sums->path >> 2, 10846UL));
    }
    {
        const wand_sums_t *sums = &state->sums[2];
        features->std_az_q3 = (int16_t)((int32_t)wand_deviation(sums, 2u));
        features->absdiff_az_x31_div2 = (int16_t)((int32_t)wand_at_most(sums->path >> 1, 15689UL));
    }
    state->clamped = state->clamped > 32u ? (uint16_t)(state->clamped - 32u) : 0u;
    state->seen = 0u;
    return status;
}

/* The features' ranges are all that samples in range can give. Apart from finish, it can share its stack. */
WAND_SELDOM void wand_decide(const wand_features_t *features, wand_output_t *y)
{
    wand_predict_unchecked(features, y);
}

WAND_SELDOM wand_status_t wand_answer(wand_state_t *state, wand_output_t *y)
{
    wand_features_t features;
    const wand_status_t status = wand_finish(state, &features);
    wand_decide(&features, y);
    return status;
}

WAND_FUNCTION void wand_reset(wand_state_t *state)
{
    (void)memset(state, 0, sizeof(*state));
}

WAND_FUNCTION wand_status_t wand_push(wand_state_t *state, const wand_input_t *x, wand_output_t *y)
{
    return wand_take(state, x) ? wand_answer(state, y) : WAND_WAITING;
}

WAND_FUNCTION wand_status_t wand_update(wand_state_t *state, const wand_input_t *x, int32_t features[WAND_N_FEATURES])
{
    wand_status_t status = WAND_WAITING;
    if (wand_take(state, x)) {
        wand_features_t fields;
        status = wand_finish(state, &fields);
        features[WAND_FEATURE_STD_AX] = (int32_t)fields.std_ax_q2;
        features[WAND_FEATURE_ABSDIFF_AX] = (int32_t)fields.absdiff_ax_x31_div4;
        features[WAND_FEATURE_STD_AY] = (int32_t)fields.std_ay_q2;
        features[WAND_FEATURE_ABSDIFF_AY] = (int32_t)fields.absdiff_ay_x31_div4;
        features[WAND_FEATURE_STD_AZ] = (int32_t)fields.std_az_q3;
        features[WAND_FEATURE_ABSDIFF_AZ] = (int32_t)fields.absdiff_az_x31_div2;
    }
    return status;
}

/* ======== The helpers ======== */

WAND_INLINE uint_fast16_t wand_clamp_int16(int16_t x, int16_t low, int16_t high, int16_t origin, bool *ok)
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

WAND_INLINE int32_t wand_to_int32(uint32_t v)
{
    return v > (uint32_t)-1 / 2u ? -(int32_t)~v - 1 : (int32_t)v;
}

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The score is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * theta
 *   -0.013716856, 0.73884153, -0.13231128, -0.8733371, -0.70177805, -0.26674768, -0.27382618
 *   -0.008826058, -0.00438806, 0.7193372, -0.096243046, 0.6377344, 0.62349164, 0.65514517
 *   0.022542914, -0.73445344, -0.58702594, 0.9695801, 0.06404365, -0.35674393, -0.381319
 * mean
 *   543.1042, 248.18495, 610.25, 336.5699, 219.28958, 169.76236
 * std
 *   349.70645, 173.90256, 312.7126, 215.3294, 106.55589, 143.36272
 */

#endif /* WAND_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "wand",
 *  "fingerprint": "56741310546c6e82",
 *  "tolerances": [0.03083200076404517],
 *  "functions": {"predict": [0.0298], "predict_unchecked": [0.0298], "predict_int32": [0.0298], "first_out_of_range": [], "reset": [], "push": [], "update": []},
 *  "classes": ["punch", "shake", "wave"],
 *  "samples": [
 *   {"name": "ax", "word": "ax", "index": "WAND_INPUT_AX", "low": "-2989", "high": "3020", "member": "ax", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "ay", "word": "ay", "index": "WAND_INPUT_AY", "low": "-2411", "high": "2381", "member": "ay", "type": ["int16_t", 16, true], "step": "1"},
 *   {"name": "az", "word": "az", "index": "WAND_INPUT_AZ", "low": "1", "high": "2132", "member": "az", "type": ["int16_t", 16, true], "step": "1"}],
 *  "inputs": [
 *   {"name": "std(ax)", "word": "std_ax", "index": "WAND_FEATURE_STD_AX", "low": "0", "high": "6009/2", "member": "std_ax_q2", "type": ["int16_t", 16, true], "step": "1/4"},
 *   {"name": "absdiff(ax)", "word": "absdiff_ax", "index": "WAND_FEATURE_ABSDIFF_AX", "low": "0", "high": "46272/31", "member": "absdiff_ax_x31_div4", "type": ["int16_t", 16, true], "step": "4/31"},
 *   {"name": "std(ay)", "word": "std_ay", "index": "WAND_FEATURE_STD_AY", "low": "0", "high": "2396", "member": "std_ay_q2", "type": ["int16_t", 16, true], "step": "1/4"},
 *   {"name": "absdiff(ay)", "word": "absdiff_ay", "index": "WAND_FEATURE_ABSDIFF_AY", "low": "0", "high": "43384/31", "member": "absdiff_ay_x31_div4", "type": ["int16_t", 16, true], "step": "4/31"},
 *   {"name": "std(az)", "word": "std_az", "index": "WAND_FEATURE_STD_AZ", "low": "0", "high": "2131/2", "member": "std_az_q3", "type": ["int16_t", 16, true], "step": "1/8"},
 *   {"name": "absdiff(az)", "word": "absdiff_az", "index": "WAND_FEATURE_ABSDIFF_AZ", "low": "0", "high": "31378/31", "member": "absdiff_az_x31_div2", "type": ["int16_t", 16, true], "step": "2/31"}],
 *  "outputs": [
 *   {"name": "gesture", "word": "gesture", "index": "WAND_OUTPUT_GESTURE", "low": "0", "high": "2", "member": "gesture", "type": ["int16_t", 16, true], "step": "1"}]}
 * 397c1434e82f7a8ee606712524f5b8cc0b88a42307ebe1f6347f2a43a914e85b */
