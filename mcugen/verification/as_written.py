"""A header's answers on the data, against the model's on the rows as they were written.

Every other comparison gives the model what the header got: a float32, or a whole number of steps. That
would hide a row which the rounding takes across a tree's threshold.
"""

import numpy as np

from mcugen.model import Trees
from mcugen.spec.contract import FixedContract
from mcugen.support.arrays import Floats, Integers
from mcugen.support.decimals import shortest_decimals
from mcugen.verification.entry_points import Answers
from mcugen.verification.judge import Judge
from mcugen.verification.tools import HeaderFailure

_TOO_LONG = "The row has more digits than a float32 keeps. Use a fixed header's predict."


def require_float_answers(judge: Judge, function: str, readings: Floats, answers: Answers) -> list[str]:
    """Of a float header's predict, or of predict_float. Returns what there is to say if it passes.

    A fixed header of trees may have been made because a float32 cannot hold the readings. It does not fail
    for that, since firmware has its predict.
    """
    held, bounds = _held(judge, readings), judge.contract.functions[function]
    fixed, trees = isinstance(judge.contract, FixedContract), isinstance(judge.model.body, Trees)
    bounded = judge.floats.inside(judge.floats.taken(readings)).all(axis=1) | fixed
    rows = np.flatnonzero(bounded & judge.exceeds(held, answers.y, bounds))
    long = (shortest_decimals(held[rows]) != held[rows]).any(axis=1) & trees
    for suspects, cause in ((rows[~long], ""), (rows[long & (not fixed)], f" {_TOO_LONG}")):
        if fault := judge.against_model(held[suspects], answers.y[suspects], bounds).fault:
            raise HeaderFailure(f"{function}, on the data as it is written: {fault.message}{cause}")
    return _other_leaves(function, rows[long], readings, "a float32 keeps. Call predict")


def rounded_to_other_leaves(judge: Judge, readings: Floats, answers: Answers) -> list[str]:
    """Of a fixed header's predict. For any model but trees, a bound covers rounding to the steps."""
    if not isinstance(judge.model.body, Trees):
        return []
    rows = np.flatnonzero(
        judge.exceeds(_held(judge, readings), judge.outputs(answers), judge.contract.bounds)
    )
    return _other_leaves("predict", rows, readings, "the fields' steps keep. --input gives finer steps")


def moved_by_given_steps(judge: Judge, readings: Floats) -> Floats | None:
    """How far the model's own answers move when the rows are rounded to the steps of --input."""
    contract, model = judge.contract, judge.model
    if not (isinstance(contract, FixedContract) and contract.given_steps) or model.classes or model.fleet:
        return None
    given = np.isin(model.input_names, contract.given_steps.inputs)
    rounded = np.where(given, judge.domain.real(judge.domain.taken(readings)), readings)
    after, before = (
        np.clip(model.scores(_held(judge, rows)), *contract.output_limits(model))
        for rows in (rounded, readings)
    )
    return np.nan_to_num(after - before)


def _held(judge: Judge, readings: Floats) -> Floats:
    ends = np.array([(field.low, field.high) for field in judge.contract.inputs], dtype=np.float64)
    return np.clip(readings, ends[:, 0], ends[:, 1])


def _other_leaves(function: str, rows: Integers, readings: Floats, cause: str) -> list[str]:
    said = f"In {function}, {len(rows):,} of the data's {len(readings):,} rows reach other leaves"
    return [f"{said} than the model's: they have more digits than {cause}."] if len(rows) else []
