"""A Design: a Program that the checker has accepted, with the interface and the promises of its header."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcugen.check import Obligation, Proof, check, entry_points
from mcugen.check.monotone import directions
from mcugen.ir.program import FixedProgram, FloatProgram
from mcugen.model import Layers, Model, Trees
from mcugen.model.calibration import Calibration
from mcugen.spec.contract import FORMAT, FixedContract, FloatContract, GivenSteps, Records
from mcugen.spec.fields import Field, IntegerField
from mcugen.spec.inverse import Inverse, plan_inverse
from mcugen.spec.options import ExportOptions, clamps, input_requests
from mcugen.spec.steps import rounding_errors
from mcugen.spec.stream import sample_fields


@dataclass(frozen=True)
class _Design:
    """A classifier has one tolerance and one bound: its margin's. The model is here for the comments."""

    model: Model
    options: ExportOptions
    obligation: Obligation
    proof: Proof
    tolerances: tuple[float, ...]

    @property
    def bounds(self) -> list[float]:
        return self.proof.bounds

    @property
    def votes(self) -> bool:
        """Whether the scores are the probabilities themselves."""
        return self.model.classes is not None and self.model.classes.probability == "votes"

    @property
    def directions(self) -> tuple[int, ...]:
        """The way that each output is proven to go, through every entry point, or 0."""
        return directions(self.obligation.graph)

    @property
    def input_type(self) -> str:
        """The struct that predict takes. With a stream, input_t is a sample."""
        return f"{self.options.name}_{'features' if self.model.stream else 'input'}_t"

    @cached_property
    def calibration(self) -> Calibration | None:
        return self.options.calibration(self.model)

    def _functions(self, own: dict[str, Sequence[float]]) -> dict[str, Sequence[float]]:
        """Every function of the header, with the bounds that it keeps."""
        options, model = self.options, self.model
        functions = {"predict": self.bounds, **own, "first_out_of_range": ()}
        if options.probability:
            bound = entry_points.share_bound if self.votes else entry_points.probability_bound
            functions["probabilities"] = [bound(self.proof)]
        if options.self_test:
            functions["self_test"] = ()
        if calibration := self.calibration:
            loads = ["cal_load"] if calibration.factory else []
            functions |= dict.fromkeys(
                [*loads, "cal_nominal", "trim_zero", "trim_span", "trim_store", "trim_load"], ()
            )
        if model.stream:
            functions |= dict.fromkeys(["reset", "push", "update"], ())
        if model.stream and model.anomaly:
            functions |= dict.fromkeys(["restart", "learn", "is_learning", "normal_store", "normal_load"], ())
        return functions

    def _promises(self, functions: dict[str, Sequence[float]]) -> dict[str, Any]:
        """What both kinds of contract hold, given the functions that are this kind's own."""
        options, model = self.options, self.model
        calibration = self.calibration
        holds = {
            "theta": isinstance(model.body, Layers) and not (options.integer_only or model.is_formula),
            "labels": options.labels,
        }
        limits = zip(model.output_names, clamps(options.clamp, model.output_names), strict=True)
        return {
            "format": FORMAT,
            "name": options.name,
            "fingerprint": model.fingerprint,
            "tolerances": self.tolerances,
            "functions": {name: tuple(bounds) for name, bounds in self._functions(functions).items()},
            "constants": tuple(name for name, held in holds.items() if held),
            "classes": model.classes.labels if model.classes else (),
            "clamps": {name: clamp for name, clamp in limits if clamp},
            "monotone": {
                name: way for name, way in zip(model.output_names, self.directions, strict=False) if way
            },
            "split": options.split,
            "calibration": Records.of(calibration) if calibration else None,
            "samples": sample_fields(model, options),
            "decimal_readings": isinstance(model.body, Trees) and not options.integer_only,
        }


@dataclass(frozen=True)
class FloatDesign(_Design):
    program: FloatProgram
    inputs: tuple[Field, ...]
    outputs: tuple[Field, ...]

    @property
    def reading_bounds(self) -> list[float]:
        """A float header's bound already covers the rounding of each reading."""
        return self.bounds

    @cached_property
    def contract(self) -> FloatContract:
        return FloatContract(inputs=self.inputs, outputs=self.outputs, **self._promises({"in_range": ()}))


@dataclass(frozen=True)
class FixedDesign(_Design):
    program: FixedProgram
    inputs: tuple[IntegerField, ...]
    outputs: tuple[IntegerField, ...]
    real: FloatDesign | None = None  # for predict_float, where rounding to the fields would cost too much

    @property
    def directions(self) -> tuple[int, ...]:
        own = super().directions
        return own if self.real is None or self.real.directions == own else ()

    @cached_property
    def float_bounds(self) -> list[float]:
        """Those of predict_float."""
        return self.real.bounds if self.real else entry_points.through_fields(self.obligation, self.program)

    @cached_property
    def inverse(self) -> Inverse | None:
        if not self.options.inverting:
            return None
        return plan_inverse(self.model, self.options, self.program, self.proof, (*self.inputs, *self.outputs))

    @cached_property
    def contract(self) -> FixedContract:
        functions: dict[str, Sequence[float]] = {
            "predict_unchecked": self.bounds,
            "predict_int32": self.bounds,
        }
        if not self.options.integer_only:
            functions["predict_float"] = self.float_bounds
        if self.options.inverse:
            functions["inverse"] = ()
        return FixedContract(
            inputs=self.inputs,
            outputs=self.outputs,
            inverse=self.inverse,
            given_steps=self._given_steps(),
            **self._promises(functions),
        )

    def _given_steps(self) -> GivenSteps | None:
        if self.model.stream or self.model.is_formula:  # all of their readings are on whole steps
            return None
        names = self.model.input_names
        rounded = zip(names, input_requests(self.options.input, names), self._rounding_errors, strict=True)
        if not (given := tuple(name for name, request, error in rounded if request.step and error)):
            return None
        bounds = self.reading_bounds
        return GivenSteps(inputs=given, bounds=tuple(bounds) if all(map(math.isfinite, bounds)) else ())

    @property
    def _rounding_errors(self) -> list[float]:
        return rounding_errors(self.model.inputs, [field.step for field in self.inputs])

    @cached_property
    def reading_bounds(self) -> list[float]:
        """With the rounding of readings like the data's to steps that are coarser."""
        errors = self._rounding_errors
        return check(self.obligation, self.program, errors).bounds if any(errors) else self.bounds


Design = FloatDesign | FixedDesign
