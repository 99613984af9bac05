"""How far a classifier's default margin may be loosened before its sums are made wider.

A margin within the model's `gap` proves that 99.9% of the training rows keep their class. The real error is
far below the margin, though, so a larger margin will do if no sampled error reaches the gap. Nor is a row
that the model itself finds a toss-up worth wider sums.
"""

import numpy as np

from mcugen.ir.program import FixedProgram
from mcugen.spec.fixed import FixedRequirements
from mcugen.spec.ranges import resolution
from mcugen.spec.requirements import FOR_NETWORKS
from mcugen.support.arrays import Floats

_SAMPLES = 2000


def furthest(needs: FixedRequirements) -> Floats:
    """The loosest tolerances that a network or a classifier may take for the sake of speed."""
    free = needs.classes and not needs.given_tolerances[0] and not needs.options.probability
    loosest: Floats = np.maximum(needs.loosest, max(needs.exact.sizes) * FOR_NETWORKS if free else 0.0)
    return loosest


def keeps_classes(needs: FixedRequirements, program: FixedProgram) -> bool:
    """Whether no two scores move apart by the gap or a toss-up, on random readings in range."""
    model = needs.model
    assert model.classes
    low, high = np.array(needs.spans, dtype=np.float64).T
    x = np.random.default_rng(0).uniform(low, high, (_SAMPLES, len(low)))
    for column, reading in zip(model.inputs, x.T, strict=True):
        if resolution(column):
            reading[:] = np.round(reading, column.decimals or 0)
    x = np.clip(x, low, high)
    values = program.values(np.rint(x / np.array(needs.input_steps, dtype=np.float64)).astype(np.int64))
    held = np.column_stack([values[k] * float(program.nodes[k].format.scale) for k in program.outputs])
    errors = _with_first(held, needs.classes) - _with_first(model.scores(x), needs.classes)
    return bool(np.ptp(errors, axis=1).max() < max(model.classes.gap, needs.toss_up))


def _with_first(scores: Floats, classes: int) -> Floats:
    """Where there is one score too few, the first class's is zero."""
    return np.pad(scores, ((0, 0), (classes - scores.shape[1], 0)))
