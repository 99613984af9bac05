/*
 * ntc_alarm: gives celsius from adc, in fixed point. C99 or C++11, with no heap.
 *
 * Compile the .c beside this file with the firmware, and call it like this:
 *   int32_t x[NTC_ALARM_N_INPUTS];
 *   x[NTC_ALARM_INPUT_ADC] = 441;
 *   ntc_alarm_output_t y;
 *   bool in_range = ntc_alarm_predict_int32(x, &y); // false if a reading had to be clamped
 *   int16_t celsius_x100_out = y.celsius_x100; // in steps of 0.01
 *   bool is_hot = x[NTC_ALARM_INPUT_ADC] <= NTC_ALARM_AT_HOT; // celsius has reached 60
 *   ntc_alarm_input_t reading;
 *   bool found = ntc_alarm_inverse(&y, &reading); // the highest reading that gives at least y
 *
 * Model (linear, from 91 rows)
 *   celsius = 24.9811270916 - 22.4914838637*log(adc/(1023-adc))
 *       + 1.72826121501*log(adc/(1023-adc))^2 - 0.134612616248*log(adc/(1023-adc))^3
 *
 * Errors of celsius
 *   Against the data:  RMSE 0.06625, cross-validated; guessing: RMSE 26.56
 *                      RMSE 0.06272, worst 0.2204, on the model's own 91 rows
 *   From rounding:     at most 0.0178, proven for every input in range (tolerance 0.02)
 *
 * Ranges
 *   input  from   to  step
 *   adc      90  928     1
 *
 * Made by mcugen 0.3.0 from model 0c00f9ec1605cd65. This file is yours, with no conditions.
 * To change it, export again: `mcugen verify` rejects an edited copy.
 * Options: {"fixed": true, "name": "ntc_alarm", "tolerance": ["0.02"], "split": true, "inverse": true, "threshold": ["hot=60"]}
 */
#ifndef NTC_ALARM_MCUGEN_H
#define NTC_ALARM_MCUGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NTC_ALARM_FINGERPRINT "0c00f9ec1605cd65" /* the model's, the same in each of its headers */
#define NTC_ALARM_CHECKSUM 0xF895875FUL /* this header's own, which a testbench prints */
#define NTC_ALARM_N_INPUTS 1
#define NTC_ALARM_N_OUTPUTS 1

/* Places in an array of inputs and of outputs. */
enum ntc_alarm_input_index {
    NTC_ALARM_INPUT_ADC
};
enum ntc_alarm_output_index {
    NTC_ALARM_OUTPUT_CELSIUS
};

/* A field's value in real units is its integer times its step. */
typedef struct {
    int16_t adc; /* adc: 90 to 928 */
} ntc_alarm_input_t;

typedef struct {
    int16_t celsius_x100; /* celsius: -1892 to 8878, in steps of 0.01 */
} ntc_alarm_output_t;

/* Each field's range, as its integers, and its step in real units. */
#define NTC_ALARM_MIN_INPUT_ADC 90
#define NTC_ALARM_MAX_INPUT_ADC 928
#define NTC_ALARM_STEP_INPUT_ADC 1.0f
#define NTC_ALARM_MIN_OUTPUT_CELSIUS (-1892)
#define NTC_ALARM_MAX_OUTPUT_CELSIUS 8878
#define NTC_ALARM_STEP_OUTPUT_CELSIUS 0.01f

/* Integers only. Returns false if an input was out of range; the answer is then that of the range's end. */
bool ntc_alarm_predict(const ntc_alarm_input_t *x, ntc_alarm_output_t *y);

/* As predict, and quicker, for readings that cannot leave their ranges. If one does, the answer means
 * nothing, though nothing undefined happens. */
void ntc_alarm_predict_unchecked(const ntc_alarm_input_t *x, ntc_alarm_output_t *y);

/* As predict, for readings (in their fields' steps) that could wrap on their way into a field. */
bool ntc_alarm_predict_int32(const int32_t x[NTC_ALARM_N_INPUTS], ntc_alarm_output_t *y);

/* As predict, in real units. For any real reading, the bound is 6.93e-05.
 * It works in float throughout, since whole steps would cost the tolerance: predict is far quicker.
 * An input that is not finite gives NaN and false. */
bool ntc_alarm_predict_float(const float x[NTC_ALARM_N_INPUTS], float y[NTC_ALARM_N_OUTPUTS]);

/* Thresholds, for a comparator or an ADC's watchdog: the highest adc for which predict gives at least
 * that much. Test with adc <= the constant.
 * A reading out of range, as from an open or shorted sensor, needs a test of its own. */
#define NTC_ALARM_AT_HOT 203 /* celsius reaches 60 */

/* Sets *x to the highest reading in range for which predict gives at least *y.
 * Returns false if there is none; *x is then the bottom of the range.
 * It calls predict up to 11 times. */
bool ntc_alarm_inverse(const ntc_alarm_output_t *y, ntc_alarm_input_t *x);

/* The place in an array of inputs of the first that is out of range, or -1 if there is none. */
int ntc_alarm_first_out_of_range(const ntc_alarm_input_t *x);

/* For firmware to read. The .c says what they hold. */
extern const float ntc_alarm_theta[4];
extern const float ntc_alarm_mean[1];
extern const float ntc_alarm_std[1];

#ifdef __cplusplus
}
#endif
#endif /* NTC_ALARM_MCUGEN_H */

/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last.
 * {"kind": "fixed",
 *  "format": 1,
 *  "name": "ntc_alarm",
 *  "fingerprint": "0c00f9ec1605cd65",
 *  "tolerances": [0.02],
 *  "functions": {"predict": [0.0178], "predict_unchecked": [0.0178], "predict_int32": [0.0178], "predict_float": [6.93e-05], "inverse": [], "first_out_of_range": []},
 *  "constants": ["theta"],
 *  "split": true,
 *  "inverse": {"direction": -1, "dip": 0, "thresholds": [{"macro": "NTC_ALARM_AT_HOT", "value": "60", "level": 6000, "reading": 203}]},
 *  "inputs": [
 *   {"name": "adc", "word": "adc", "index": "NTC_ALARM_INPUT_ADC", "low": "90", "high": "928", "member": "adc", "type": ["int16_t", 16, true], "step": "1"}],
 *  "outputs": [
 *   {"name": "celsius", "word": "celsius", "index": "NTC_ALARM_OUTPUT_CELSIUS", "low": "-473/25", "high": "4439/50", "member": "celsius_x100", "type": ["int16_t", 16, true], "step": "1/100"}]}
 * d165e39f80f88a26c4bc03b13c59fc16e17bdc9a75456ea0b5019f6b4c276173 */
