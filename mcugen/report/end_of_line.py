"""What calibrate and inspect say: for people, as CSV and as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcugen.model import Model
from mcugen.model.calibration import Decoded, Layout, Status, crc_of
from mcugen.support.decimals import roughly
from mcugen.support.terminal import aligned

if TYPE_CHECKING:
    from mcugen.training.fleet.end_of_line import Unit

_MOST_FAILURES = 20
_MEANINGS = {
    Status.OK: "The firmware would load it.",
    Status.BLANK: "The memory is erased, or was never written.",
    Status.DAMAGED: "It is cut short, its CRC is wrong, or it is no record at all.",
    Status.OTHER_LAYOUT: "It is a record, but for another model, or a trim of other coefficients.",
    Status.OUT_OF_LIMITS: "It is whole and for this model, but the firmware would refuse it.",
}


def verdicts(model: Model, units: Sequence["Unit"]) -> str:
    """One unit in full; of a tray, the count and the failures."""
    failed = [unit for unit in units if not unit.passed]
    if len(units) == 1:
        return _verdict(model, units[0])
    lines = [_verdict(model, unit) for unit in failed[:_MOST_FAILURES]]
    if len(failed) > _MOST_FAILURES:
        lines.append(f"... and {len(failed) - _MOST_FAILURES:,} more failed.")
    lines.append(f"{len(units) - len(failed):,} of {len(units):,} units passed.")
    if passed := [unit for unit in units if unit.passed]:
        lines[-1] += f" Of those, {_errors(model, passed)}."
    return "\n".join(lines)


def _verdict(model: Model, unit: "Unit") -> str:
    name = f"Unit {unit.name}" if unit.name else "The unit"
    if unit.passed:
        numbered = "" if unit.name == str(unit.serial) else f" Its serial number is {unit.serial}."
        return f"{name} passed, on {unit.points:,} points: {_errors(model, [unit])}.{numbered}"
    return "\n  ".join([f"{name} FAILED, and has no record.", *unit.failures])


def _errors(model: Model, units: Sequence["Unit"]) -> str:
    said, tested = [], [unit for unit in units if unit.test_points]
    for k, name in enumerate(model.output_names):
        said.append(f"the worst residual of {name} is {roughly(max(unit.worst[k] for unit in units))}")
        if tested:
            rows, worst = sum(unit.test_points for unit in tested), max(unit.test_worst[k] for unit in tested)
            said[-1] += f", and its worst error on {rows:,} test rows {roughly(worst)}"
    return "; ".join(said)


def as_row(model: Model, unit: "Unit", destination: Path) -> dict[str, object]:
    """A line of the table of verdicts."""
    row: dict[str, object] = {
        "unit": unit.name,
        "serial": unit.serial,
        "verdict": "pass" if unit.passed else "fail",
        "record": destination.name if unit.passed else "",
        "points": unit.points,
    }
    row |= {f"worst {name}": f"{unit.worst[k]:.6g}" for k, name in enumerate(model.output_names)}
    row["test points"] = unit.test_points
    for k, name in enumerate(model.output_names):
        row[f"test worst {name}"] = f"{unit.test_worst[k]:.6g}" if unit.test_worst else ""
    crc = f"{crc_of(unit.record):08x}" if unit.record else ""
    return row | {"reason": " ".join(unit.failures), "model": model.fingerprint, "crc": crc}


def as_json(unit: "Unit") -> dict[str, Any]:
    figures = {key: value for key, value in vars(unit).items() if key not in ("name", "record")}
    return {"unit": unit.name, "passed": unit.passed, **figures, "record": unit.record and unit.record.hex()}


def record(kind: str, layout: Layout, decoded: Decoded, address: int, over_nominal: bool) -> str:
    """What inspect prints of one record."""
    lines = [f"CAL_{decoded.status.name}: {_MEANINGS[decoded.status]}"]
    if decoded.counts:
        owner = f"serial number {decoded.serial}"
        if kind == "trim":
            owner = f"it loads only over the factory record whose CRC is {decoded.serial:08x}"
            owner = "for the nominal coefficients" if over_nominal else owner
        place = f"{layout.size} bytes at {address:#x}"
        lines.append(f"A {kind} record of {place}, with the layout {layout.hash:08x}; {owner}.")
        rows = [
            [
                each.name,
                *(f"{each.real(n):.7g}" for n in (count, each.nominal, each.low, each.high)),
                "" if each.low <= count <= each.high else "PAST ITS LIMITS",
            ]
            for each, count in zip(layout.parameters, decoded.counts, strict=True)
        ]
        table = aligned([["", "value", "nominal", "least", "most", ""], *rows])
        lines += ["", *map(str.rstrip, table.split("\n"))]
    return "\n".join(lines)
