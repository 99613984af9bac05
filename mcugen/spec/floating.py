"""What a float header is asked to do."""

from mcugen.check.floating import HALF_ULP
from mcugen.errors import McugenError
from mcugen.ir.graph import Apply, LeafSum
from mcugen.ir.trees import inputs_of
from mcugen.model import Model
from mcugen.model.thresholds import outgrows_float32
from mcugen.model.trees import float32_threshold
from mcugen.spec.options import ExportOptions
from mcugen.spec.requirements import GENERAL_ADVICE, Requirements


class FloatRequirements(Requirements):
    kind = "float"

    def __init__(self, model: Model, options: ExportOptions) -> None:
        super().__init__(model, options)
        if self.traits.discontinuous:
            self._require_splits_resolved()

    def _require_splits_resolved(self) -> None:
        """Refuse trees that part readings which a float32 makes equal."""
        forest = next(node.forest for node in self.graph.nodes if isinstance(node, LeafSum))
        for j in filter(lambda j: outgrows_float32(self.model.inputs[j]), inputs_of(forest.trees)):
            cuts = [float(s.threshold) for tree in forest.trees for s in tree.splits if s.input == j]
            if (float32_threshold(cuts) != cuts).any():  # equal where the library rounds readings too
                advice = _too_few_digits(self.model.inputs[j].name)
                raise McugenError(f"In a float header, rows would change leaves. {advice}")

    def advice(self) -> str:
        if self.jumps:
            return (
                "Where two pieces do not meet, a reading's rounding to a float32 can cross the jump. "
                "Use --fixed with a step for that input, or a --tolerance above the jump."
            )
        if name := self.culprit([float(max(-low, high)) * HALF_ULP for low, high in self.spans]):
            return _too_few_digits(name)
        rooted = any(isinstance(node, Apply) and node.is_root for node in self.graph.nodes)
        cause = "A float32 has 7 digits" + ", and a root magnifies their rounding near zero" * rooted
        return f"{cause}; --fixed can keep more. {GENERAL_ADVICE}"


def _too_few_digits(name: str) -> str:
    return (
        f"Merely rounding {name} to a float32, which has 7 digits, costs too much. "
        f"Use --fixed, or subtract a constant from {name} in the data and in the firmware."
    )
