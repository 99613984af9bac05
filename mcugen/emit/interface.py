"""What a template needs in order to declare a header's functions, or to call them."""

from fractions import Fraction
from typing import Any

from mcugen.emit import stream
from mcugen.ir.integers import UINT32
from mcugen.spec.design import Design, FixedDesign
from mcugen.spec.fields import IntegerField
from mcugen.support import ctext
from mcugen.support.decimals import power_of_ten


def interface(design: Design) -> dict[str, Any]:
    contract, labels = design.contract, design.contract.classes
    words = ctext.distinct([ctext.identifier(f"class_{label}", "").lower() for label in labels], labels)
    return {
        "name": contract.name,
        "NAME": contract.name.upper(),
        "text": ctext,
        "model": design.model,
        "options": design.options,
        "contract": contract,
        "functions": contract.functions,
        "fixed": isinstance(design, FixedDesign),
        "cal_parameter": f"const {contract.name}_cal_t *cal, " if contract.calibration else "",
        "cal_argument": "cal, " if contract.calibration else "",
        "own_cal": "&cal, " if contract.calibration else "",
        "inputs": design.inputs,
        "outputs": design.outputs,
        "input_t": design.input_type,
        "N_INPUTS": f"{contract.name.upper()}_N_{'FEATURES' if contract.samples else 'INPUTS'}",
        "s": stream.context(design),
        "answers": contract.answers,
        "labels": labels,
        "classes": [f"{contract.name}_{word}".upper() for word in words],
        "readings": typical(design),
        "whole": isinstance(design, FixedDesign) and _takes_whole_readings(design),
    }


def _takes_whole_readings(design: FixedDesign) -> bool:
    """Whether predict_int32 takes the readings as they are."""
    return all(field.step == 1 and field.type != UINT32 for field in design.inputs)


def typical(design: Design) -> list[Fraction]:
    """A reading of each input that lies in range and is short to write: about its mean."""
    readings = []
    for column, field in zip(design.model.inputs, design.inputs, strict=True):
        if isinstance(field, IntegerField):
            grid = field.step
        else:
            grid = power_of_ten(float(field.high - field.low)) / 100
            grid = max(grid, Fraction(1)) if column.decimals == 0 else grid
        readings.append(min(max(round(Fraction(column.mean) / grid) * grid, field.low), field.high))
    return readings
