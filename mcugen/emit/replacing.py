"""Putting a header in the place of another, so that no work is lost and no interface changes unseen."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from mcugen.errors import McugenError
from mcugen.ir.integers import within
from mcugen.model.calibration import trim_shares
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.spec.contract import Contract, FixedContract, Records
from mcugen.spec.fields import Field, IntegerField
from mcugen.support import ctext
from mcugen.support.terminal import listing, quoted


def check_replacement(path: Path, new: Contract, new_interface: bool) -> list[str]:
    """Refuse to replace what mcugen did not write. Otherwise as `check_interface`."""
    if new.split and (source := _text_at(beside := split.source_path(path))) and not split.is_sealed(source):
        raise McugenError(
            f"{beside} was not replaced, since mcugen did not write it or it was edited. "
            "Move it, or change --name or -o."
        )
    if not (text := _text_at(path)):
        return []
    if not contracts.maker(text):
        raise McugenError(
            f"{path} exists, and is not a file that this mcugen writes. Move it, or change --name or -o."
        )
    try:
        contracts.read(text)
    except McugenError as error:
        raise McugenError(f"{path} was not replaced. {error} Move or delete it.") from error
    if contracts.is_edited(text):
        raise McugenError(
            f"{path} was edited after mcugen wrote it, or is from 0.1.0, and was not replaced. "
            "Move or delete it."
        )
    return check_interface(str(path), text, new, new_interface)


def _text_at(path: Path) -> str:
    """Empty where there is nothing to lose."""
    text = contracts.as_text(path.read_bytes()) if path.is_file() else ""
    return text if text.strip() else ""


def check_interface(place: str, text: str, new: Contract, new_interface: bool) -> list[str]:
    """How the interface differs from `text`'s. Refuses a change that leaves firmware compiling, and wrong."""
    if (old := contracts.read(text)) is None:
        return []
    silent = list(_silent_changes(old, new))
    if silent and not new_interface:
        reasons = "".join(f"  {change} To keep it: {pin}\n" for change, pin in silent[:10])
        raise McugenError(
            f"The interface of {place} would change, and firmware that uses it would still compile:\n"
            f"{reasons}Nothing was written. To accept that, update the firmware and add --new-interface."
        )
    return [f"{place}: {change}" for change in (*(change for change, _ in silent), *_other_changes(old, new))]


def _silent_changes(old: Contract, new: Contract) -> Iterator[tuple[str, str]]:
    """Each, with the option that pins the old interface."""
    if old.inverse and new.inverse and old.inverse.direction != new.inverse.direction:
        yield (
            "The output now goes the other way as the input rises, so each comparison must be turned round.",
            "train on readings from the same circuit as before",
        )
    yield from _orphaned_records(old.calibration, new.calibration)
    if _same_job(old, new):
        yield from _field_changes(old, new)


def _same_job(old: Contract, new: Contract) -> bool:
    """A header with no column in common is of another model and not a new one."""
    return bool(_pairs(old.readings, new.readings) or _pairs(old.outputs, new.outputs))


def _field_changes(old: Contract, new: Contract) -> Iterator[tuple[str, str]]:
    """An added field is left unset by old firmware, and any other change moves the places in its arrays."""
    for side, before, after, option in (
        ("inputs", _names(old.readings), _names(new.readings), "--features"),
        ("outputs", _names(old.outputs), _names(new.outputs), "--target"),
    ):
        pin = f"train with those columns in that order, as in {option} {quoted(','.join(before))}"
        if set(before) != set(after):
            yield f"The {side} were {listing(before)}, and are now {listing(after)}.", pin
        elif before != after:
            yield f"The order of the {side} was {listing(before)}, and is now {listing(after)}.", pin
    for was, now in _pairs(_integers(old.readings), _integers(new.readings)):
        ends = f"{_number(was.low)}:{_number(was.high)}" if was.step == now.step else ":"
        pin = "--input " + quoted(f"{was.name}={ends}:{_number(was.step)}")
        if was.step != now.step:  # the array of predict_int32 has no field's name to give it away
            yield f"The step of {was.name} was {_number(was.step)}, and is now {_number(now.step)}.", pin
        elif was.type != now.type:
            yield _retyped(was, now), pin
    for was, now in _pairs(_integers(old.outputs), _integers(new.outputs)):
        if was.member == now.member and was.type != now.type:
            yield _retyped(was, now), "--output " + quoted(f"{was.name}={_number(was.step)}:{was.type}")


