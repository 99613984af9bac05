"""`testbench`: a test of a header, for firmware to run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcugen.errors import McugenError
from mcugen.model import Model, Trees, as_model
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.spec.design import Design
from mcugen.support import files
from mcugen.support.options import Group, Options, option, several, takes, text
from mcugen.verification.examine import contract_for, open_bench
from mcugen.verification.testbench import MARK, Testbench, entries_of, plan


@dataclass(frozen=True)
class TestbenchOptions(Options):
    only: tuple[str, ...] = option(
        several(text),
        "NAMES",
        "Make only these of the test's calls, such as predict,records, where flash cannot hold them all.",
        Group.COMMON,
        default=(),
    )


@takes(TestbenchOptions)
def testbench(
    model: Model | files.PathLike, header: files.PathLike, path: files.PathLike | None = None, **options: Any
) -> Testbench:
    """Make a test of a header as it is on disk, and write it if `path` is given. Needs no C compiler."""
    only, loaded, name = TestbenchOptions.read(options).only, as_model(model), Path(header).name
    files.keep_kind(path, ".h")
    files.keep_apart([*files.paths_in(model), header], [path])
    split.require_includable(name)
    source = split.read(header)
    code = contracts.as_text(source)
    try:
        contract = contract_for(loaded, code)
    except McugenError as error:
        raise McugenError(f"{header} cannot be tested. {error}") from error
    with open_bench(contract, loaded, source, None) as bench:
        names = [entry.name for entry in entries_of(bench, code)]
        for unknown in (each for each in only if each not in names):
            raise McugenError(f"--only takes {', '.join(names)} for this header, not {unknown!r}.")
        test = plan(bench, code, name, design_of_trees(loaded, code), only)
    if path is not None:
        if Path(path).is_file() and (old := files.read(path, 4096)) and MARK.encode() not in old:
            raise McugenError(f"{path} is not a testbench, so it was not replaced. Choose another name.")
        files.write(path, test.text)
    return test


def design_of_trees(model: Model, header: str) -> Design | None:
    """A header's trees are planned again from its options, since a testbench aims at their splits."""
    if not isinstance(model.body, Trees):
        return None
    from mcugen import plan as planner  # verify needs these for nothing else
    from mcugen.emit.comments import options_in

    return planner.plan(model, options_in(header))


vars(testbench)["__test__"] = False  # or pytest would collect it from a user's test file that imports it
