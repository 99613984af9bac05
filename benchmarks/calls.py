"""The cost of one of a fixed header's calls on a simulated chip, without all of `verify`'s work."""

import tempfile
from pathlib import Path

import numpy as np

from mcugen.emit.header import Header
from mcugen.spec.design import FixedDesign
from mcugen.support.arrays import Floats
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.entry_points import entry_points


def cost(header: Header, chip_name: str, readings: Floats, checked: bool = True) -> firmware.Measured:
    """Of predict or of predict_unchecked, which must give the Program's bits. The readings are in range."""
    design, chip, name = header.design, chips.find(chip_name), header.name
    assert isinstance(design, FixedDesign)
    fields = np.rint(readings / [float(field.step) for field in design.inputs]).astype(np.int64)
    predict = entry_points(header.contract, design.model)[0]
    function = f"mcugen_y.ok = {name}_predict" if checked else f"{name}_predict_unchecked"
    call = firmware.CallCode(
        header.text,
        f"{name}_input_t mcugen_x",
        f"struct {{ {name}_output_t y; bool ok; }} mcugen_y",
        f"{function}(&mcugen_x, &mcugen_y.y);",
    )
    with tempfile.TemporaryDirectory() as folder:
        run = firmware.measure(chip, call, predict.pack(fields, chip.aligned), Path(folder))
    answers = predict.unpack(run.outputs, chip.aligned).y
    if (answers != design.program.predict(fields[: len(answers)])[0]).any():
        raise SystemExit(f"{function} is wrong on {chip_name}.")
    return run
