"""The checker stands apart from the planner: it must see through any Program that it is handed."""

import os
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

import generated
import mutants
import numpy as np
import pytest
from consumer import UBSAN, first_few

import mcugen
from mcugen.check import check
from mcugen.emit.header import emit
from mcugen.ir.operations import Accumulate, Lookup
from mcugen.ir.program import FixedProgram
from mcugen.spec.fields import IntegerField
from mcugen.verification import firmware, host
from mcugen.verification.entry_points import entry_points, wrappers
from mcugen.verification.judge import Judge

ROUNDS = int(os.environ.get("MCUGEN_MUTANTS", "1"))  # of each kind of field; raise it for a longer hunt


def redesigned(design, program, proof):
    """The design of a mutant: its header declares the mutant's own fields, and states the checker's bound."""
    changes = {"program": program, "proof": proof}
    if isinstance(program, FixedProgram):
        for side, encodings in (("inputs", program.input_fields), ("outputs", program.output_fields)):
            changes[side] = tuple(
                IntegerField(f.name, f.word, f.index, f.low, f.high, f.member, each.type, each.step)
                for f, each in zip(getattr(design, side), encodings, strict=True)
            )
        changes |= {"real": None, "options": replace(design.options, integer_only=True, self_test=False)}
    return replace(design, **changes)


def fault_in_c(design, folder, chips):
    """What is wrong with the compiled predict, on the host or on these chips."""
    contract, model = design.contract, design.model
    judge = Judge(contract, model, design.program if isinstance(design.program, FixedProgram) else None)
    entry, x = entry_points(contract, model)[0], judge.domain.samples(model, None).mixed(300)
    (folder / "subject.h").write_text(emit(design).text)
    answers = host.call(wrappers(contract, model, [entry], aligned=True), [(entry, x)], folder)
    for chip in chips:
        code = wrappers(contract, model, [entry], chip.aligned)
        call = firmware.CallCode(
            code,
            "mcugen_predict_in mcugen_x",
            "mcugen_predict_out mcugen_y",
            "mcugen_predict(mcugen_x, mcugen_y);",
        )
        answers.append(
            entry.unpack(firmware.run(chip, call, entry.pack(x[:90], chip.aligned), folder), chip.aligned)
        )
    return [fault for each in answers if (fault := judge.verdict("predict", x[: len(each.y)], each).fault)]


@pytest.mark.parametrize(
    ("family", "seed", "fixed"),
    first_few(
        [
            ("model", 0, True),
            ("model", 2, False),
            ("trees", 2, True),
            *(("model", seed, True) for seed in (1, 2, 4, 6, 7, 11, 14, 15, 18, 71)),
            ("model", 4, False),
            *(("trees", seed, True) for seed in (5, 11)),
            ("trees", 4, False),
            ("curves", 2, False),
        ],
        3,
    ),
)
def test_each_mutant_is_rejected_or_within_its_bound(family, seed, fixed, tmp_path, monkeypatch, need_chips):
    model, options = getattr(generated, family)(seed)
    need_chips(options["mcu"])
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    design, rng = mcugen.export(model, name="m", fixed=fixed, **options).design, np.random.default_rng(seed)
    kinds = defaultdict(list)
    for path in mutants.sites(design.program):
        kinds[mutants.kind_of(design.program, path)].append(path)
    chips, outcomes = design.options.chips[:1] if options["mcu"] else [], set()
    for paths in [*kinds.values()] * ROUNDS:
        path = paths[rng.integers(len(paths))]
        mutant = mutants.mutate(design.program, path, rng)
        proof = check(design.obligation, mutant)
        outcomes.add(proof.rejection is None)
        if proof.rejection is None:
            assert fault_in_c(redesigned(design, mutant, proof), tmp_path, chips) == [], path
    assert outcomes == {True, False}


