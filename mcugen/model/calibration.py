"""The two records that a unit keeps: the factory's coefficients, and the trim that is set on the device.

The model file alone defines their bytes, and shipped units hold them, so nothing here may change.
docs/fleet.md describes them, and templates/calibration.j2 reads them on the chip.
"""

import hashlib
import math
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction

import msgspec
import numpy as np

from mcugen.errors import McugenError
from mcugen.model.fleet import Fleet
from mcugen.model.layers import Layer, Layers
from mcugen.model.model import Model
from mcugen.support.arrays import Floats, Integers

_HEAD = struct.Struct("<III")  # the layout's hash, its complement, and the serial number
FIRST_COUNT = _HEAD.size  # its place in a record, in bytes
FLASH_WORD = 8  # bytes: the widest that flash is programmed in
TRIM_BITS = 24  # a trim's resolution, as a share of the output's span and of a gain of one
TRIMS = ("zero", "pivot", "gain")
TRIM_LIMITS = "50%:20%"  # of the zero, as a share of the output's range, and of the gain
_MOST_TRIM_COUNT = 2**30 - 1  # so that a zero and a pivot add up in 32 bits
_SAMPLES = 256
_WIDEST_TRIMS = 400, 75  # percent

Ranges = tuple[tuple[float, float], ...]


class Status(IntEnum):
    """What cal_load and trim_load return."""

    OK = 0
    BLANK = 1
    DAMAGED = 2
    OTHER_LAYOUT = 3
    OUT_OF_LIMITS = 4


@dataclass(frozen=True)
class Parameter:
    """A number in a record. Its count stands for origin + count * step."""

    name: str
    step: Fraction
    low: int
    high: int
    nominal: int
    origin: Fraction = Fraction(0)

    def real(self, count: int) -> float:
        return float(self.origin + count * self.step)

    def outside(self, count: int) -> str:
        low, high = self.real(self.low), self.real(self.high)
        return f"{self.name} is {self.real(count):.6g}, past its limits of {low:.6g} to {high:.6g}"


@dataclass(frozen=True)
class Decoded:
    status: Status
    serial: int = 0
    counts: tuple[int, ...] = ()  # where the record is whole and of this layout


@dataclass(frozen=True)
class Layout:
    hash: int
    parameters: tuple[Parameter, ...]

    @property
    def size(self) -> int:
        return math.ceil((_HEAD.size + 4 * len(self.parameters) + 4) / FLASH_WORD) * FLASH_WORD

    @property
    def nominal(self) -> list[int]:
        return [each.nominal for each in self.parameters]

    def encode(self, serial: int, counts: Sequence[int]) -> bytes:
        head = _HEAD.pack(self.hash, self.hash ^ 0xFFFFFFFF, serial)
        content = (head + struct.pack(f"<{len(counts)}i", *counts)).ljust(self.size - 4, b"\0")
        return content + struct.pack("<I", zlib.crc32(content))

    def decode(self, data: bytes) -> Decoded:
        """As the firmware does. Bytes past the record's end are ignored."""
        data = data[: self.size]
        if not data.strip(b"\xff") or not data.strip(b"\0"):
            return Decoded(Status.BLANK)
        if not starts_a_record(data):
            return Decoded(Status.DAMAGED)
        if not self.is_layout_of(data):
            return Decoded(Status.OTHER_LAYOUT)
        if len(data) < self.size or zlib.crc32(data[:-4]) != crc_of(data):
            return Decoded(Status.DAMAGED)
        *_, serial = _HEAD.unpack_from(data)
        counts = struct.unpack_from(f"<{len(self.parameters)}i", data, _HEAD.size)
        return Decoded(Status.OUT_OF_LIMITS if self.beyond_limits(counts) else Status.OK, serial, counts)

    def accepts_all_of(self, other: "Layout") -> bool:
        pairs = zip(self.parameters, other.parameters, strict=False)
        return self.hash == other.hash and all(a.low <= b.low and b.high <= a.high for a, b in pairs)

    def is_layout_of(self, data: bytes) -> bool:
        return data.startswith(self.hash.to_bytes(4, "little"))

    def beyond_limits(self, counts: Sequence[int]) -> list[tuple[Parameter, int]]:
        pairs = zip(self.parameters, counts, strict=True)
        return [(each, count) for each, count in pairs if not each.low <= count <= each.high]


