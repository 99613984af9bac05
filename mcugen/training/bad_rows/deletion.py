"""Taking the worst rows out of a least-squares fit one by one, so that one cannot hide another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.training.estimators.least_squares import triangle_of

_QUIETEST = 1e-5  # of the target's spread: the noise that is assumed of exact rows
_ALONE = 1e-9  # a row with less freedom than this sets a coefficient all by itself
_UNREMARKABLE = 3  # standard deviations
_FEWEST_SPARE = 2  # rows of a part beyond its coefficients, for the others to judge one by


@dataclass(frozen=True)
class System:
    """One way to explain the rows: target = design @ theta + noise."""

    design: Floats
    target: Floats
    scale: float = 1.0  # takes its residuals to the units in which all systems of these rows are compared
    parts: Sequence[Integers] = field(default_factory=list)  # rows that have a theta of their own, in a fleet


@dataclass(frozen=True)
class Deletion:
    """A system's fit without some rows. Each array has an entry for every row, taken out or not."""

    system: System
    out: Flags
    errors: Floats  # by a fit without the row
    variance: Floats  # of those errors, over the noise's
    deviations: Floats  # those errors, in standard deviations of what the other rows lead one to expect
    influence: (
        Floats  # the RMS by which the row moves its part's answers, in standard deviations of the noise
    )
    noise: float  # in the common units
    spare: int  # degrees of freedom
    can_spare: Flags  # whether the row's part has enough others to judge it


def deletions(system: System, most: int, first: Flags | None = None) -> Iterator[Deletion]:
    """The fit of all the rows but `first`; then without the worst as well, for as long as that stands out."""
    out = np.zeros(len(system.target), dtype=np.bool_) if first is None else first.copy()
    parts = list(system.parts) or [np.arange(len(out))]
    residuals, leverage, spare = np.zeros((3, len(out)))  # the last is that of the row's part
    stale, size = parts, np.zeros(len(out))
    while True:
        for rows in stale:
            residuals[rows], leverage[rows], rank = _fitted(
                system.design[rows], system.target[rows], ~out[rows]
            )
            size[rows] = np.count_nonzero(~out[rows])
            spare[rows] = size[rows] - rank
        if (freedom := round(float(np.sum(spare[~out] / size[~out])))) < 1:
            return
        yield (found := _described(system, out.copy(), residuals, leverage, size, spare, freedom))
        worst = int(np.where(out | ~found.can_spare, -1, found.deviations).argmax())
        if out.sum() >= most or not found.can_spare[worst] or found.deviations[worst] < _UNREMARKABLE:
            return
        out[worst] = True
        stale = [rows for rows in parts if worst in rows]


def _fitted(design: Floats, target: Floats, kept: Flags) -> tuple[Floats, Floats, int]:
    """Every row's residual and leverage under the fit of the kept ones, and that fit's rank."""
    triangle = triangle_of(design.T.compress(kept, axis=1).T, design.shape[1])
    sizes = np.linalg.norm(triangle, axis=0)
    sizes[sizes == 0] = 1
    _, singular, vt = np.linalg.svd(triangle / sizes, full_matrices=False)
    used = singular > 1e-11 * singular.max(initial=0)
    whitened = (vt[used] / sizes / singular[used, None]) @ design.T  # a column for each row
    residuals = target - whitened @ np.where(kept, target, 0) @ whitened
    return residuals, np.einsum("ij,ij->j", whitened, whitened), int(used.sum())


def _described(
    system: System, out: Flags, residuals: Floats, leverage: Floats, size: Floats, spare: Floats, freedom: int
) -> Deletion:
    # An error's variance over the noise's: 1 + h for a row outside the fit, and 1 / (1 - h) for one inside.
    alone = ~out & (1 - leverage < _ALONE)
    variance = np.where(out, 1 + leverage, 1 / np.maximum(1 - leverage, _ALONE))
    errors = np.where(alone, 0, np.where(out, residuals, residuals * variance))
    squares = float(np.sum(residuals[~out] ** 2))
    floor = (_QUIETEST * float(system.target[~out].std())) ** 2 + 1e-300
    without_it = np.where(out, squares / freedom, (squares - errors**2 / variance) / max(1, freedom - 1))
    deviations = abs(errors) / np.sqrt(variance * np.maximum(without_it, floor))
    influence = deviations * np.sqrt((variance - 1) / variance / np.maximum(size, 1))
    noise = math.sqrt(max(squares / freedom, floor)) * system.scale
    return Deletion(
        system, out, errors, variance, deviations, influence, noise, freedom, spare > _FEWEST_SPARE
    )
