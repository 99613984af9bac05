"""The readings that a header accepts, and its answers at their ends."""

import numpy as np

from mcugen.model import Model
from mcugen.spec.contract import Contract
from mcugen.support.decimals import roughly
from mcugen.support.terminal import TextTable, listing

_MOST_INPUTS, _MOST_OUTPUTS = 8, 3


def accepted_ranges(model: Model, contract: Contract) -> TextTable:
    """With several inputs, each answer has the others at their means."""
    if contract.samples:  # one sample has no answer of its own
        own = ([each.name, f"{float(each.low):.8g} to {float(each.high):.8g}"] for each in contract.samples)
        return [["input", "accepted"], *own]
    fields = contract.inputs[:_MOST_INPUTS]
    held = ", the others at their means" if len(model.inputs) > 1 else ""
    rows = [["input", "accepted", f"{listing(model.output_names, _MOST_OUTPUTS)} there{held}"]]
    for j, field in enumerate(fields):
        x = np.tile([column.mean for column in model.inputs], (2, 1))
        x[:, j] = float(field.low), float(field.high)
        if model.classes:
            answers = " to ".join(model.classes.labels[index] for index in model.classify(x))
        else:
            ends = zip(model.output_names[:_MOST_OUTPUTS], model.scores(x).T, strict=False)
            limited = (y.clip(*map(float, contract.clamps.get(name, (-np.inf, np.inf)))) for name, y in ends)
            answers = ", ".join(f"{roughly(first, 4)} to {roughly(last, 4)}" for first, last in limited)
        rows.append([field.name, f"{x[0, j]:.8g} to {x[1, j]:.8g}", answers])
    if more := len(contract.inputs) - len(fields):
        rows.append([f"{more:,} more", "see the header", ""])
    return rows
