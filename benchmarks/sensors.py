"""Simulated sensors whose truth is known, each with its right physical form. `trial.py` trains on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import least_squares


@dataclass(frozen=True)
class Sensor:
    low: float
    high: float
    read: Callable  # (value, celsius) -> the clean reading
    noise: float  # of a reading, in counts
    digits: int  # of the reference
    form: Callable  # (rows) -> a predictor: the right physical form, by least squares
    warm: bool = False  # whether temperature is a second input
    decades: bool = False  # whether set points are spread on a log scale
    gain_noise: float = 0.0
    rails: tuple[float, float] = (-np.inf, np.inf)

    def value(self, u):
        """The measurand at the share `u` of its range."""
        return (
            self.low * (self.high / self.low) ** u if self.decades else self.low + (self.high - self.low) * u
        )


def linear(terms, to=lambda y: y, back=lambda z: z):
    def design(d):
        columns = terms(d["raw"].to_numpy(float), d["t"].to_numpy(float) - 25 if "t" in d else None)
        return np.column_stack([np.ones(len(d)), *columns])

    def fit(rows):
        a = design(rows)
        scale = np.abs(a).max(axis=0)
        theta = np.linalg.lstsq(a / scale, to(rows["y"].to_numpy()), rcond=None)[0] / scale
        return lambda d: back(design(d) @ theta)

    return fit


def sharp_form(rows):
    def law(p, x):
        return p[0] / np.maximum(x - p[1], 1) + p[2]

    p = least_squares(lambda p: law(p, rows["raw"].to_numpy()) - rows["y"].to_numpy(), [5000, 15, 0]).x
    return lambda d: law(p, d["raw"].to_numpy())


SOC = np.array([0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100.0])
OCV = np.array([3270, 3610, 3690, 3730, 3770, 3800, 3840, 3870, 3950, 4020, 4110, 4200.0])


def lipo(soc, _=None):
    return PchipInterpolator(SOC, OCV)(soc)


def esp32(mv, _=None):
    return (mv - 130) * 1.245 + 4.2e-4 * np.maximum(mv - 2450, 0) ** 2.02


def inverse_of(read, low, high):
    """The nominal shape, inverted. The reference fits it an offset and a gain."""
    values = np.linspace(low, high, 2000)
    readings = read(values)
    return lambda x: np.interp(x, readings, values)


def ntc(c, _):
    ohms = 1e4 * np.exp(3950 * (1 / (c + 273.15) - 1 / 298.15) - 9e4 * (1 / (c + 273.15) - 1 / 298.15) ** 2)
    return 4095 * ohms / (ohms + 1e4)


def mq(ppm, t):
    rs = 20 * (ppm / 100) ** -0.45 * np.exp(-0.008 * (t - 25))
    return 4095 * 10 / (10 + rs)


def logit(x):
    return np.log(x / (4095 - x))


def type_k(c, _=None):
    """Roughly its shape, in tenths of the microvolts: nearly straight, with a ripple near 130 degrees."""
    return 3.95 * c + 2.4e-4 * c * c + 11.9 * np.exp(-1.18e-4 * (c - 127) ** 2)


def ldr(lux, _):
    return 4095 * 4.7 / (4.7 + 15 * (lux / 10) ** -0.7)


def hall(amps, _):
    """A current sensor whose core begins to saturate."""
    return 2048 + 2600 * np.tanh(amps / 32)


def humidity(percent, t):
    return 9000 + 31 * percent * (1 + 4e-4 * percent) * (1 + 1.5e-3 * (t - 25)) - 4 * (t - 25)


TYPE_K = inverse_of(type_k, -50, 950)
LIPO, ESP32 = inverse_of(lipo, -1, 101), inverse_of(esp32, 0, 3400)
SENSORS = {
    "load_cell": Sensor(
        0, 5000, lambda g, _: 84213 + 419.7 * g * (1 - 2e-7 * g), 90, 1, linear(lambda x, t: [x, x**2])
    ),
    "ntc": Sensor(
        -10,
        100,
        ntc,
        1.5,
        1,
        linear(lambda x, t: [logit(x), logit(x) ** 3], lambda y: 1 / (y + 273.15), lambda z: 1 / z - 273.15),
        rails=(1, 4094),
    ),
    "pt100": Sensor(
        -40,
        400,
        lambda c, _: 32768 / 4.3 * (1 + 3.9083e-3 * c - 5.775e-7 * c * c),
        1.0,
        2,
        linear(lambda x, t: [x, x**2]),
    ),
    "sharp_ir": Sensor(10, 80, lambda cm, _: 5400 / (cm + 1.5) + 17, 1.5, 1, sharp_form, rails=(1, 1023)),
    "mq_gas": Sensor(
        20,
        2000,
        mq,
        4,
        0,
        linear(lambda x, t: [logit(x), t], np.log, np.exp),
        warm=True,
        decades=True,
        rails=(1, 4094),
    ),
    "ph": Sensor(
        2,
        12,
        lambda p, t: 2048 - 3.7 * 0.1984 * (t + 273.15) * (p - 7),
        2.5,
        2,
        linear(lambda x, t: [x / (t + 298.15), 1 / (t + 298.15)]),
        warm=True,
    ),
    "lipo": Sensor(0, 100, lipo, 2, 1, linear(lambda x, t: [LIPO(x)])),
    "esp32": Sensor(0, 3300, esp32, 5, 0, linear(lambda x, t: [ESP32(x)]), rails=(0, 4095)),
    "photodiode": Sensor(
        1,
        1e5,
        lambda lux, _: 12 + 71.3 * lux,
        1.5,
        2,
        linear(lambda x, t: [np.log(np.maximum(x - 12, 1))], np.log, np.exp),
        decades=True,
        gain_noise=0.01,
        rails=(1, 2**24),
    ),
    "flow": Sensor(
        1,
        30,
        lambda q, _: 75 * q * (1 - 0.25 / (q + 0.6)),
        2,
        2,
        linear(lambda x, t: [x, 1 / x]),
        rails=(1, 1e6),
    ),
    "soil": Sensor(
        0, 45, lambda w, _: 1 / (1 / 2900 + w * 1.05e-5), 8, 1, linear(lambda x, t: [1 / x]), rails=(1, 4095)
    ),
    "bridge": Sensor(
        0,
        400,
        lambda p, t: 900 + 6 * (t - 25) + 52 * p * (1 - 2e-3 * (t - 25)) * (1 - 1.5e-5 * p),
        3,
        1,
        linear(lambda x, t: [x, t, x * t, x**2, x * t * t]),
        warm=True,
    ),
    "type_k": Sensor(0, 900, type_k, 1.5, 1, linear(lambda x, t: [TYPE_K(x)])),
    "ldr": Sensor(
        10, 1e4, ldr, 2, 1, linear(lambda x, t: [logit(x)], np.log, np.exp), decades=True, rails=(1, 4094)
    ),
    "hall": Sensor(-20, 20, hall, 3, 2, linear(lambda x, t: [np.arctanh((x - 2048) / 2600)])),
    "pitot": Sensor(
        5, 60, lambda v, _: 819 + 0.8 * v * v, 2, 2, linear(lambda x, t: [np.sqrt(np.maximum(x - 819, 0))])
    ),
    "echo": Sensor(
        20,
        400,
        lambda cm, t: 2e4 * cm / (331.3 + 0.606 * t),
        8,
        1,
        linear(lambda x, t: [x, x * t]),
        warm=True,
    ),
    "humidity": Sensor(10, 95, humidity, 4, 1, linear(lambda x, t: [x, t, x * t, x**2]), warm=True),
}
