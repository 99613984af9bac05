/*
 * co_float: gives co_ppm from s1, t, rh, in float. C99 or C++11, with no heap.
 *
 * Include this file, which needs no other, and call it like this:
 *   float x[CO_FLOAT_N_INPUTS];
 *   x[CO_FLOAT_INPUT_S1] = 1970.0f;
 *   x[CO_FLOAT_INPUT_T] = 19.2f;
 *   x[CO_FLOAT_INPUT_RH] = 55.0f;
 *   bool in_range = co_float_in_range(x);
 *   float y = co_float_predict(x);
 *
 * Model (linear, from 240 rows)
 *   co_ppm = -11.2822 + 0.01611932*s1 - 0.1451067*t - 0.03996036*rh
 *
 * Errors of co_ppm
 *   Against the data:  RMSE 0.1965, cross-validated; guessing: RMSE 8.373
 *                      RMSE 0.1931, worst 0.7459, on the model's own 240 rows
 *   From rounding:     at most 1.76e-05, proven for every input in range (tolerance 0.0193)
 *
 * The bound assumes IEEE float32 and no -ffast-math. Out of range, the model extrapolates.
 *
 * Ranges
 *   input  from     to
 *   s1      538   3412
 *   t      -2.3   42.2
 *   rh     -4.6  113.4
 *
 * Made by mcugen 0.3.0 from model f5bfa5dd5a8dbc2e. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"name": "co_float"}
 */
#ifndef CO_FLOAT_MCUGEN_H
#define CO_FLOAT_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SDCC miscompiles inlined functions that take pointers. SDCC 4.2 also miscompiles nested blocks after any function
 * with an empty body, so include this file before you define one. */
#ifdef __SDCC
#define CO_FLOAT_FUNCTION static
#else
#define CO_FLOAT_FUNCTION static inline
#endif

/* ======== The interface ======== */

#define CO_FLOAT_FINGERPRINT "f5bfa5dd5a8dbc2e" /* the model's, the same in each of its headers */
#define CO_FLOAT_CHECKSUM 0x132B4566UL /* this header's own, which a testbench prints */
#define CO_FLOAT_N_INPUTS 3
#define CO_FLOAT_N_OUTPUTS 1

/* Places in an array of inputs. */
enum co_float_input_index {
    CO_FLOAT_INPUT_S1,
    CO_FLOAT_INPUT_T,
    CO_FLOAT_INPUT_RH
};

/* Each input's range. */
#define CO_FLOAT_MIN_INPUT_S1 538.0f
#define CO_FLOAT_MAX_INPUT_S1 3412.0f
#define CO_FLOAT_MIN_INPUT_T (-2.3f)
#define CO_FLOAT_MAX_INPUT_T 42.2f
#define CO_FLOAT_MIN_INPUT_RH (-4.6f)
#define CO_FLOAT_MAX_INPUT_RH 113.4f

/* Takes raw readings. An input that is not finite never gives a finite answer. */
CO_FLOAT_FUNCTION float co_float_predict(const float x[CO_FLOAT_N_INPUTS]);

/* True where the bound holds. Never true of NaN or infinity, whatever the compiler's flags. */
CO_FLOAT_FUNCTION bool co_float_in_range(const float x[CO_FLOAT_N_INPUTS]);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
CO_FLOAT_FUNCTION int co_float_first_out_of_range(const float x[CO_FLOAT_N_INPUTS]);

/* ======== What predict is made of. The helpers are defined further down. ======== */

#ifdef __GNUC__
#define CO_FLOAT_INLINE static inline __attribute__((__always_inline__))
#else
#define CO_FLOAT_INLINE CO_FLOAT_FUNCTION
#endif


#ifdef __GNUC__
#define CO_FLOAT_NO_NUMBER __builtin_nanf("")
#else
#define CO_FLOAT_NO_NUMBER co_float_no_number()
CO_FLOAT_FUNCTION float co_float_no_number(void) /* not every math.h has NAN */
{
    const uint32_t bits = 0x7FC00000u;
    float x;
    (void)memcpy(&x, &bits, sizeof(x));
    return x;
}
#endif

/* An integer that is ordered as the floats are, with NaN beyond the infinities.
 * Comparing these is quick without an FPU, and -ffast-math cannot assume NaN away. */
