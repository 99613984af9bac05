"""Making one Table of the files that are read together, with a distinct name for each column."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mcugen.data.store import Store
from mcugen.data.table import Part, Table
from mcugen.errors import McugenError
from mcugen.support.names import pick


def concatenate_stores(stores: Sequence[Store]) -> Table:
    """One table from files that have the same columns, in any order."""
    for store in stores:
        if not store.rows:
            raise McugenError(f"{store.source} holds no rows of numbers.")
    own = [column_indices_of(store) for store in stores]
    names, named = list(own[0]), any(stores[0].header)
    if not names:
        raise McugenError(f"{stores[0].source} holds no rows of numbers.")
    parts, notes = [], []
    for store, indices in zip(stores, own, strict=True):
        theirs = list(indices)
        if any(store.header) and named:
            theirs = [pick(name, list(indices), positions=False) or "" for name in names]
        elif named:
            notes.append(
                f"{store.source} has no header: its columns were taken in the order of {stores[0].source}."
            )
        if sorted(theirs) != sorted(indices) or len(theirs) != len(names) or any(store.header) > named:
            raise McugenError(
                f"{store.source} has the columns {', '.join(indices)}, but {stores[0].source} has "
                f"{', '.join(names)}. Files that are read together must have the same columns."
            )
        parts.append(Part(store, {name: indices[other] for name, other in zip(names, theirs, strict=True)}))
        notes += [*store.all_notes(), *_thousands_notes(parts[-1])]
    units = dict.fromkeys(
        f"{name} ({unit})" for name in names for part in parts if (unit := part.cell_statistics(name).unit)
    )
    if units:
        notes.append(f"Numbers were read without their unit in {', '.join(units)}.")
    rows = sum(store.rows for store in stores)
    return Table(tuple(names), rows, named, tuple(dict.fromkeys(notes)), tuple(parts))


def column_indices_of(store: Store) -> dict[str, int]:
    """A distinct name for each column of a store, except those with neither a name nor a value."""
    statistics = store.notation.statistics
    kept = [
        j
        for j, name in enumerate(store.header)
        if name or statistics[j].numbers or statistics[j].words or not store.saved
    ]
    counts = Counter(store.header)
    indices: dict[str, int] = {}
    for position, j in enumerate(kept, 1):
        given = store.header[j]
        name = given if given and counts[given] == 1 else f"{given}_c{position}" if given else f"c{position}"
        while name in indices or (name != given and name in counts):
            name += "_"
        indices[name] = j
    return indices


def _thousands_notes(part: Part) -> Iterator[str]:
    source = part.store.source
    for name in part.indices:
        if cell := part.cell_statistics(name).grouped:
            yield f"{source}: read {cell} in column {name} as {re.sub('[.,]', '', cell)}."
