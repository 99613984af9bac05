"""A header's contract: its interface and its promises, which it carries in its last comment.

`verify` needs nothing else of how a header was made, so a header outlives the planner that made it. The
contract's format is therefore released like a model file's: a field may be added with a default, and any
other change needs a new FORMAT and a migration. tests/fixtures has headers of each format.
"""

import hashlib
import json
import math
import re
import zlib
from fractions import Fraction
from typing import Any

import msgspec

from mcugen.errors import McugenError
from mcugen.ir.integers import FIELD_TYPES
from mcugen.model import Model
from mcugen.model.calibration import Calibration, read_trim_limits
from mcugen.spec.fields import Field, Identifier, IntegerField
from mcugen.spec.inverse import Inverse
from mcugen.support import ctext

FORMAT = 1

_OPENING = "/* For `mcugen verify`: this header's contract, and the SHA-256 of all the lines above the last."
_TRAILER = re.compile(rf"^{re.escape(_OPENING)}\n(.*?)^ \* ([0-9a-f]{{64}}) \*/$", re.MULTILINE | re.DOTALL)
_MAKER = re.compile(r"^ \* Made by mcugen (\d\S*) from model", re.MULTILINE)
_GUARD = re.compile(r"^#ifndef (\w+)_MCUGEN_H$", re.MULTILINE)
_CHECKSUM = re.compile(r"^(#define \w+_CHECKSUM 0x)([0-9A-F]{8})", re.MULTILINE)


