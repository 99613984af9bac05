"""Reading a log that has one JSON object on each line."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from mcugen.data import cells
from mcugen.data.notation import Notation
from mcugen.data.page import Page
from mcugen.data.store import Store
from mcugen.support.arrays import Floats
from mcugen.support.names import tidy

_decode = msgspec.json.Decoder(dict[str, Any]).decode


def keys(lines: Sequence[str]) -> list[str]:
    """The keys of the readings, if these first lines of a file are JSON objects. Otherwise none."""
    records = [record for line in lines if (record := _record(line))]
    counts = Counter(key for record in records for key in record)
    others = sum(line.lstrip()[:1].isdigit() for line in lines)  # below a line of settings, say
    if len(records) <= others:
        return []
    # The readings are the commonest kind of object, and any other that recurs. A start-up message does not.
    ((usual, most),) = counts.most_common(1)
    beside = {key for record in records if usual in record for key in record}
    return [key for key in counts if key in beside or counts[key] > max(1, most // 10)]


def read_json_lines(
    page: Page, names: Sequence[str], identifiers: Sequence[str], advance: Callable[[float], None]
) -> Store:
    store = Store(page.source, page.row_word, list(map(tidy, names)), Notation(len(names), "point"))
    store.keeping_text_of(identifiers)
    for chunk in page.chunks():
        advance(len(chunk.text))
        records: dict[int, Mapping[str, Any]] = {}
        for number, line in zip(chunk.numbers, chunk.lines, strict=True):
            if not (record := _record(line)).keys().isdisjoint(names):
                records[number] = record
            elif line.strip():
                store.leave_out("cut off, or no data", number)
        columns = [_cells([record.get(name) for record in records.values()]) for name in names]
        store.add_columns(columns, list(records))
    return store


def _record(line: str) -> dict[str, Any]:
    try:
        record: dict[str, Any] = _decode(line)
        nested = "[" in line or line.count("{") > 1
        return dict(_flattened(record)) if nested else record
    except (msgspec.DecodeError, RecursionError):
        return {}


def _flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Values inside others are named by their path: imu_x, or adc_0 for the first in a list."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(inner, f"{name}_{key}" if name else str(key))
    else:
        yield name, value


def _cells(values: list[Any]) -> Floats | list[str]:
    try:
        return np.array(msgspec.convert(values, list[float | None]), np.float64)
    except msgspec.ValidationError:
        return list(map(cells.as_text, values))
