"""Trees in compiled C: the library's leaves, the shortcuts, and what the checker and verify must catch."""

from dataclasses import replace

import generated
import numpy as np
import pytest
from consumer import UBSAN, answers, examined, run_c
from msgspec import structs

import mcugen
from mcugen.check import check
from mcugen.data.statistics import describe_inputs
from mcugen.ir.operations import ForestSum
from mcugen.ir.trees import Split
from mcugen.model import FORMAT, Model, Output, Tree, Trees
from mcugen.verification.examine import examine


def forest_of(header):
    return next(each.forest for each in header.design.program.nodes if isinstance(each, ForestSum))


def proof_with(header, **changes):
    design, forest = header.design, replace(forest_of(header), **changes)
    nodes = (replace(n, forest=forest) if isinstance(n, ForestSum) else n for n in design.program.nodes)
    return check(design.obligation, replace(design.program, nodes=tuple(nodes)))


def staircase(readings, *thresholds):
    """One tree on one input, which gives 100 for each threshold that the reading is above."""
    count = len(thresholds)
    tree = Tree(
        input=(0,) * count,
        threshold=thresholds,
        left=tuple(range(-1, -count - 1, -1)),
        right=(*range(1, count), -count - 1),
        leaves=tuple((100.0 * k,) for k in range(count + 1)),
    )
    return Model(
        format=FORMAT,
        kind="tree",
        rows=len(readings),
        inputs=describe_inputs(["v"], [np.array(readings, dtype=float)[:, None]]),
        body=Trees(base=(0.0,), trees=(tree,)),
        outputs=(Output(name="y", min=0.0, max=100.0 * count),),
    )


@pytest.mark.parametrize(
    ("seed", "more"),
    [
        (1, {"trim": True}),
        (2, {}),
        (3, {"probability": True}),
        (4, {"clamp": "0:1"}),
        (10, {"probability": True}),
        (13, {}),
        (14, {}),
    ],
)
def test_random_trees_keep_their_promises_under_ubsan(seed, more, monkeypatch, need):
    need("avr-gcc")
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    model, options = generated.trees(seed)
    if "clamp" in more:
        more = {"clamp": {each.name: ((each.min + each.max) / 2, each.max) for each in model.outputs}}
    for fixed in (True, False):
        header = mcugen.export(model, fixed=fixed, **options | more | {"mcu": "uno"})
        assert all(output["bound"] <= output["tolerance"] for output in header.summary()["outputs"])
        result = examined(header, "uno" if fixed and seed == 14 else ())
        assert result.failures == [] and not any(run.cost.ram for run in result.runs[1:])


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_a_reading_on_a_threshold_goes_left(optimize, tmp_path):
    # As float64, 0.1 is above a tenth and 0.3 below three tenths: the field's reading is the float64.
    model = staircase([0.0, 0.1, 0.9], 0.1, 0.3, 0.55)
    header = mcugen.export(model, fixed=True, optimize=optimize)
    y, _ = answers(tmp_path, header, [[0.1], [0.2], [0.3], [0.4], [0.5], [0.6]])
    assert y[:, 0] == pytest.approx([0, 100, 100, 200, 200, 300], abs=0.3)


def test_a_leaf_that_no_field_reaches_costs_no_accuracy():
    model = staircase([0, 9], 4.2, 4.7)
    tree = structs.replace(model.body.trees[0], leaves=((0.0,), (200.0,), (0.0,)))
    header = mcugen.export(structs.replace(model, body=Trees(base=(0.0,), trees=(tree,))), fixed=True)
    assert header.design.bounds[0] <= 0.2 and not forest_of(header).inputs


def test_predict_float_does_not_round_a_reading_across_a_threshold(tmp_path):
    mcugen.export(staircase([0, 9], 2.2), tmp_path / "m.h", fixed=True)
    call = 'float x = {}f, y; m_predict_float(&x, &y); printf("%.0f ", y);'
    assert run_c(tmp_path, "m.h", "".join(f"{{{call.format(x)}}}" for x in (2.1, 2.3))) == ["0", "100"]


def test_default_steps_keep_rows_in_their_leaves(tmp_path):
    rows = [0.001, 500.001, 500.002, 999.999]  # more steps than 16 bits hold
    header = mcugen.export(staircase(rows, 500.0015), fixed=True)
    assert answers(tmp_path, header, np.array(rows)[:, None])[0][:, 0] == pytest.approx(
        [0, 0, 100, 100], abs=0.1
    )
    wide = staircase([np.pi * 1e-9, np.pi * 1e6], 1e-8, 1e-7)
    with pytest.raises(mcugen.McugenError, match=r"A leaf spans only 9e-08 of v.*--float"):
        mcugen.export(wide, fixed=True)


@pytest.mark.parametrize("fixed", [True, False])
@pytest.mark.parametrize("operator", ["<", "<= 1 +"])
def test_verify_finds_a_threshold_that_is_one_step_off(fixed, operator):
    model = staircase([0, 10**8], 12_345_678.0)
    header = mcugen.export(model, fixed=fixed, integer_only=fixed)
    wrong = header.text.replace("_v <= ", f"_v {operator} ").replace(
        "_v > ", "_v >= " if operator == "<" else "_v > 1 + "
    )
    assert wrong != header.text
    assert "beyond the bound" in examine(header.contract, model, wrong.encode(), "m.h").failures[0]


def test_the_checker_charges_a_moved_threshold_its_whole_jump():
    header = mcugen.export(staircase([0, 1000], 500.5), fixed=True)
    (tree,) = forest_of(header).trees
    moved = replace(tree, root=replace(tree.root, threshold=tree.root.threshold + 1))
    assert header.design.bounds[0] <= 0.1 and proof_with(header, trees=(moved,)).bounds[0] > 99


def test_the_checker_holds_a_merged_tree_to_the_forest():
    model, options = generated.trees(11)
    header = mcugen.export(model, fixed=True, **options)
    merged = forest_of(header).merged_tree
    swapped = Split(merged.input, merged.threshold, (0,), (1,))
    assert (
        proof_with(header, merged_tree=swapped).rejection
        == "a leaf of the merged tree may not be the forest's class"
    )
    with_scores = mcugen.export(model, fixed=True, probability=True, **options)
    assert proof_with(with_scores, merged_tree=merged).rejection == "a shortcut would change the sums"


def test_speed_gives_way_to_the_compact_form_where_the_chip_needs_it():
    model, _ = generated.trees(1)
    trees = model.body.trees * (2500 // model.body.leaf_count + 1)
    many = structs.replace(model, body=structs.replace(model.body, trees=trees))
    forms = [forest_of(mcugen.export(many, integer_only=True, mcu=chip)).compact for chip in ("uno", "m0")]
    assert forms == [True, False]
