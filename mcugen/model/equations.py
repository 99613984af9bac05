"""A model's equations in the data's own units, for the terminal, the report and the header."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from mcugen.model import Layers, Model, formula
from mcugen.model.basis import Basis, rescale
from mcugen.model.layers import feature_matrix, term_matrix
from mcugen.support.arrays import Floats

_WIDTH = 96
_MOST_TERMS = 40
_PASTED = 1e-5  # of the answers' span: how far a printed equation may be from the model
_MOST_DIGITS = 12  # an equation that would need more is written about the middle of the data


def coefficients(body: Layers) -> Floats:
    """The first layer in the data's own units, intercept first."""
    basis = Basis(body.mean, body.std, body.terms, intercept=True)
    return rescale(body.layers[0].theta, basis, basis.unscaled())


def score_names(model: Model) -> list[str]:
    """What each row of the last layer gives."""
    if not model.classes:
        return [output.form or output.name for output in model.outputs]
    names = model.classes.labels
    return [f"score of {label}" for label in (names[1:] if model.body.width == 1 else names)]


def equations(model: Model) -> list[list[str]]:
    """Each output's equation in the data's units, in pieces that a line may break between."""
    if not (body := model.linear):
        return []
    if model.is_formula:
        return [[f"{name} = {text}"] for name, text in zip(model.output_names, body.features, strict=True)]
    body, rows, digits = _printable(model, body)
    found = []
    for name, (intercept, *slopes) in zip(score_names(model), rows, strict=True):
        used = [(term, slope) for term, slope in zip(body.terms, slopes, strict=True) if slope]
        pieces = [
            f"{'-' if c < 0 else '+'} {abs(c):.{digits}g}*{body.term_name(t)}" for t, c in used[:_MOST_TERMS]
        ]
        if len(used) > _MOST_TERMS:
            pieces.append(f"+ {len(used) - _MOST_TERMS:,} more terms")
        first = f"{intercept:.{digits}g}"
        if pieces and not intercept:
            first = pieces.pop(0).removeprefix("+ ").replace("- ", "-", 1)
        found.append([f"{name} = {first}", *pieces])
    return found


def _printable(model: Model, body: Layers) -> tuple[Layers, Floats, int]:
    """The features to name, their coefficients, and the digits with which those give the model's answers."""
    x = np.linspace([each.min for each in model.inputs], [each.max for each in model.inputs], 17)
    features = feature_matrix(body.formulas, model.input_names, x)
    features = features[np.isfinite(features).all(axis=1)]
    rows, least = coefficients(body), 7 if body.degree == 1 else _MOST_DIGITS
    if len(features) < 2:
        return body, rows, least
    basis = Basis(body.mean, body.std, body.terms, intercept=True)
    # Each term's own swing, since the terms of different inputs may cancel along this one path.
    swings = np.ptp(term_matrix((features - body.mean) / body.std, body.terms), axis=0)
    spans = np.abs(np.array(body.layers[0].theta)[:, 1:]) @ swings
    spans = np.fmin(spans, [np.inf if model.classes or o.form else o.max - o.min for o in model.outputs])

    def digits(rows: Floats, about: Floats) -> int:
        with np.errstate(all="ignore"):
            terms = np.abs(term_matrix(features - about, body.terms)).max(axis=0)
            needed = np.log10(5 * (np.abs(rows) @ [1, *terms]) / (_PASTED * spans))
        return int(np.ceil(np.clip(np.nan_to_num(needed, posinf=0).max(), least, 17)))

    if (plain := digits(rows, np.zeros(len(body.mean)))) <= _MOST_DIGITS:
        return body, rows, plain
    middles = np.array([_round_middle(column) for column in features.T])
    rows = rescale(body.layers[0].theta, basis, replace(basis.unscaled(), mean=tuple(middles.tolist())))
    shifted = (
        formula.Binary("-" if middle > 0 else "+", each, formula.Number(abs(middle))) if middle else each
        for each, middle in zip(body.formulas, middles.tolist(), strict=True)
    )
    return (
        msgspec.structs.replace(body, features=tuple(map(formula.show, shifted))),
        rows,
        digits(rows, middles),
    )


def _round_middle(values: Floats) -> float:
    middle, width = float(values.min() + values.max()) / 2, float(np.ptp(values))
    return round(middle, 1 - math.floor(math.log10(width))) if width else middle


def broken(pieces: Sequence[str]) -> str:
    """An equation on as many lines as it needs."""
    lines = [f"  {pieces[0]}"]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) >= _WIDTH:
            lines.append("     ")
        lines[-1] += f" {piece}"
    return "\n".join(lines)