CO_FLOAT_FUNCTION int32_t co_float_rank(const float *x)
{
    uint32_t bits;
    (void)memcpy(&bits, x, sizeof(bits));
    const uint32_t size = bits & 0x7FFFFFFFu;
    return size == bits ? (int32_t)size : -(int32_t)size;
}

CO_FLOAT_FUNCTION bool co_float_within(const float *x, float low, float high)
{
    const int32_t rank = co_float_rank(x);
    const int32_t least = co_float_rank(&low);
    const int32_t most = co_float_rank(&high);
    return (rank >= least) && (rank <= most);
}

/* ======== predict ======== */

CO_FLOAT_FUNCTION float co_float_predict(const float x[CO_FLOAT_N_INPUTS])
{
    const float y1 = -11.282197f
        + 0.01611932f * x[CO_FLOAT_INPUT_S1]
        - 0.1451067f * x[CO_FLOAT_INPUT_T]
        - 0.03996036f * x[CO_FLOAT_INPUT_RH];
    return y1;
}

/* ======== The other functions of the interface ======== */

CO_FLOAT_FUNCTION int co_float_first_out_of_range(const float x[CO_FLOAT_N_INPUTS])
{
    int first = -1;
    if (!co_float_within(&x[CO_FLOAT_INPUT_RH], CO_FLOAT_MIN_INPUT_RH, CO_FLOAT_MAX_INPUT_RH)) {
        first = (int)CO_FLOAT_INPUT_RH;
    }
    if (!co_float_within(&x[CO_FLOAT_INPUT_T], CO_FLOAT_MIN_INPUT_T, CO_FLOAT_MAX_INPUT_T)) {
        first = (int)CO_FLOAT_INPUT_T;
    }
    if (!co_float_within(&x[CO_FLOAT_INPUT_S1], CO_FLOAT_MIN_INPUT_S1, CO_FLOAT_MAX_INPUT_S1)) {
        first = (int)CO_FLOAT_INPUT_S1;
    }
    return first;
}

CO_FLOAT_FUNCTION bool co_float_in_range(const float x[CO_FLOAT_N_INPUTS])
{
    return co_float_first_out_of_range(x) < 0;
}

#ifdef __GNUC__
#define CO_FLOAT_OPTIONAL static __attribute__((__unused__))
#else
#define CO_FLOAT_OPTIONAL static
#endif

/* ======== The model as it was trained ========
 * predict runs on constants that were precomputed from these.
 * The prediction is theta[0] + sum(theta[j + 1] * (x[j] - mean[j]) / std[j]).
 * An optimizing build drops them unless firmware reads them; if kept, they take RAM on AVR.
 */
CO_FLOAT_OPTIONAL const float co_float_theta[4] = {
    15.505125f, 8.385266f, -1.2526197f, -0.6845089f
};
CO_FLOAT_OPTIONAL const float co_float_mean[3] = {
    1972.3208f, 19.23375f, 55.41f
};
CO_FLOAT_OPTIONAL const float co_float_std[3] = {
    520.1997f, 8.632404f, 17.129698f
};

#endif /* CO_FLOAT_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "float",
 *  "format": 1,
 *  "name": "co_float",
 *  "fingerprint": "f5bfa5dd5a8dbc2e",
 *  "tolerances": [0.01931063653341377],
 *  "functions": {"predict": [1.76e-05], "in_range": [], "first_out_of_range": []},
 *  "constants": ["theta"],
 *  "inputs": [
 *   {"name": "s1", "word": "s1", "index": "CO_FLOAT_INPUT_S1", "low": "538", "high": "3412"},
 *   {"name": "t", "word": "t", "index": "CO_FLOAT_INPUT_T", "low": "-23/10", "high": "211/5"},
 *   {"name": "rh", "word": "rh", "index": "CO_FLOAT_INPUT_RH", "low": "-23/5", "high": "567/5"}],
 *  "outputs": [
 *   {"name": "co_ppm", "word": "co_ppm", "index": "CO_FLOAT_OUTPUT_CO_PPM", "low": "-13265019558211987/1000000000000000", "high": "4423449688711709/100000000000000"}]}
 * 3d756554453007e833cf64963afd8703e4b86784a724577a635486cc53da4c46 */
