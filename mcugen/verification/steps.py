"""Pairs of readings on either side of each threshold in a model's trees, for a test that must be short."""

import itertools

import numpy as np

from mcugen.model import Model, Trees
from mcugen.verification.entry_points import Arguments
from mcugen.verification.samples import Domain
from mcugen.verification.thresholds import splits_in_range

_EFFORT = 40_000_000  # rows times the work of one
_MOST_TRIES = 256


def across_thresholds(model: Model, domain: Domain) -> Arguments:
    """Two rows for each split, which reach it and differ by the least step of its input.

    Of several tries it takes the first in which the answer changes, since other trees may outvote this one.
    The first try goes on from the split before, and the others start from the same few rows. So one pair
    differs little from the next, and is short to store.
    """
    assert isinstance(model.body, Trees)
    splits = list(splits_in_range(model.body, domain.real(domain.low), domain.real(domain.high)))
    if not splits:
        return np.empty((0, domain.width), domain.low.dtype)
    inputs, thresholds, least, most = map(np.array, zip(*splits, strict=True))
    own = np.arange(domain.width) == inputs[:, None]
    # A split's box is open below, unless the range ends there.
    least, most = domain.taken(least), domain.taken(most)
    least = np.where(least > domain.low, domain.beside(least, 1), least)
    most = np.maximum(np.where(most < domain.high, domain.beside(most, -1), most), least)
    middle = domain.taken(np.where(own, thresholds[:, None], 0.0))
    starts = np.random.default_rng(0).uniform(0, 1, (_MOST_TRIES, domain.width))
    starts = domain.taken(domain.real(domain.low) * (1 - starts) + domain.real(domain.high) * starts)

    pairs = np.empty((len(splits), 2, domain.width), middle.dtype)
    found_at, waiting = np.full(len(splits), _MOST_TRIES + 1), np.arange(len(splits))
    effort = 0
    onward = itertools.accumulate(
        zip(least, most, own, middle, strict=True),
        lambda row, split: np.where(split[2], split[3], np.clip(row, split[0], split[1])),
        initial=starts[0],
    )
    for attempt, start in enumerate([np.array(list(onward)[1:]), *starts]):
        row, on = np.clip(start, least[waiting], most[waiting]), middle[waiting]
        sides = [
            np.where(own[waiting], each, row) for each in (domain.beside(on, -1), on, domain.beside(on, 1))
        ]
        below, at, above = (np.clip(each, domain.low, domain.high) for each in sides)
        answers = [_answers(model, domain.real(each)) for each in (below, at, above)]
        steps_below, steps_above = ((answers[k] != answers[k + 1]).any(axis=1) for k in (0, 1))
        shows = steps_below | steps_above
        kept = shows | (attempt == 0)
        pairs[waiting[kept]] = np.stack([np.where(steps_above[:, None], above, below), at], axis=1)[kept]
        found_at[waiting[shows]] = attempt
        effort += 3 * len(waiting) * (model.body.size + domain.width)
        if not len(waiting := waiting[~shows]) or effort > _EFFORT:
            break
    return pairs[np.argsort(found_at, kind="stable")].reshape(-1, domain.width)


def _answers(model: Model, readings: Arguments) -> Arguments:
    scores = model.scores(readings)
    return scores.argmax(axis=1)[:, None] if model.classes else scores
