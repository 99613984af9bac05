"""The bounds of what a header offers beside predict."""

from mcugen.check import check
from mcugen.check.floating import HALF_ULP
from mcugen.check.proof import Obligation, Proof
from mcugen.ir.functions import FUNCTIONS
from mcugen.ir.operations import Clamp, Lookup
from mcugen.ir.program import FixedProgram
from mcugen.support.decimals import round_up


def through_fields(obligation: Obligation, program: FixedProgram) -> list[float]:
    """For float32 readings that are rounded to their fields, and answers that go back to float32.

    A reading is half a step off, after five roundings: its own, the step's, their product's, and that of
    the half which is added. An answer has four.
    """
    sizes = (float(max(-low, high)) for low, high in obligation.spans)
    steps = (float(field.step) for field in program.input_fields)
    proof = check(
        obligation, program, [s / 2 + 5 * HALF_ULP * size for s, size in zip(steps, sizes, strict=True)]
    )
    return proof.bounds if program.classes else _with_roundings(proof, 4)


def always_clamped(program: FixedProgram) -> set[int]:
    """The inputs that predict_unchecked must clamp too, since an index into a table depends on them.

    Every table's operand then keeps its proven range, whatever the readings. Nothing else can go wrong
    out of range: sums and products are unsigned and wrap, and a tree only compares.
    """
    needed = {node.operand for node in program.nodes if isinstance(node, Lookup)}
    for node_id in reversed(range(len(program.nodes))):
        if node_id in needed:
            needed.update(program.nodes[node_id].operands)
    return {node.index for node_id in needed if isinstance(node := program.nodes[node_id], Clamp)}


def self_test_allowances(proof: Proof) -> list[float]:
    """For a float header: the bound, and the roundings of the stored answer and of the comparison."""
    if proof.classes:  # it compares the difference of two scores, which has one rounding more
        return [round_up(proof.bounds[0] + 6 * HALF_ULP * max(proof.sizes))]
    return _with_roundings(proof, 2)


def probability_bound(proof: Proof) -> float:
    """The most by which a class's probability can be off.

    A probability is the logistic of a log-odds, and the logistic's slope is at most 1/4. Under a softmax,
    and for one class against the rest, that log-odds moves by no more than the difference of two scores
    does, which is the margin. The sum and the division then add a rounding for each class.
    """
    return round_up((proof.bounds[0] + _exponent_error(proof)) / 4 + (proof.classes + 4) * HALF_ULP)


def share_bound(proof: Proof) -> float:
    """The same for shares of a vote: the margin covers each one's error, and a float has three roundings."""
    return round_up(proof.bounds[0] + 3 * HALF_ULP * max(proof.sizes))


def margin_for_probabilities(exact: Proof, bound: float) -> float:
    """A margin for which `probability_bound` is within `bound`, unless the scores are huge."""
    return max(4 * 0.99 * bound - 2 * _exponent_error(exact), bound / 4)


def _exponent_error(proof: Proof) -> float:
    """What float32 adds to a log-odds: for each of two scores, five roundings and the error of expf."""
    return 2 * (5 * HALF_ULP * max(proof.sizes) + 2 * FUNCTIONS["exp"].relative_error)


def _with_roundings(proof: Proof, count: int) -> list[float]:
    pairs = zip(proof.bounds, proof.sizes, strict=True)
    return [round_up(bound + count * HALF_ULP * size) for bound, size in pairs]
