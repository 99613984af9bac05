"""Known inputs and answers, for firmware to try at boot."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mcugen.emit.interface import typical
from mcugen.spec.design import Design, FixedDesign, FloatDesign
from mcugen.support import ctext


@dataclass(frozen=True)
class Case:
    x: list[str]
    y: list[str]
    in_range: bool = True


def _readings(design: Design) -> list[list[Fraction]]:
    """A typical reading, both ends of the ranges, and points between."""
    positions = range(len(design.inputs))
    shares = [[Fraction(end) for _ in positions] for end in (0, 1)]
    shares += [[Fraction((3 * j + k) % 7, 7) + Fraction(1, 13) for j in positions] for k in (1, 4)]
    between = [
        [
            field.low + (field.high - field.low) * share
            for field, share in zip(design.inputs, row, strict=True)
        ]
        for row in shares
    ]
    return [typical(design), *between]


def fixed_cases(design: FixedDesign) -> list[Case]:
    """The last is at the ends of the fields' types, and so usually out of range."""
    steps = [field.step for field in design.inputs]
    rows = [
        [round(value / step) for value, step in zip(row, steps, strict=True)] for row in _readings(design)
    ]
    rows.append([field.type.range[j % 2 == 0] for j, field in enumerate(design.inputs)])
    counts = design.calibration.nominal if design.calibration else []
    answers, flags = design.program.predict(np.array([[*row, *counts] for row in rows]))
    return [
        Case(list(map(ctext.integer, x)), list(map(ctext.integer, y)), flag)
        for x, y, flag in zip(rows, answers.tolist(), flags.tolist(), strict=True)
    ]


def float_cases(design: FloatDesign) -> list[Case]:
    """A classifier gets the readings whose class is certain, and one that it must refuse."""
    rows = _readings(design)
    scores = design.model.scores(np.array(rows, dtype=np.float64))
    readings = [list(map(ctext.single, row)) for row in rows]
    if not design.program.classes:
        scores = np.clip(scores, *design.contract.output_limits(design.model))
        return [Case(x, list(map(ctext.single, y))) for x, y in zip(readings, scores, strict=True)]
    second, best = np.sort(scores, axis=1)[:, -2:].T
    certain = np.flatnonzero(best - second > design.bounds[0])
    refused = Case(readings[0], ["-1"])  # the test puts a NaN in it, which C cannot write as a constant
    return [refused, *(Case(readings[i], [str(scores[i].argmax())]) for i in certain)]
