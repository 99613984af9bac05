"""What both kinds of header are asked to do: the ranges, the tolerances, and the message of a refusal."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from mcugen import limits
from mcugen.check import Obligation, check, exact_ranges
from mcugen.check.entry_points import margin_for_probabilities
from mcugen.errors import McugenError
from mcugen.ir.graph import Apply, Graph
from mcugen.ir.program import FloatProgram
from mcugen.lower import Anchor, Setting, lower, lower_to_curves, traits
from mcugen.model import Model, Output
from mcugen.spec import ranges, small_answers
from mcugen.spec.budget import given_tolerances, own_error
from mcugen.spec.design import FloatDesign
from mcugen.spec.fields import class_span, float_fields
from mcugen.spec.fleet_ranges import holding_the_fleet
from mcugen.spec.options import ExportOptions, clamps, output_requests
from mcugen.spec.stream import predict_requests
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly, round_up

GENERAL_ADVICE = "A larger --tolerance would help, as would narrower ranges (--input) or fewer terms."
_TIGHTEST, _USUAL, FOR_NETWORKS = 1e-5, 1e-3, 5e-3  # default tolerances, as shares of the target's span
_FOR_CURVES = 1e-4
_OF_REACH = 1e-4  # of the largest answer in range: how far a default is loosened for a transformed target
_FOR_PROBABILITIES = 0.01
_TOSS_UP = 0.02  # between two scores: as log-odds, 50.5% against 49.5%
_MOST_FOLDED = 8  # terms
_MOST_UNROLLED = {"speed": 100, "size": 12}  # terms
_MOST_UNROLLED_IN_LAYERS = 48


class Requirements(ABC):
    """`wanted` is each output's tolerance, and `loosest` is how far a default may be loosened."""

    kind: str  # of header, for messages

    def __init__(self, model: Model, options: ExportOptions) -> None:
        options.require_suitable(model)
        self.model, self.options = model, options
        self.classes = len(model.classes.labels) if model.classes else 0
        self.traits = traits(model)
        self.input_requests = holding_the_fleet(model, predict_requests(model, options))
        self.input_side = "feature" if model.stream else "input"
        self.given_tolerances = given_tolerances(model, options)
        self.output_requests = output_requests(options.output, model.output_names)
        self.clamps = clamps(options.clamp, model.output_names)
        self.calibration = options.calibration(model)
        self.spans = ranges.choose_spans(model, self.input_requests)
        for name, (low, high) in zip(model.input_names, self.spans, strict=True):
            _require_magnitude(name, high - low, max(-low, high))
        for output in model.outputs:
            _require_magnitude(output.name, output.max - output.min or 1, max(-output.min, output.max))
        self.graph = next(self.graphs(["middle"]))
        self.exact = exact_ranges(self.graph, self.spans)
        if not np.isfinite(self.exact.values).all():
            raise McugenError("The model's values have no finite bound. Narrow its ranges with --input.")
        self._require_unsaturated()
        self.wanted, self.loosest = np.array(list(self._tolerances())).T
        self.held_small = self._keep_small_answers()

    def _require_unsaturated(self) -> None:
        for name, clamp, node_id in zip(
            self.model.output_names, self.clamps, self.graph.outputs, strict=False
        ):
            low, high = self.exact.values[node_id]
            if clamp and high - low < (clamp[1] - clamp[0]) * 1e-9 and not clamp[0] < low <= high < clamp[1]:
                raise McugenError(
                    f"With a --clamp of {float(clamp[0]):g} to {float(clamp[1]):g}, {name} would be {low:g} "
                    "for every input in range. The limits are in the data's units."
                )

    def _tolerances(self) -> Iterator[tuple[float, float]]:
        for k, (output, given) in enumerate(zip(self.model.outputs, self.given_tolerances, strict=True)):
            if given:
                yield float(given), float(given)
            elif self.model.classes:
                size = max(self.exact.sizes) or 1.0
                wanted = min(max(self.model.classes.gap, self.toss_up / 10, size * 1e-8), size * _USUAL)
                most = (
                    margin_for_probabilities(self.exact, _FOR_PROBABILITIES)
                    if self.options.probability
                    else math.inf
                )
                yield min(wanted, most), min(max(wanted, size * _TIGHTEST), most)
            else:
                span = output.max - output.min or abs(output.max) or 1.0
                loosest = span * (FOR_NETWORKS if self.traits.bound_is_loose else _USUAL)
                if output.form:  # at a corner of the ranges, a power law reaches far beyond its rows
                    loosest = max(
                        loosest, _OF_REACH * max(map(abs, self.exact.values[self.graph.outputs[k]]))
                    )
                yield min(max(self._unnoticed(output), span * _TIGHTEST), span * _USUAL), loosest

    def _keep_small_answers(self) -> list[int]:
        """Tighten the default of each output whose error is a share of it. Returns those that it limits."""
        limited = []
        for k, output in enumerate(self.model.outputs):
            if self.given_tolerances[k] or not (small := small_answers.tolerances(output)):
                continue
            self.wanted[k] = min(self.wanted[k], small.wanted)
            # The rounding of a float's exp is a share of its result too, whatever the bound at the largest.
            floats = self.kind == "float" and small_answers.is_logarithm(output) and not self.traits.is_lookup
            if small.loosest < self.loosest[k] and not floats:
                self.loosest[k] = small.loosest
                limited.append(k)
        return limited

    @property
    def toss_up(self) -> float:
        """A gap between two classes' scores so small that the model hardly prefers either.

        Trees have none: their votes often come close, and finer leaves cost little.
        """
        return 0.0 if self.traits.discontinuous else min(_TOSS_UP, max(self.exact.sizes) * _USUAL)

    def _unnoticed(self, output: Output) -> float:
        """The rounding that a regression's own error hides."""
        hidden = math.inf if output.rmse is None else output.rmse / 10
        if self.traits.is_lookup:  # a curve with no error at its rows is still in doubt between them
            hidden = max(hidden, min(output.cv_worst or 0, (output.max - output.min) * _FOR_CURVES))
        # A curve or a power law may span decades, and must still resolve its least value.
        spans_decades = (self.traits.is_lookup or output.form) and output.min > 0
        return min(hidden, output.min / 20) if spans_decades else hidden

    @cached_property
    def tabled(self) -> Graph | None:
        """The model as one curve for each output, where it has that form. It needs the final spans."""
        return None if self.graph.linear else lower_to_curves(self.model, self.setting("low", None))

    @property
    def jumps(self) -> bool:
        """Whether a formula has pieces that do not meet."""
        return any(isinstance(node, Apply) and node.function == "step" for node in self.graph.nodes)

    @property
    def sparse(self) -> bool:
        return self.traits.sparse

    @property
    def folds_trim(self) -> bool:
        """In float that saves a product at no cost but RAM. In fixed point the planner tries both."""
        return self.kind == "float" and self.model.body.size <= _MOST_FOLDED

    def setting(self, anchor: Anchor, steps: Sequence[Fraction] | None) -> Setting:
        return Setting(
            self.spans,
            anchor,
            steps,
            self.clamps,
            self.calibration,
            self.folds_trim,
            probabilities=self.options.probability,
        )

    def graphs(self, anchors: Sequence[Anchor], steps: Sequence[Fraction] | None = None) -> Iterator[Graph]:
        """One graph per anchor. Where expanding the formulas passes the limit on terms, they stay whole."""
        seen = []
        for anchor in anchors:
            try:
                graph = lower(self.model, self.setting(anchor, steps))
            except McugenError:
                graph = lower(self.model, self.setting("trained", steps))
            if graph.nodes not in seen:
                seen.append(graph.nodes)
                yield graph

    def loops(self, graph: Graph) -> bool:
        """Layers turn into loops sooner, since a loop over many like sums costs little time."""
        if self.traits.discontinuous:  # a forest has a loop of its own
            return False
        limit = _MOST_UNROLLED[self.options.optimize]
        return graph.term_count > (min(limit, _MOST_UNROLLED_IN_LAYERS) if graph.layered else limit)

    def obligation(self, graph: Graph) -> Obligation:
        return Obligation(graph, tuple(self.spans), self.classes)

    def float_design(self, obligation: Obligation, program: FloatProgram, tolerances: Floats) -> FloatDesign:
        """A float header's, or that of a fixed header's predict_float."""
        proof, prefix = check(obligation, program), self.options.name
        reaches = (proof.values[node_id] for node_id in program.outputs)
        spans = (
            [class_span(self.classes)]
            if self.classes
            else [(Fraction(repr(lo)), Fraction(repr(hi))) for lo, hi in reaches]
        )
        return FloatDesign(
            model=self.model,
            options=self.options,
            obligation=obligation,
            proof=proof,
            tolerances=tuple(tolerances.tolist()),
            program=program,
            inputs=float_fields(prefix, self.input_side, self.model.input_names, self.spans),
            outputs=float_fields(prefix, "output", self.model.output_names, spans),
        )

    def closer(self, *bounds: Floats) -> Floats:
        """Those that overshoot their tolerances least."""
        return min(bounds, key=lambda each: (each / self.loosest).max())

    def culprit(self, errors: Sequence[float]) -> str | None:
        """The input most to blame, if errors of this size in the inputs take half the tolerance."""
        low, high = np.array(self.spans, dtype=np.float64).T
        x = np.random.default_rng(0).uniform(low, high, (16, len(low)))
        scores = self.model.scores(x)
        moved = (abs(self.model.scores(x + nudge) - scores) for nudge in np.diag(errors))
        losses = [np.nan_to_num(change / self.loosest).max() for change in moved]
        return self.model.inputs[int(np.argmax(losses))].name if sum(losses) > 0.5 else None

    def refusal(self, best: Floats) -> McugenError:
        k = int(np.argmax(best / self.loosest))
        aim = f"{'margin' if self.classes else 'tolerance'} of {roughly(self.loosest[k])}"
        reach = (
            f"the best bound within reach is {roughly(best[k])}" if best[k] < math.inf else "no bound holds"
        )
        name, advice = self.model.output_names[k], self.advice()
        if k in self.held_small:
            advice = small_answers.advice(self.model.outputs[k], self.kind)
        if self.options.max_error and not self.options.tolerance:
            whole = round_up(best[k] + own_error(self.model.outputs[k]))
            aim = f"--max-error of {self.options.max_error:g}"
            advice = advice.replace("--tolerance", "--max-error")
            reach = f"the best within reach is {whole:g}" if whole < math.inf else reach
        return McugenError(f"A {self.kind} header cannot keep {name} within a {aim}: {reach}. {advice}")

    @abstractmethod
    def advice(self) -> str:
        """What would help where no Program meets the tolerance."""


def _require_magnitude(name: str, span: Fraction | float, size: Fraction | float) -> None:
    if size > limits.HEADER_MAGNITUDE or span < 1 / limits.HEADER_MAGNITUDE:
        raise McugenError(
            f"{name} reaches {roughly(float(size))} and spans {roughly(float(span))}, and a header takes "
            f"{1 / limits.HEADER_MAGNITUDE:g} to {limits.HEADER_MAGNITUDE:g}. Give it in other units."
        )