def changed(design, kind, **changes):
    """The proof of a Program whose last operation of a kind is changed. A change may be a function of it."""
    nodes = list(design.program.nodes)
    place = max(k for k, node in enumerate(nodes) if kind(node))
    nodes[place] = replace(nodes[place], **{key: change(nodes[place]) for key, change in changes.items()})
    return check(design.obligation, replace(design.program, nodes=tuple(nodes)))


def is_sum(node):
    return isinstance(node, Accumulate)


def with_term(which, **changes):
    def terms(node):
        k = next(k for k, term in enumerate(node.terms) if which(term))
        term = replace(node.terms[k], **{key: change(node.terms[k]) for key, change in changes.items()})
        return (*node.terms[:k], term, *node.terms[k + 1 :])

    return terms


def test_a_moved_clamp_is_rejected(linear):
    design = mcugen.export(linear, fixed=True).design
    proof = changed(
        design, lambda node: not node.operands, low=lambda n: n.low + 100, high=lambda n: n.high + 100
    )
    assert proof.rejection == "a clamp is not its input's range" and proof.bounds == [np.inf]


def test_an_output_scale_must_suit_its_fields_step(linear):
    design = mcugen.export(linear, fixed=True).design
    halved = lambda node: replace(node.format, scale=node.format.scale / 2, offset=Fraction(0))  # noqa: E731
    proof = changed(design, is_sum, format=halved, shift=lambda node: node.shift - 1)
    assert proof.rejection == "an output's scale is not its field's step times a power of two"


def test_a_product_of_two_values_has_no_weight_of_its_own(table):
    design = mcugen.export(mcugen.train(table, "y", degree=2), fixed=True).design
    terms = with_term(lambda term: term.right, weight=lambda t: 2 * t.weight, shift=lambda t: t.shift + 1)
    assert changed(design, is_sum, terms=terms).rejection == "a product of two values has a weight of its own"


def test_scores_share_one_scale():
    design = mcugen.export(
        generated.network(np.random.default_rng(0), (4, 3), "relu", True), fixed=True
    ).design
    doubled = lambda node: replace(node.format, scale=2 * node.format.scale)  # noqa: E731
    proof = changed(design, is_sum, format=doubled, shift=lambda node: node.shift + 1)
    assert proof.rejection == "the scores are not on one rising scale"


def test_a_loop_has_no_operand_shift():
    model = generated.regression(np.random.default_rng(0), 20, 1)
    design = mcugen.export(model, fixed=True, optimize="size").design
    terms = with_term(bool, weight=lambda term: 2 * term.weight, shift=lambda term: 1)
    assert (
        changed(design, is_sum, terms=terms).rejection
        == "a term in a loop has a shift or a truncation of its own"
    )


def test_a_sum_that_could_pass_64_bits_is_rejected(linear):
    design = mcugen.export(linear, fixed=True).design
    assert changed(design, is_sum, bias=lambda _: 2**63).rejection == "a sum needs over 64 bits"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: {"first": t.first - 1, "last": t.last - 1}, "an operand may leave its table"),
        (
            lambda t: {"coefficients": tuple((row[0], 0) for row in t.coefficients)},
            "straight lines do not meet",
        ),
    ],
)
def test_a_table_covers_its_operand_and_its_lines_meet(table, change, reason):
    design = mcugen.export(mcugen.train(table, "y", features="log(a)"), fixed=True, tolerance=0.002).design
    proof = changed(
        design, lambda n: isinstance(n, Lookup), table=lambda n: replace(n.table, **change(n.table))
    )
    assert reason in proof.rejection


def test_trees_with_no_weight_still_have_their_ranges_checked(tmp_path):
    model, options = generated.trees(5)
    design = mcugen.export(model, name="m", fixed=True, **options).design
    *trees, total = design.program.nodes
    unweighted = replace(total, terms=tuple(replace(term, weight=0) for term in total.terms))
    program = replace(design.program, nodes=(*trees, unweighted))
    proof = check(design.obligation, program)
    assert proof.rejection is None
    assert fault_in_c(redesigned(design, program, proof), tmp_path, []) == []
