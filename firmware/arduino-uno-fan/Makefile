PORT ?= /dev/ttyACM0
MCUGEN ?= mcugen
# Where Debian and Ubuntu keep the Arduino core. Their copy compiles only with DECIMAL_DIG defined.
ARDUINO_FLAGS ?= -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder -tools /usr/bin \
	-prefs "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"

include $(or $(shell $(MCUGEN) path make),$(error mcugen is not on the PATH))
vibration_DATA = simulated_fan.csv
vibration_OPTIONS = --model anomaly --window 128 --false-alarms 2% --fixed --output score=0.01
$(call mcugen_header,vibration,build/libraries/vibration)

IMAGE = build/sketch/fan.ino

.PHONY: all flash run clean
all: $(IMAGE).hex

$(IMAGE).hex: fan/fan.ino build/libraries/vibration/vibration.h
	mkdir -p build/sketch
	arduino-builder -compile $(ARDUINO_FLAGS) -fqbn arduino:avr:uno \
		-libraries "$(CURDIR)/build/libraries" -build-path "$(CURDIR)/build/sketch" $<

flash: $(IMAGE).hex
	avrdude -p atmega328p -c arduino -P "$(PORT)" -b 115200 -D -U flash:w:$<:i

run: $(IMAGE).hex
	simavr -m atmega328p -f 16000000 $(IMAGE).elf

clean:
	rm -rf build