def starts_a_record(data: bytes) -> bool:
    """Of any layout, whose length is unknown. A hash is odd and below 2^31, and its complement follows."""
    found, complement, _ = _HEAD.unpack_from(data) if len(data) >= _HEAD.size else (0, 0, 0)
    return bool(found & 0x80000001 == 1 and found ^ complement == 0xFFFFFFFF)


def heads_in(dump: bytes) -> list[int]:
    """The offsets at which a record of any layout may start."""
    data = np.frombuffer(dump, np.uint8)
    opposed = (data[:-4] ^ data[4:]) == 0xFF
    paired = opposed[:-3] & opposed[1:-2] & opposed[2:-1] & opposed[3:]
    return [at for at in np.flatnonzero(paired).tolist() if starts_a_record(dump[at : at + _HEAD.size])]


def serial_in(record: bytes) -> int:
    return int(_HEAD.unpack_from(record)[2])


def crc_of(record: bytes) -> int:
    """The CRC that a record ends in."""
    return int.from_bytes(record[-4:], "little")


def fleet_of(model: Model) -> tuple[Fleet, Layers]:
    if not (model.fleet and model.linear):
        raise McugenError("This model is the same for every unit, so it has no record. Train it with --unit.")
    return model.fleet, model.linear


def factory_layout(model: Model) -> Layout:
    """Each output's theta in turn. The hash covers what a count means, and neither nominal nor limits."""
    fleet, body = fleet_of(model)
    terms = ["intercept", *map(body.term_name, body.terms)]
    prefixes = [f"{name}: " for name in model.output_names] if len(model.outputs) > 1 else [""]
    parameters = tuple(
        Parameter(prefix + term, Fraction(step), low, high, int(value / step))
        for prefix, own, theta in zip(prefixes, fleet.outputs, body.layers[0].theta, strict=True)
        for term, value, step, low, high in zip(terms, theta, own.steps, own.low, own.high, strict=True)
    )
    steps = [own.steps for own in fleet.outputs]
    return Layout(_hash("factory", *_meaning(model), body.mean, body.std, steps), parameters)


def nominal_crc(model: Model) -> int:
    """That of the record which the nominal unit would have."""
    layout = factory_layout(model)
    return crc_of(layout.encode(0, layout.nominal))


def _meaning(model: Model) -> list[object]:
    _, body = fleet_of(model)
    return [body.features, body.terms, [each.form or each.name for each in model.outputs]]


def can_share_layout(old: Model, new: Model) -> bool:
    if not (old.fleet and new.fleet):
        return False
    return _meaning(old) == _meaning(new) and old.fleet.has_intercept == new.fleet.has_intercept


def read_trim_limits(flag: str, value: object) -> str:
    """ZERO:SPAN, each in percent."""
    text = ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    found = re.fullmatch(r"(\d{1,3}(?:\.\d{1,6})?)%:(\d{1,3}(?:\.\d{1,6})?)%", text, re.ASCII)
    if not (
        found and all(0 < float(n) <= most for n, most in zip(found.groups(), _WIDEST_TRIMS, strict=True))
    ):
        raise McugenError(
            f"{flag} takes ZERO:SPAN, as in {TRIM_LIMITS}, above 0 and at most "
            f"{_WIDEST_TRIMS[0]}%:{_WIDEST_TRIMS[1]}%, not {value!r}."
        )
    return text


def trim_shares(limits: str) -> list[Fraction]:
    return [Fraction(share.removesuffix("%")) / 100 for share in limits.split(":")]


def output_ranges(model: Model, inputs: Sequence[tuple[float, float]]) -> Floats:
    """Each output's least and most answer, sampled over these ranges of the inputs and at their corners."""
    low, high = np.array(inputs).T
    rng = np.random.default_rng(0)
    shares = np.vstack([rng.integers(2, size=(_SAMPLES, len(low))), rng.random((_SAMPLES, len(low)))])
    y = model.scores(low + shares * (high - low))
    finite = np.isfinite(y)
    return np.column_stack([y.min(0, where=finite, initial=np.inf), y.max(0, where=finite, initial=-np.inf)])


