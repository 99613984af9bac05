"""What a fixed header is asked to do: as any header, and through fields of whole steps."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from mcugen.check import Obligation, check, exact_ranges
from mcugen.errors import McugenError
from mcugen.ir.graph import Graph, LeafSum, Read, Span
from mcugen.ir.program import Encoding, FixedProgram
from mcugen.lower import Anchor
from mcugen.model import Model
from mcugen.spec import ranges, steps
from mcugen.spec.design import FixedDesign
from mcugen.spec.fields import class_span, integer_fields
from mcugen.spec.options import ExportOptions
from mcugen.spec.requirements import GENERAL_ADVICE, Requirements
from mcugen.spec.sensitivity import gains
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly


class FixedRequirements(Requirements):
    kind = "fixed"

    def __init__(self, model: Model, options: ExportOptions) -> None:
        super().__init__(model, options)
        self.input_steps = steps.input_steps(model.inputs, self.spans, self.input_requests, self._slopes())
        self.spans = list(
            map(ranges.field_span, model.inputs, self.input_requests, self.spans, self.input_steps)
        )
        ranges.require_defined(model, self.spans)
        # A step that the user gave is the instrument's own: no reading lies between two, so none is rounded.
        pairs = zip(self.input_requests, steps.rounding_errors(model.inputs, self.input_steps), strict=True)
        self.input_errors = [0.0 if request.step else error for request, error in pairs]
        if self.traits.discontinuous:  # the tolerance is that of readings on whole steps
            self._require_leaves_apart()
            self.input_errors = []
        values = exact_ranges(self.graph, self.spans).values
        self.reach = tuple(values[node_id] for node_id in self.graph.outputs)

        inputs = list(map(_encoded, self.spans, self.input_steps))
        if self.classes:
            outputs = [_encoded(class_span(self.classes), Fraction(1))]
        else:
            outputs = [self._output(k) for k in range(len(model.outputs))]
        self.inputs = integer_fields(options.name, self.input_side, model.input_names, inputs)
        self.outputs = integer_fields(options.name, "output", model.output_names, outputs)
        self.encodings = tuple(each for _, each in inputs), tuple(each for _, each in outputs)
        self.output_steps = [] if self.classes else [field.step for field in self.outputs]
        self.output_scales = [self._scales(k) for k in range(len(self.output_steps))]

    def _scales(self, k: int) -> list[Fraction]:
        """The units that an output may be worked out in: its step, and coarser ones if --output is too fine.

        Those are the two nearest the default step, and the two coarsest that the tolerance leaves room for.
        Each must reach the limits of a --clamp exactly.
        """
        field = self.outputs[k]
        default = steps.output_step((field.low, field.high), self.wanted[k])
        if not self.output_requests[k].step or field.step > default:
            return [field.step]
        near = (default // field.step).bit_length()  # doublings, to just past the default step
        room = max(int(self.wanted[k] / 1.5 / field.step).bit_length() - 1, near)
        scales = (field.step * 2**n for n in range(1, room + 1))
        exact = [scale for scale in scales if not any(end % scale for end in self.clamps[k] or ())]
        return sorted({field.step, *exact[:near][-2:], *exact[near:][-2:]})

    def shares(self, tolerances: Floats) -> Floats:
        """The tolerance of each of the graph's outputs. A margin is shared by two scores."""
        count = len(self.graph.outputs)
        return np.full(count, tolerances[0] / min(count, 2)) if self.classes else tolerances

    def _slopes(self) -> list[float]:
        """Each input's greatest effect, in tolerances per unit."""
        slopes = [0.0] * len(self.model.inputs)
        relative = (gains(self.graph, self.exact.values) / self.shares(self.wanted)).max(axis=1)
        for node, slope in zip(self.graph.nodes, relative, strict=True):
            if isinstance(node, Read):
                slopes[node.index] += slope
        return slopes

    def _require_leaves_apart(self) -> None:
        """Refuse a default step that is coarser than the data and so coarse that it steps over a leaf."""
        forest = next(node.forest for node in self.graph.nodes if isinstance(node, LeafSum))
        for j, width in forest.narrowest.items():
            if self.input_errors[j] and not self.input_requests[j].step and self.input_steps[j] > width:
                name, step = self.model.input_names[j], float(self.input_steps[j])
                raise McugenError(
                    f"A leaf spans only {roughly(width)} of {name}, whose range takes steps of {step:g} in "
                    "32 bits. Rows would change leaves. Use --float, or give a range or a step with --input."
                )

    def _output(self, k: int) -> tuple[Span, Encoding]:
        """All that an output can be, and its field. A coarse --output step loosens a default tolerance."""
        asked, c_type = self.output_requests[k].step, self.output_requests[k].type
        if asked and not self.given_tolerances[k] and asked > self.wanted[k]:
            self.wanted[k] = max(self.wanted[k], asked / 8) + asked / 2
            self.loosest[k] = max(self.loosest[k] + asked / 2, self.wanted[k])
        low, high = map(Fraction, self.reach[k])
        span = low - Fraction(self.loosest[k]), high + Fraction(self.loosest[k])
        if clamp := self.clamps[k]:
            span = max(span[0], clamp[0]), min(span[1], clamp[1])
        step = asked or steps.output_step(span, self.wanted[k])
        if c_type:
            return self._typed_output(k, ranges.snapped(span, step), Encoding(c_type, step))
        if steps.field_type(span, step) is None:
            raise McugenError(
                f"{self.model.output_names[k]} can reach {roughly(float(max(-low, high)))}, which needs more "
                f"than 64 bits in steps of {float(step):g}. {GENERAL_ADVICE}"
            )
        return _encoded(ranges.snapped(span, step), step)

    def _typed_output(self, k: int, span: Span, encoding: Encoding) -> tuple[Span, Encoding]:
        least, most = (end * encoding.step for end in encoding.type.range)
        if span[0] < least or span[1] > most:
            raise McugenError(
                f"{self.model.output_names[k]} can be {float(span[0]):g} to {float(span[1]):g}, and "
                f"{encoding.type} in steps of {float(encoding.step):g} holds "
                f"{float(least):g} to {float(most):g}. "
                "Narrow the ranges with --input, saturate it with --clamp, or choose another step or type."
            )
        return span, encoding

    def integer_graphs(self, anchors: Sequence[Anchor]) -> list[Graph]:
        return list(self.graphs(anchors, self.input_steps))

    def obligation(self, graph: Graph) -> Obligation:
        return Obligation(graph, tuple(self.spans), self.classes, self.reach)

    def design(self, obligation: Obligation, program: FixedProgram, tolerances: Floats) -> FixedDesign:
        return FixedDesign(
            model=self.model,
            options=self.options,
            obligation=obligation,
            proof=check(obligation, program),
            tolerances=tuple(tolerances.tolist()),
            program=program,
            inputs=self.inputs,
            outputs=self.outputs,
        )

    def advice(self) -> str:
        if self.jumps and any(self.input_errors):
            return (
                "Where two pieces do not meet, a reading's rounding to its step can cross the jump. "
                "Give the instrument's own step with --input, or a --tolerance above the jump."
            )
        if name := self.culprit(self.input_errors):
            return f"Rounding {name} to its step costs too much. Give it a finer step with --input."
        steps_asked = [request.step for request in self.output_requests]
        if any(asked and asked > limit for asked, limit in zip(steps_asked, self.loosest, strict=True)):
            return (
                "Rounding to the --output step costs half a step. Use a finer one, or a larger --tolerance."
            )
        return GENERAL_ADVICE


def _encoded(span: Span, step: Fraction) -> tuple[Span, Encoding]:
    c_type = steps.field_type(span, step)
    assert c_type is not None, "the step was chosen to fit"
    return span, Encoding(c_type, step)