class Records(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a header with a cal loads. With the model, `trim_limits` and `output_ranges` decide the rest."""

    trim_limits: str
    trim_layout: int
    layout: int | None = None  # of the factory record
    limits: tuple[tuple[int, int], ...] = ()  # of its counts
    output_ranges: tuple[
        tuple[float, float], ...
    ] = ()  # that the zero's limit is a share of, if not the spans
    holds_zero: bool = False  # through any number of spans. A header from 0.2.0 does not

    @classmethod
    def of(cls, calibration: Calibration) -> "Records":
        factory = calibration.factory
        return cls(
            trim_limits=calibration.trim_limits,
            trim_layout=calibration.trim.hash,
            layout=factory.hash if factory else None,
            limits=tuple((each.low, each.high) for each in factory.parameters) if factory else (),
            output_ranges=calibration.output_ranges,
            holds_zero=True,
        )


class _Contract(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    """A classifier has one tolerance and one bound, which are its margin's."""

    format: int
    name: Identifier
    fingerprint: str  # the model's
    tolerances: tuple[float, ...]
    functions: dict[str, tuple[float, ...]]  # what firmware can call, each with its bounds if it has any
    constants: tuple[str, ...] = ()  # "theta", which stands for mean and std too, and "labels"
    classes: tuple[str, ...] = ()
    clamps: dict[str, tuple[Fraction, Fraction]] = {}  # by output
    monotone: dict[
        str, int
    ] = {}  # by output: 1 if it never falls as the one input rises, -1 if it never rises
    calibration: Records | None = None
    split: bool = False  # whether the code is in a .c beside it
    inverse: Inverse | None = None  # of a fixed header with --inverse or --threshold
    samples: tuple[IntegerField, ...] = ()  # what a stream's push takes. `inputs` are then its features
    decimal_readings: bool = False  # whether trees take a float32 for its shortest decimal, or for itself

    @property
    def bounds(self) -> list[float]:
        return list(self.functions["predict"])

    def calibration_of(self, model: Model) -> Calibration | None:
        if not (records := self.calibration):
            return None
        return Calibration.of(
            model, read_trim_limits("Its contract", records.trim_limits), records.output_ranges
        )

    def output_limits(self, model: Model) -> tuple[list[float], list[float]]:
        """The least and the most that each output is saturated at."""
        limits = [self.clamps.get(name, (-math.inf, math.inf)) for name in model.output_names]
        return [float(low) for low, _ in limits], [float(high) for _, high in limits]


class FloatContract(_Contract, frozen=True, kw_only=True, tag="float"):
    inputs: tuple[Field, ...]
    outputs: tuple[Field, ...]

    @property
    def readings(self) -> tuple[Field, ...]:
        """What firmware gives it."""
        return self.samples or self.inputs

    @property
    def answers(self) -> list[str]:
        """The members of a stream's output_t."""
        return [ctext.member(field.word, Fraction(1)) for field in self.outputs]


class GivenSteps(msgspec.Struct, frozen=True, kw_only=True):
    """Steps of --input that are coarser than the data. No tolerance covers what they cost."""

    inputs: tuple[str, ...]
    bounds: tuple[float, ...]  # predict's, with the rounding to those steps; empty if it has none


class FixedContract(_Contract, frozen=True, kw_only=True, tag="fixed"):
    inputs: tuple[IntegerField, ...]
    outputs: tuple[IntegerField, ...]
    given_steps: GivenSteps | None = None

    @property
    def readings(self) -> tuple[IntegerField, ...]:
        return self.samples or self.inputs

    @property
    def answers(self) -> list[str]:
        return [field.member for field in self.outputs]


Contract = FloatContract | FixedContract


def kind_of(contract: Contract) -> str:
    return str(contract.__struct_config__.tag)


def summary(contract: Contract) -> dict[str, Any]:
    """What `--json` prints of a header."""
    promises = zip(contract.outputs, contract.tolerances, contract.bounds, strict=True)
    result: dict[str, Any] = {
        "name": contract.name,
        "fingerprint": contract.fingerprint,
        "inputs": [field.summary() for field in contract.readings],
        "outputs": [field.summary() | {"tolerance": most, "bound": bound} for field, most, bound in promises],
        "functions": {name: list(bounds) for name, bounds in contract.functions.items()},
    }
    if contract.samples:
        result["features"] = [field.summary() for field in contract.inputs]
        for output, member in zip(result["outputs"], contract.answers, strict=True):
            output["field"] = member
    if isinstance(contract, FixedContract) and contract.given_steps:
        result["given_steps"] = msgspec.to_builtins(contract.given_steps)
    if contract.monotone:
        result["monotone"] = contract.monotone
    if contract.calibration:
        result["calibration"] = msgspec.to_builtins(contract.calibration)
    if contract.inverse and contract.inverse.thresholds:
        result["thresholds"] = {each.macro: each.reading for each in contract.inverse.thresholds}
    if contract.classes:
        result |= {"classes": list(contract.classes), "margin": contract.bounds[0]}
    return result


def clamped_data(contract: Contract, model: Model) -> str | None:
    """What to say where a fixed header would clamp some of the very rows that the model's errors are from."""
    pairs = zip(model.readings, contract.readings, strict=True)
    names = [
        data.name for data, field in pairs if data.min < float(field.low) or data.max > float(field.high)
    ]
    if not (names and (isinstance(contract, FixedContract) or contract.samples)) or model.anomaly:
        return None
    listed = ", ".join(names[:5])
    return f"The data goes beyond the range of {listed}. Those rows are clamped, and err more than the model."


# ---- in a header's text ----


def sealed(code: str, contract: Contract) -> str:
    """The code with its checksum filled in, followed by its contract and the digest of both."""
    return with_contract(stamped(code), contract)


def stamped(code: str) -> str:
    return _CHECKSUM.sub(rf"\g<1>{zlib.crc32(code.encode()):08X}", code, count=1)


def with_contract(code: str, contract: Contract) -> str:
    lines = []
    for key, value in msgspec.to_builtins(contract, enc_hook=str).items():
        rows = key in ("inputs", "outputs", "samples")
        text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "]" if rows else json.dumps(value)
        lines.append(f'"{key}": {text}')
    # json.dumps writes ASCII. These two could still end the comment or form a trigraph.
    document = ("{" + ",\n ".join(lines) + "}").replace("*", r"\u002a").replace("?", r"\u003f")
    above = f"{code}\n{_OPENING}\n" + "".join(f" * {line}\n" for line in document.split("\n"))
    return f"{above} * {_digest(above)} */\n"


def as_text(source: bytes) -> str:
    """Other line ends and a byte order mark are no edit."""
    return re.sub("\r\n?", "\n", source.decode("utf-8-sig", errors="replace"))


def prefix_in(text: str) -> str:
    """A header's name in capitals, which even an edited header has."""
    return found[1] if (found := _GUARD.search(text)) else ""


def maker(text: str) -> str | None:
    """The version of mcugen that wrote a header."""
    found = _MAKER.search(text)
    return found[1] if found else None


def checksum_in(text: str) -> int | None:
    """What a compiler sees of a header's identity. Headers of 0.2.0 have none."""
    found = _CHECKSUM.search(text)
    return int(found[2], 16) if found else None


def sealed_length(text: str) -> int:
    """Up to the end of the line with the digest."""
    found = _TRAILER.search(text)
    return found.end() + 1 if found else len(text)


def is_edited(text: str) -> bool:
    found = _TRAILER.search(text)
    if not found or text[found.end() :].strip():
        return True
    return found[2] != _digest(text[: found.end(1)])


def read(text: str) -> Contract | None:
    """The contract in a header, or None if it has none. One that cannot be read raises."""
    if not (found := _TRAILER.search(text)):
        return None
    try:
        document = msgspec.json.decode(re.sub(r"(?m)^ \*", "", found[1]), type=dict[str, Any])
        if msgspec.convert(document.get("format"), int) > FORMAT:
            raise McugenError("It was made by a newer mcugen, whose contract this one cannot read.")
        contract: Contract = msgspec.convert(document, Contract, dec_hook=lambda kind, text: kind(text))
    except (msgspec.MsgspecError, ZeroDivisionError) as error:
        raise McugenError(f"It was edited: its contract cannot be read ({error}).") from error
    fields = [
        field
        for field in (*contract.samples, *contract.inputs, *contract.outputs)
        if isinstance(field, IntegerField)
    ]
    if "predict" not in contract.functions or any(field.type not in FIELD_TYPES for field in fields):
        raise McugenError("It was edited: its contract is not whole.")
    return contract


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
