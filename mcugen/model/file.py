"""Reading a model file, of this format or of any earlier one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model.calibration import factory_layout
from mcugen.model.model import FORMAT, Model
from mcugen.support import files
from mcugen.support.terminal import listing

Document = dict[str, Any]


def _from_format_1(document: Document) -> Document:
    """Format 1 had one kind of body, whose fields stood at the top."""
    fields = ("features", "scaler", "mean", "std", "terms", "layers")
    body = {name: document.pop(name) for name in fields if name in document}
    return {**document, "body": {"type": "layers", **body}}


def _from_format_2(document: Document) -> Document:
    """Format 3 only adds fields, which may be absent."""
    return document


_MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _from_format_1, 2: _from_format_2}
"""From each released format to the next."""


class _Versioned(msgspec.Struct):
    format: int


def load(path: files.PathLike) -> Model:
    """Read a model file. Nothing in it is executed."""
    data = files.read(path, limits.MODEL_BYTES)
    if data.startswith(b"\x80"):
        raise McugenError(f"{path} is a pickle, which mcugen never opens. See: mcugen import --help")
    try:
        limits.check(len(data), limits.MODEL_BYTES, "bytes in a model file")
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise McugenError(f"It has format {version}, from a newer mcugen; this one reads up to {FORMAT}.")
        if version < 1:
            raise McugenError(f"There is no format {version}.")
        document = msgspec.json.decode(text, type=Document)
        for older in range(version, FORMAT):
            document = _MIGRATIONS[older](document)
        return msgspec.convert({**document, "format": FORMAT}, type=Model)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise McugenError(
            f"{path} is not an mcugen model file, or is truncated or damaged: {error}."
        ) from error
    except McugenError as error:
        raise McugenError(f"{path}: {error}") from error


def as_model(model: Model | files.PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def model_at(path: Path | None) -> Model | None:
    """The model that writing there would replace. Refuses a file that is none."""
    if not (path and path.is_file() and path.stat().st_size):
        return None
    try:
        return load(path)
    except McugenError as error:
        raise McugenError(
            f"{path} exists, and is not a file that this mcugen writes. Move it, or choose another name."
        ) from error


def holds_fleet(path: Path) -> bool:
    try:
        return bool((old := model_at(path)) and old.fleet)
    except McugenError:
        return False


def require_replaceable(path: Path | None, new: Model | None = None, new_interface: bool = False) -> None:
    """Refuse to write a model over a file that is none, or over a fleet whose records `new` cannot load."""
    old = model_at(path)
    if not (old and old.fleet) or new_interface:
        return
    if not (new and new.fleet and factory_layout(new).accepts_all_of(factory_layout(old))):
        raise McugenError(
            f"{path} defines the records of a fleet, and the new model would not load the shipped ones. "
            f"{how_to_keep_layout(old)}\n"
            "Nothing was written. To start a new layout, choose another name, or train with --new-interface."
        )


def how_to_keep_layout(shipped: Model) -> str:
    terms = listing(each.name for each in factory_layout(shipped).parameters)
    targets = listing(each.form or each.name for each in shipped.outputs)
    return (
        f"To keep them, train with --unit and --layout-from, the target {targets}, "
        f"and the same terms in the same order: {terms}."
    )
