/* uno FIRMWARE.elf MILLIVOLTS...: runs a sketch on a simulated Uno and prints what it sends.
 * Each argument is the voltage on A0 while one line is sent, and then any keys to type, as in 2500t.
 * 2500~200 adds a vibration of 200 mV at 47 Hz, with a little noise.
 * The file that UNO_EEPROM names holds the EEPROM, before the run and after it. */
#include <math.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_eeprom.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *serial;
static char **voltage;
static long level, vibration;

/* At the start of each conversion. */
static void convert(avr_irq_t *irq, uint32_t channel, void *chip)
{
    (void)irq, (void)channel;
    avr_t *avr = chip;
    const double swing = vibration ? vibration * sin(2 * M_PI * 47 * avr->cycle / avr->frequency) + rand() % 31 - 15 : 0;
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), (uint32_t)(level + swing));
}

static void apply(avr_t *avr)
{
    char *keys;
    level = strtol(*voltage, &keys, 10);
    vibration = *keys == '~' ? strtol(keys + 1, &keys, 10) : 0;
    convert(NULL, 0, avr);
    for (; *keys; keys++) {
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), (uint32_t)*keys);
    }
}

static void sent(avr_irq_t *irq, uint32_t byte, void *avr)
{
    (void)irq;
    fputc((int)byte, serial);
    if (byte == '\n' && *++voltage) {
        apply(avr);
    }
}

int main(int count, char **arguments)
{
    serial = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO); /* simavr's own messages */
    static elf_firmware_t firmware;
    if (count < 3 || elf_read_firmware(arguments[1], &firmware)) {
        return 2;
    }
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = 5000;

    uint32_t no_echo_or_sleep = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_or_sleep);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), sent, avr);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), convert, avr);
    voltage = &arguments[2];
    apply(avr);

    FILE *kept = getenv("UNO_EEPROM") ? fopen(getenv("UNO_EEPROM"), "r+b") : NULL;
    avr_eeprom_desc_t eeprom = {.size = 1024};
    avr_ioctl(avr, AVR_IOCTL_EEPROM_GET, &eeprom); /* points to the simulator's own bytes */
    if (kept && fread(eeprom.ee, eeprom.size, 1, kept) != 1) {
        return 2;
    }
    while (*voltage && avr->cycle < 10ull * avr->frequency && avr_run(avr) != cpu_Crashed) {
    }
    if (kept) {
        rewind(kept);
        fwrite(eeprom.ee, eeprom.size, 1, kept);
    }
    return *voltage != NULL;
}
