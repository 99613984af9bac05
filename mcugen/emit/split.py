"""Cutting a rendered header in two, for --split: the interface stays in the .h, and the rest is the .c."""

import re

from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.spec.contract import Contract
from mcugen.support.templating import render
from mcugen.version import VERSION

# The sections of templates/base.h.j2, by the lines that they start with.
_SECTIONS = re.compile(
    r"(?P<opening>.*?^#define \w+_MCUGEN_H\n)"
    r"(?P<prelude>.*?)"
    r"^/\* =+ The interface =+ \*/\n"
    r"(?P<interface>.*?)"
    r"(?P<code>^/\* =+ What predict is made of.*)"
    r"^#endif /\* \w+_MCUGEN_H \*/\s*",
    re.MULTILINE | re.DOTALL,
)
# A table that firmware may read. It is not static, and may stand under a condition of its size.
_CONSTANT = re.compile(r"^(#if UINT_MAX .*\n)?(const .*) = \{$", re.MULTILINE)


def cut(code: str, contract: Contract) -> tuple[str, str]:
    """The sealed .h and .c. The checksum covers the code of both."""
    code, prefix = contracts.stamped(code), contract.name.upper()
    found = _SECTIONS.fullmatch(code)
    assert found
    sections = {name: text.strip("\n") for name, text in found.groupdict().items()}
    # What the interface declares gets external linkage. Helpers and tables stay static.
    public = "|".join(re.findall(rf"^{prefix}_FUNCTION [^(]*?(\w+)\(", found["interface"], re.MULTILINE))
    static = re.compile(rf"^{prefix}_[A-Z]+ (?=[\w ]*\b(?:{public})\()", re.MULTILINE)
    context = {name: static.sub("", text) for name, text in sections.items()} | {
        "contract": contract,
        "NAME": prefix,
        "version": VERSION,
        "checksum": contracts.checksum_in(code),
        "constants": _CONSTANT.findall(found["code"]),
    }
    header, source = (render(f"split.{kind}.j2", **context) for kind in "hc")
    return contracts.with_contract(header, contract), split.sealed(source + "\n")