def _orphaned_records(old: Records | None, new: Records | None) -> Iterator[tuple[str, str]]:
    """What units in the field hold must go on loading."""
    if old is None:
        return
    retrain = "train over the model file that the shipped records were made with"
    if old.layout and not (new and new.layout == old.layout):
        yield f"Records of the layout {old.layout:08x} would no longer load.", retrain
    elif new and not all(map(within, old.limits, new.limits)):
        yield "The limits of a record are narrower, so some would no longer load.", retrain
    elif new and new.trim_layout == old.trim_layout:
        pairs = zip(trim_shares(old.trim_limits), trim_shares(new.trim_limits), strict=True)
        if any(now < was for was, now in pairs):
            yield (
                "The limits of a trim are narrower, so some would no longer load.",
                f"--trim-limits {old.trim_limits}",
            )
        elif old.trim_limits == new.trim_limits and _zero_narrower(old, new):
            yield "The outputs' ranges are narrower, so some trims would no longer load.", "the old --input"


def _zero_narrower(old: Records, new: Records) -> bool:
    if not new.output_ranges:
        return bool(old.output_ranges)
    pairs = zip(old.output_ranges, new.output_ranges, strict=False)
    return any(low < least or high > most for (low, high), (least, most) in pairs)


def _other_changes(old: Contract, new: Contract) -> Iterator[str]:
    if old.calibration and new.calibration and old.calibration.trim_layout != new.calibration.trim_layout:
        yield "Stored trims were set on another model. They will not load, and must be set again."
    if "normal_load" in old.functions and old.fingerprint != new.fingerprint:
        yield "Stored normals were learnt by another model. They will not load, and must be learnt again."
    if old.split != new.split:
        yield (
            "Its code is now in its .c. Add that to the build."
            if new.split
            else "It is one file again. Delete its .c."
        )
    if type(old) is not type(new):
        yield f"It was a {contracts.kind_of(old)} header, and is now a {contracts.kind_of(new)} one."
        return
    if old.name != new.name:
        yield f"Its names began with {old.name}, and now begin with {new.name}."
    yield from _changed_lists(old, new)
    yield from _changed_fields(old, new)


def _changed_lists(old: Contract, new: Contract) -> Iterator[str]:
    for what, before, after in (
        ("functions", list(old.functions), list(new.functions)),
        ("tables", old.constants, new.constants),
        ("clamps", _clamps(old), _clamps(new)),
        ("thresholds", _thresholds(old), _thresholds(new)),
    ):
        if set(before) != set(after):
            yield f"The {what} were {listing(before) or 'none'}, and are now {listing(after) or 'none'}."
    if not _same_job(old, new):
        yield from (change for change, _ in _field_changes(old, new))
    if old.classes != new.classes:
        were, are = (listing(each.classes) or "none" for each in (old, new))
        yield f"The classes were {were}, and are now {are}."


def _changed_fields(old: Contract, new: Contract) -> Iterator[str]:
    moved = [(was, now) for was, now in _pairs(old.readings, new.readings) if _range(was) != _range(now)]
    if moved:
        ranges = (f"{was.name} was {_range(was)}, and is now {_range(now)}" for was, now in moved)
        yield f"The range of {listing(ranges, 4, '; of ')}."
    if isinstance(old, FixedContract) and isinstance(new, FixedContract):
        for before_field, after_field in _pairs(old.outputs, new.outputs):
            if before_field.member != after_field.member:
                yield _retyped(before_field, after_field)


F = TypeVar("F", bound=Field)


def _pairs(old: Sequence[F], new: Sequence[F]) -> list[tuple[F, F]]:
    named = {field.name: field for field in new}
    return [(field, named[field.name]) for field in old if field.name in named]


def _integers(fields: Sequence[Field]) -> list[IntegerField]:
    return [field for field in fields if isinstance(field, IntegerField)]


def _names(fields: Sequence[Field]) -> list[str]:
    return [field.name for field in fields]


def _clamps(contract: Contract) -> list[str]:
    return [f"{name}={_number(low)}:{_number(high)}" for name, (low, high) in contract.clamps.items()]


def _thresholds(contract: Contract) -> list[str]:
    thresholds = contract.inverse.thresholds if contract.inverse else ()
    return [f"{each.macro}={each.reading}" for each in thresholds]


def _retyped(was: IntegerField, now: IntegerField) -> str:
    return f"The field {was.type} {was.member} is now {now.type} {now.member}."


def _range(field: Field) -> str:
    return f"{ctext.figure(field.low)} to {ctext.figure(field.high)}"


def _number(value: Fraction) -> str:
    """As --input reads it back exactly."""
    decimal = ctext.figure(value)
    return decimal if Fraction(decimal) == value else str(value)
