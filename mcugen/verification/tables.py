"""A testbench's check of every entry of a header's tables, some of which few inputs would ever reach.

The firmware prints a digest of each table, and so does the host.
"""

import re

from mcugen.ir.integers import UINT16
from mcugen.spec.contract import Contract
from mcugen.verification.entry_points import NO_INPUT, Answers, Array, EntryPoint
from mcugen.verification.judge import Fault, Verdict

NAME = "tables"
# One with offsets into a struct differs between chips. Every call reads all of it.
_TABLE = re.compile(r"^static const \w+ (\w+)\[\d+\] \w+_FLASH\b.*\{$(?!\s*offsetof)", re.MULTILINE)


def entry_points(contract: Contract, header: str) -> list[EntryPoint]:
    """None for a header without tables, or one that hides them in its .c."""
    names = () if contract.split else tuple(_TABLE.findall(header))
    return [EntryPoint(NAME, NO_INPUT, Array(UINT16, len(names)), tables=names)] if names else []


def verdict(entry: EntryPoint, digests: Answers, on_host: Answers) -> Verdict:
    differing = (digests.y != on_host.y).any(axis=0)
    wrong = [name for name, differs in zip(entry.tables, differing, strict=True) if differs]
    return Verdict(Fault(0, f"An entry of {wrong[0]} is not the header's.") if wrong else None)