def trim_layout(model: Model, limits: str, ranges: Ranges = ()) -> Layout:
    """For each output, with y as it is untrimmed: y + zero + gain * (y - pivot).

    The pivot is y where the zero was set, so that a new gain leaves the zero alone. The target's span
    sets the steps and the hash. `ranges` are the outputs' own where they pass it, and only widen the limits.
    """
    zero, gain = trim_shares(limits)
    if model.fleet:
        owner, spans = str(factory_layout(model).hash), [own.span for own in model.fleet.outputs]
    else:
        owner, spans = model.fingerprint, [(output.min, output.max) for output in model.outputs]
    parameters = []
    for name, (least, most), ends in zip(model.output_names, spans, ranges or spans, strict=True):
        low, high = Fraction(least), Fraction(most)
        span = high - low or abs(high) or Fraction(1)
        step = Fraction(2) ** (math.frexp(span)[1] - TRIM_BITS)
        middle, reach = (low + high) / 2 // step * step, int(span / step)
        pivot = -middle if abs(middle) <= reach * step else low - middle  # zero itself, unless it is far off
        below = max(int((low - Fraction(ends[0])) / step), 0)
        above = max(int((Fraction(ends[1]) - high) / step), 0)
        most_zero = min(math.ceil(zero * (below + reach + above)), _MOST_TRIM_COUNT)
        most_gain = math.ceil(gain * 2**TRIM_BITS)
        # A zero may be set anywhere that it can reach.
        most_pivot = min(reach // 2 + max(below, above) + max(reach // 2, most_zero), _MOST_TRIM_COUNT)
        parameters += [
            Parameter(f"{name}: zero", step, -most_zero, most_zero, 0),
            Parameter(f"{name}: pivot", step, -most_pivot, most_pivot, int(pivot / step), middle),
            Parameter(f"{name}: gain", Fraction(1, 2**TRIM_BITS), -most_gain, most_gain, 0),
        ]
    return Layout(_hash("trim", owner, spans), tuple(parameters))


def _hash(*parts: object) -> int:
    """Never all zeros or all ones, which erased and half-written memory hold."""
    digest = hashlib.sha256(msgspec.msgpack.encode(parts)).digest()
    return int.from_bytes(digest[:4], "little") & 0x7FFFFFFF | 1


def unit_model(model: Model, counts: Sequence[int]) -> Model:
    """The plain model that a factory record's counts stand for."""
    fleet, body = fleet_of(model)
    theta = np.reshape(counts, (len(fleet.outputs), -1)) * [own.steps for own in fleet.outputs]
    layer = Layer(theta=tuple(map(tuple, theta.tolist())))
    return msgspec.structs.replace(model, body=msgspec.structs.replace(body, layers=(layer,)), fleet=None)


@dataclass(frozen=True)
class Calibration:
    """All that a header reads at run time: the factory's counts, if it has any, and then the trim's."""

    factory: Layout | None
    trim: Layout
    trim_limits: str
    output_ranges: Ranges = ()  # where --input takes the outputs past their targets' spans

    @classmethod
    def of(cls, model: Model, trim_limits: str, ranges: Ranges = ()) -> "Calibration":
        factory = factory_layout(model) if model.fleet else None
        return cls(factory, trim_layout(model, trim_limits, ranges), trim_limits, ranges)

    def reach(self, model: Model) -> list[str]:
        """How far each output can be trimmed, in words."""
        zeros, gain = self.trim.parameters[:: len(TRIMS)], self.trim_limits.split(":")[1]
        return [
            f"the zero of {output.name} by {f'{zero.real(zero.high):.6g} {output.unit}'.strip()}, "
            f"and its gain by {gain}"
            for output, zero in zip(model.outputs, zeros, strict=True)
        ]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*(self.factory.parameters if self.factory else ()), *self.trim.parameters)

    @property
    def nominal(self) -> list[int]:
        return [each.nominal for each in self.parameters]

    @property
    def most_gain(self) -> float:
        """The most that a trim multiplies an answer by, and so its error."""
        return float(1 + trim_shares(self.trim_limits)[1])

    def trim_indices(self, output: int) -> range:
        """Where an output's zero, pivot and gain are among the counts."""
        first = len(self.parameters) - len(self.trim.parameters) + len(TRIMS) * output
        return range(first, first + len(TRIMS))

    def trimmed(self, y: Floats, counts: Integers) -> Floats:
        """Rows of outputs, each after the trim that has that row's counts."""
        origins, steps = np.array(
            [(each.origin, each.step) for each in self.trim.parameters], dtype=np.float64
        ).T
        zero, pivot, gain = np.moveaxis((origins + counts * steps).reshape(*y.shape, len(TRIMS)), -1, 0)
        result: Floats = y + zero + gain * (y - pivot)
        return result
