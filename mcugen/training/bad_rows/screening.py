"""What happens to bad rows: they stop the run, --robust leaves them out, or --keep vouches for them."""

from collections.abc import Sequence

import numpy as np

from mcugen.data import Table
from mcugen.errors import McugenError
from mcugen.support.terminal import quoted
from mcugen.training.bad_rows.finding import BadRow, find_bad_rows
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.false_readings import KEEP_ALL, kept_values
from mcugen.training.options import TrainOptions
from mcugen.training.selection.choice import is_a_search, polynomial_of

_LISTED, _NAMED_TO_KEEP = 10, 3


def screened(dataset: Dataset, options: TrainOptions) -> tuple[Dataset, list[BadRow]]:
    """The rows to fit, and those that --robust has left out."""
    if dataset.labels or options.exact or KEEP_ALL in options.keep:
        return dataset, []
    spelled_out = options.model == "linear" and not is_a_search(dataset, options)
    bad = find_bad_rows(dataset, polynomial_of(dataset, options), spelled_out)
    if not (bad := _not_vouched_for(dataset, bad, options.keep)):
        return dataset, []
    if not options.robust and options.unit and _of_odd_units(dataset, bad, options):
        return dataset, []
    if not options.robust:
        raise McugenError(_refusal(dataset.table, bad))
    return dataset.without([row.index for row in bad]), bad


def listed(table: Table, bad: Sequence[BadRow]) -> list[str]:
    lines = [f"{table.where(row.index)}: {row.contradiction}." for row in bad[:_LISTED]]
    if rest := [row.index for row in bad[_LISTED:]]:
        lines.append(f"Also {table.places(rest, len(rest))}.")
    return lines


def _not_vouched_for(dataset: Dataset, bad: list[BadRow], keep: Sequence[str]) -> list[BadRow]:
    """--keep vouches for a row by any one of its values."""
    if not (bad and keep):
        return bad
    rows = dataset.at([row.index for row in bad])
    kept = kept_values(dataset.table, dataset.stream.numeric, keep)
    values = np.hstack([rows.x, rows.y]).tolist()
    return [row for row, own in zip(bad, values, strict=True) if not any(map(set.__contains__, kept, own))]


def _of_odd_units(dataset: Dataset, bad: Sequence[BadRow], options: TrainOptions) -> bool:
    """Whether the pilot run leaves out the units of these rows anyway, so that they change nothing."""
    from mcugen.training.fleet.pilot import fit_pilot

    indices = [row.index for row in bad]
    fleets = (
        fit_pilot(each, polynomial_of(each, options), None).model.fleet
        for each in (dataset, dataset.without(indices))
    )
    with_them, without = (fleet.units if fleet else 0 for fleet in fleets)
    return without - with_them >= len(
        set(dataset.table.identifiers(dataset.roles.unit or "", np.array(indices)))
    )


def _refusal(table: Table, bad: Sequence[BadRow]) -> str:
    some, them = ("One row contradicts", "it") if len(bad) == 1 else (f"{len(bad)} rows contradict", "them")
    vouching = [quoted(row.reading) for row in bad] if len(bad) <= _NAMED_TO_KEEP else [KEEP_ALL]
    keep = " ".join(f"--keep {each}" for each in dict.fromkeys(vouching))
    return "\n".join(
        [
            f"{some} the others, and would change the answers:",
            *(f"  {line}" for line in listed(table, bad)),
            f"Correct {them}, or add --robust to leave {them} out. If the readings are real, add {keep}.",
        ]
    )
