"""Holding inverse and the thresholds to the header's own predict.

A trial's words are: 0 for inverse or a threshold's number from 1; an offset; and a reading, which with a cal
stands among its records as in records.py. inverse is asked for the reading's own answer plus the offset.
templates/verify/inverse.j2 gives back five numbers of two words each, and whether predict answered.
"""

import numpy as np

from mcugen.ir.integers import INT32
from mcugen.spec.contract import FixedContract
from mcugen.spec.inverse import in_order
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.verification.entry_points import Answers, Array, EntryPoint
from mcugen.verification.records import Words, load_trials

_EVERY = 1 << 16  # a range of up to so many readings is tried whole, and a longer one in runs
_RUN = 256  # neighbouring readings, among which a step backwards shows
_CALS = 96
_SCATTERED = 600
_ON_CHIPS = 24  # each is some dozens of calls of predict


def entry_point(rows: Integers) -> EntryPoint:
    return EntryPoint("inverse", Array(INT32, rows.shape[1]), Array(INT32, 11), most_on_chips=_ON_CHIPS)


def trials(contract: FixedContract, words: Words | None) -> Integers:
    """`words` are those of a header with a cal. The first rows, which chips run, have every kind."""
    assert contract.inverse
    rng, thresholds = np.random.default_rng(0), contract.inverse.thresholds
    low, high = contract.inputs[0].counts
    parts = []
    for number, each in enumerate(thresholds, 1):
        near = np.clip(each.reading + np.arange(-8 * _RUN, 8 * _RUN), low, high)
        parts.append(_rows(number, 0, np.concatenate([near, rng.integers(low, high + 1, _SCATTERED)])))
    first = [part[:1] for part in parts][: _ON_CHIPS // 2]
    if "inverse" in contract.functions:
        # Answers that no reading gives: between two steps, at the ends, and far outside the output's range.
        scattered = np.concatenate([[low, high] * 3, rng.integers(low, high + 1, _SCATTERED)])
        offsets = np.resize([1, 1, -1, -1, 0, 0, 2**14, -(2**14), 2**30, -(2**30)], len(scattered))
        first.append(_rows(0, offsets, scattered))
        parts.append(_rows(0, 0, _runs(low, high, rng, every=words is None)))
    rows = np.concatenate([*first, *parts])
    if words is None:
        return rows
    # Each scattered reading has records of its own, some of them faulty. A run has one pair.
    records = load_trials(words, np.zeros((len(rows) // _RUN + len(scattered), 1), dtype=np.int64))
    place = np.arange(len(rows))
    loads = records[np.where(place < len(scattered), place, len(scattered) + place // _RUN)]
    loads[:, 2] = rows[:, 2]
    return np.hstack([rows[:, :2], loads])


def _rows(which: int, offsets: Integers | int, readings: Integers) -> Integers:
    return np.column_stack(np.broadcast_arrays(which, offsets, readings))


def _runs(low: int, high: int, rng: "np.random.Generator", every: bool) -> Integers:
    if every and high - low < _EVERY:
        return np.arange(low, high + 1)
    count = _EVERY // _RUN if every else _CALS
    starts = np.concatenate([[low, high + 1 - _RUN], rng.integers(low, high + 1, count - 2)])
    return np.asarray(np.clip((starts[:, None] + np.arange(_RUN)).ravel(), low, high))


def fault(contract: FixedContract, rows: Integers, answers: Answers) -> str | None:
    """The first thing that is wrong with these trials' answers."""
    assert contract.inverse
    (field,), (output,), way = contract.inputs, contract.outputs, contract.inverse.direction
    readings, thresholds = in_order(field, way), contract.inverse.thresholds
    at = 4 if contract.calibration else 2
    which, x, ready, found = rows[:, 0], rows[:, at], answers.y[:, 10] != 0, answers.ok
    x = x if field.type.signed else x % 2**32
    y, level, given, there, before = Words.answers(answers.y[:, :10], floats=False).T
    stated = np.array([0, *(each.reading for each in thresholds)])[which]
    _, cal = np.unique(np.delete(rows, [0, 1, at], axis=1), axis=0, return_inverse=True)
    earliest = _earliest(cal.ravel(), way * x, y, level)
    wrong: dict[str, Flags] = {
        "though the cal is not ready": found & ~ready,
        "though a reading reaches that": ready & ~found & np.isfinite(earliest),
        "which is not the end of the range": ~found & (given != readings[-1]),
        "which is out of range": (given < field.counts[0]) | (given > field.counts[1]),
        "for which predict gives less": found & (there < level),
        "though the reading before it reaches that": found & (given != readings[0]) & (before >= level),
        "though an earlier reading reaches that": found & (earliest < way * given),
        "which is not the contract's": (which > 0) & (given != stated),
    }
    for said, flags in wrong.items():
        for i in np.flatnonzero(flags)[:1]:
            subject = f"{thresholds[which[i] - 1].macro} is" if which[i] else "C gives"
            result = f"{field.member} = {given[i]}" + ("" if found[i] else " and false")
            return f"For {output.member} = {level[i]}, {subject} {result}, {said}."
    return None


def _earliest(cal: Integers, place: Integers, y: Integers, level: Integers) -> Floats:
    """For each trial, the first place among its cal's trials whose answer reaches its level, or infinity."""
    result = np.empty(len(cal))
    order = np.lexsort((place, cal))
    for rows in np.split(order, np.flatnonzero(np.diff(cal[order])) + 1):
        reached = np.searchsorted(np.maximum.accumulate(y[rows]), level[rows])
        result[rows] = np.append(place[rows], np.inf)[reached]
    return result
