"""`inspect`: what a record holds, and whether the firmware would load it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcugen.api import record_files
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.model.calibration import (
    TRIM_LIMITS,
    Calibration,
    Decoded,
    Layout,
    Status,
    read_trim_limits,
    unit_model,
)
from mcugen.support import files
from mcugen.support.options import Group, Options, option, takes


@dataclass(frozen=True)
class InspectOptions(Options):
    address: int | None = option(
        record_files.read_address,
        "A",
        "Where the record is, in a dump of a whole EEPROM or flash.",
        Group.COMMON,
    )
    trim_limits: str = option(
        read_trim_limits,
        "ZERO:SPAN",
        "For a trim: those that the header was exported with.",
        Group.COMMON,
        TRIM_LIMITS,
    )


@dataclass(frozen=True, repr=False)
class Inspection:
    of: Model
    kind: str  # "factory" or "trim"
    layout: Layout
    decoded: Decoded

    @property
    def status(self) -> str:
        """What cal_load or trim_load returns: ok, blank, damaged, other_layout or out_of_limits."""
        return self.decoded.status.name.lower()

    def __bool__(self) -> bool:
        return self.decoded.status == Status.OK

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

    The options are those of `mcugen inspect`. The result is true if the firmware would load the record.
    """
    loaded, asked = as_model(model), InspectOptions.read(options)
    if loaded.classes:
        raise McugenError("A classifier has no calibration records.")
    if isinstance(record, bytes | bytearray):
        data = bytes(record[asked.address or 0 :])
    else:
        data = record_files.read(Path(record), asked.address)
    calibration = Calibration.of(loaded, asked.trim_limits)
    if calibration.factory and not calibration.trim.is_layout_of(data):
        return Inspection(loaded, "factory", calibration.factory, calibration.factory.decode(data))
    return Inspection(loaded, "trim", calibration.trim, calibration.trim.decode(data))
