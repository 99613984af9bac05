"""A fleet's input ranges. Its model file holds them, so that `calibrate` and every header agree on them."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.spec.options import InputRequest
from mcugen.spec.ranges import choose_spans


def fleet_ranges(model: Model) -> list[tuple[float, float]]:
    """The readings that a unit may give. A model file of format 2 has none, and takes a default header's."""
    if model.fleet and model.fleet.ranges:
        return list(model.fleet.ranges)
    spans = choose_spans(model, [InputRequest()] * len(model.inputs))
    return [(float(low), float(high)) for low, high in spans]


def holding_the_fleet(model: Model, requests: Sequence[InputRequest]) -> list[InputRequest]:
    """Fills in the ends that --input leaves open. It may widen a fleet's range, and never narrow it."""
    if not (model.fleet and model.fleet.ranges):
        return list(requests)
    filled = []
    for name, request, (least, most) in zip(model.input_names, requests, model.fleet.ranges, strict=True):
        low = Fraction(repr(least)) if request.low is None else request.low
        high = Fraction(repr(most)) if request.high is None else request.high
        if float(low) > least or float(high) < most:
            raise McugenError(
                f"`calibrate` passes units whose {name} reads from {least:.10g} to {most:.10g}, and with "
                "this --input the header would clamp some of them. Give the same --input to `mcugen train`, "
                "so that such units fail."
            )
        filled.append(replace(request, low=low, high=high))
    return filled
