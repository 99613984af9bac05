"""A testbench's check of every entry of a header's tables, some of which few inputs would ever reach.

The firmware prints a digest of each table, and so does the host.
"""

import re

from mcugen.ir.integers import UINT16
from mcugen.spec.contract import Contract
from mcugen.verification.entry_points import NO_INPUT, Answers, Array, EntryPoint
from mcugen.verification.judge import Fault, Verdict

NAME = "tables"
_TABLE = re.compile(r"(?ms)^static const (?:u?int\d+_t|float) (\w+)\[\d+\] \w+_FLASH\b(.*?)^\};")


def entry_points(contract: Contract, header: str) -> list[EntryPoint]:
    """None for a header without tables, or one that hides them in its .c.

    A table of structs, or with offsets into one, has other bytes on other chips. Every call reads all of it.
    """
    tables = [] if contract.split else _TABLE.findall(header)
    names = tuple(name for name, entries in tables if "offsetof" not in entries)
    return [EntryPoint(NAME, NO_INPUT, Array(UINT16, len(names)), tables=names)] if names else []


def verdict(entry: EntryPoint, digests: Answers, on_host: Answers) -> Verdict:
    differing = (digests.y != on_host.y).any(axis=0)
    wrong = [name for name, differs in zip(entry.tables, differing, strict=True) if differs]
    return Verdict(Fault(0, f"An entry of {wrong[0]} is not the header's.") if wrong else None)
