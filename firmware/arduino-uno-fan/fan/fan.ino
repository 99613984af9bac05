// Listens to a fan through an analog accelerometer on A0, and prints an anomaly score for each window.
// Send "l" to take the fan's present vibration as normal. That is kept in EEPROM.
#include <avr/eeprom.h>
#include <vibration.h>

const unsigned long PERIOD_US = 1000; // as in the training data
const uint16_t WINDOWS_TO_LEARN = 20;

static vibration_state_t state;
static unsigned long sampledAt;

static void storeNormal() {
  uint8_t record[VIBRATION_NORMAL_BYTES];
  vibration_normal_store(&state, record);
  eeprom_update_block(record, 0, sizeof(record));
  Serial.println(F("learnt"));
  vibration_restart(&state); // writing took longer than a sample
  sampledAt = micros();
}

void setup() {
  Serial.begin(115200);
  vibration_reset(&state);
  uint8_t record[VIBRATION_NORMAL_BYTES];
  eeprom_read_block(record, 0, sizeof(record));
  const bool loaded = vibration_normal_load(&state, record, sizeof(record)) == VIBRATION_CAL_OK;
  Serial.println(loaded ? F("normal from EEPROM") : F("normal from training"));
  sampledAt = micros();
}

void loop() {
  if (Serial.read() == 'l') {
    vibration_learn(&state, WINDOWS_TO_LEARN);
  }
  if (micros() - sampledAt < PERIOD_US) {
    return;
  }
  sampledAt += PERIOD_US;

  vibration_input_t x;
  x.adc = analogRead(A0);
  vibration_output_t y;
  const bool wasLearning = vibration_is_learning(&state);
  if (vibration_push(&state, &x, &y) != VIBRATION_WAITING) {
    Serial.print(y.score_x100 > VIBRATION_ALARM ? F("ALARM, ") : F("ok, "));
    Serial.print(y.score_x100);
    Serial.println(F("% of the threshold"));
  } else if (wasLearning && !vibration_is_learning(&state)) {
    storeNormal();
  }
}
