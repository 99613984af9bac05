"""The model as it was trained, for a header to hold beside the constants that were precomputed from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcugen.model import Layers, Model
from mcugen.support import ctext

_MOST_ON_16_BITS = 8000  # floats in one array


@dataclass(frozen=True)
class TrainedTable:
    name: str
    rows: Sequence[Sequence[str]]  # of literals

    @property
    def large(self) -> bool:
        return len(self.rows) * len(self.rows[0]) > _MOST_ON_16_BITS


@dataclass(frozen=True)
class Trained:
    tables: Sequence[TrainedTable]
    terms: Sequence[str]  # what theta's weights multiply; none where that is just the scaled inputs


def tables(model: Model) -> Trained | None:
    body = model.body
    if not isinstance(body, Layers) or model.is_formula:
        return None
    terms = list(map(body.term_name, body.terms))
    plain = model.linear and terms == model.input_names and not any(model.inverses)
    return Trained(
        [
            TrainedTable(name, [list(map(ctext.single, row)) for row in rows])
            for name, rows in body.named_tables().items()
        ],
        [] if plain else list(map(ctext.comment, terms)),
    )
