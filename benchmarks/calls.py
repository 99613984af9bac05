"""The cost of a header's calls on a simulated chip, as `verify` measures it, with their answers checked."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcugen.emit.header import Header
from mcugen.spec.design import FixedDesign
from mcugen.support.arrays import Floats
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.entry_points import Arguments, entry_points, wrappers
from mcugen.verification.judge import Judge
from mcugen.verification.result import Cost

_OTHER_ROWS = 30  # of each of verify's kinds, for the worst time


class Calls(NamedTuple):
    checked: Cost
    unchecked: Cost  # the same for a float header, whose predict checks no ranges


def both(header: Header, chip: str, readings: Floats) -> Calls:
    checked = cost(header, chip, readings)
    fixed = isinstance(header.design, FixedDesign)
    return Calls(checked, cost(header, chip, readings, checked=False) if fixed else checked)


def cost(header: Header, chip_name: str, readings: Floats, checked: bool = True) -> Cost:
    """Of predict or of predict_unchecked. The mean is over the readings, which are in range."""
    design, chip = header.design, chips.find(chip_name)
    judge = Judge(header.contract, design.model, design.program if isinstance(design, FixedDesign) else None)
    x: Arguments = judge.domain.taken(readings)
    if checked:
        x = np.concatenate([x, judge.domain.samples(design.model, readings).mixed(_OTHER_ROWS)])
    predict = entry_points(header.contract, design.model)[0]
    unchecked = f"{header.name}_predict_unchecked(&mcugen_x.x, &mcugen_y.y);"
    call = firmware.CallCode(
        wrappers(header.contract, design.model, [predict], chip.aligned),
        "mcugen_predict_in mcugen_x",
        "mcugen_predict_out mcugen_y",
        "mcugen_predict(mcugen_x, mcugen_y);" if checked else unchecked,
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "subject.h").write_text(header.text, encoding="utf-8")
        run = firmware.measure(chip, call, predict.pack(x, chip.aligned), Path(folder))
    answers = predict.unpack(run.outputs, chip.aligned)
    answers.ok[:] |= not checked
    if fault := judge.verdict("predict", x[: len(answers.y)], answers).fault:
        raise SystemExit(f"{header.name} on {chip_name}: {fault.message}")
    mean, worst = float(run.times[: len(readings)].mean()), int(run.times.max())
    return Cost(chip.toolchain.unit, mean, worst, run.flash, run.ram, run.stack)
