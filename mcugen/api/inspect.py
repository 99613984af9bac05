"""`inspect`: what a record holds, and whether the firmware would load it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcugen import limits
from mcugen.api import record_files
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.model.calibration import (
    TRIM_LIMITS,
    Calibration,
    Decoded,
    Layout,
    Status,
    crc_of,
    heads_in,
    read_trim_limits,
    unit_model,
)
from mcugen.spec import contract as contracts
from mcugen.support import files
from mcugen.support.options import Group, Options, option, path, takes


@dataclass(frozen=True)
class InspectOptions(Options):
    address: int | None = option(
        record_files.read_address,
        "A",
        "Read the record at this address alone. [default: search the whole file]",
        Group.COMMON,
    )
    header: Path | None = option(
        path, "FILE", "For a trim: the header whose limits it must keep.", Group.COMMON
    )
    trim_limits: str = option(
        read_trim_limits,
        "ZERO:SPAN",
        "For a trim, without --header: those that the header was exported with.",
        Group.COMMON,
        TRIM_LIMITS,
    )


@dataclass(frozen=True, repr=False)
class Inspection:
    of: Model
    kind: str  # "factory" or "trim"
    layout: Layout
    decoded: Decoded
    address: int = 0
    others: tuple["Inspection", ...] = ()  # the further records in a dump

    @property
    def status(self) -> str:
        """What cal_load or trim_load returns: ok, blank, damaged, other_layout or out_of_limits."""
        return self.decoded.status.name.lower()

    def __bool__(self) -> bool:
        return self.decoded.status == Status.OK and all(self.others)

    @property
    def over_nominal(self) -> bool:
        """Whether it is a trim that was set on the model's own coefficients."""
        return self.kind == "trim" and self.decoded.serial == (
            self.of.fleet.nominal_crc if self.of.fleet else 0
        )

    def __repr__(self) -> str:
        return f"<Inspection of a {self.kind} record: {self.status}>"

    @property
    def serial(self) -> int | None:
        return self.decoded.serial if self.decoded.counts and self.kind == "factory" else None

    @property
    def coefficients(self) -> dict[str, float]:
        pairs = zip(self.layout.parameters, self.decoded.counts, strict=False)
        return {each.name: each.real(count) for each, count in pairs}

    @property
    def model(self) -> Model:
        """This unit's own plain model, for `predict`."""
        if self.serial is None:
            raise McugenError(f"This {self.kind} record is {self.status}, and holds no unit's coefficients.")
        return unit_model(self.of, self.decoded.counts)


@takes(InspectOptions)
def inspect(model: Model | files.PathLike, record: bytes | files.PathLike, **options: Any) -> Inspection:
    """Decode a factory record or a trim: its bytes, or a file of raw bytes or Intel HEX.

    The options are those of `mcugen inspect`. In a dump, the result is the factory record if there is one,
    and `.others` has the rest. It is true if the firmware would load them all.
    """
    loaded, asked = as_model(model), InspectOptions.read(options)
    if loaded.classes:
        raise McugenError("A classifier has no calibration records.")
    runs = (
        [(0, bytes(record))] if isinstance(record, bytes | bytearray) else record_files.segments(Path(record))
    )
    calibration = (
        _of_header(loaded, asked.header) if asked.header else Calibration.of(loaded, asked.trim_limits)
    )

    def at(start: int, data: bytes, offset: int) -> Inspection:
        content = data[offset : offset + limits.RECORD_BYTES]
        kind, layout = "trim", calibration.trim
        if calibration.factory and not layout.is_layout_of(content):
            kind, layout = "factory", calibration.factory
        return Inspection(loaded, kind, layout, layout.decode(content), start + offset)

    if asked.address is not None:
        for start, data in runs:
            if start <= asked.address < start + len(data):
                return at(start, data, asked.address - start)
        hint = " In raw bytes, --address counts from the first." if runs[0][0] == 0 else ""
        raise McugenError(f"The dump has no byte at {asked.address:#x}.{hint}")
    found = [at(start, data, offset) for start, data in runs for offset in heads_in(data)]
    if whole := sorted((each for each in found if each.decoded.counts), key=lambda each: each.kind):
        first, *others = _paired(whole)
        return replace(first, others=tuple(others))
    # Firmware holds a layout's hash and its complement too, so a bare head counts only for want of better.
    found.sort(key=lambda each: each.decoded.status)
    return found[0] if found else _without_a_record(at(*runs[0], 0), runs)


def _of_header(model: Model, header: Path) -> Calibration:
    contract = contracts.read(contracts.as_text(files.read(header, limits.HEADER_BYTES)))
    if (
        contract
        and contract.fingerprint == model.fingerprint
        and (calibration := contract.calibration_of(model))
    ):
        return calibration
    raise McugenError(f"{header} is no header of this model with a cal.")


def _paired(records: list[Inspection]) -> list[Inspection]:
    """Beside factory records, a trim loads only if it was set on one of them."""
    owners = {
        crc_of(each.layout.encode(each.decoded.serial, each.decoded.counts))
        for each in records
        if each.kind == "factory"
    }
    return [
        replace(each, decoded=replace(each.decoded, status=Status.OTHER_LAYOUT))
        if each.kind == "trim" and owners and each.decoded.serial not in owners
        else each
        for each in records
    ]


def _without_a_record(first: Inspection, runs: list[tuple[int, bytes]]) -> Inspection:
    """A dump is blank only if all of it is."""
    blank = not any(data.strip(b"\xff") and data.strip(b"\0") for _, data in runs)
    return replace(first, decoded=Decoded(Status.BLANK if blank else Status.DAMAGED))
