"""What the benchmarks share: tables, the marks that they are held to, and their sections of the page."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def table(heading: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heading, ["---"] * len(heading), *lines))


def mark(what: str, measured: float, asked: float, at_most: bool = False) -> None:
    """Print a figure beside the mark set for it. Marks are the project's own, and stay out of the manual."""
    met = measured <= asked if at_most else measured >= asked
    side = "at most" if at_most else "at least"
    print(f"{'met   ' if met else 'MISSED'} {what}: {measured:,.4g} ({side} {asked:,g})")


def publish(section: str, figures: str, page: str = "benchmarks.md") -> None:
    """Print the figures. With --write, also put them between the section's two comments on the page."""
    print(figures)
    if "--write" in sys.argv:
        marked = rf"(?s)(?<=<!-- {section} -->\n).*?(?=<!-- end of {section} -->)"
        text, count = re.subn(marked, lambda _: figures + "\n", (DOCS / page).read_text(encoding="utf-8"))
        if count != 1:
            raise SystemExit(f"{page} has no section {section}.")
        (DOCS / page).write_text(text, encoding="utf-8")


def headline(work: str, figures: Sequence[str]) -> None:
    """Print a row of the table that opens the page. --write puts the figures after its second cell."""
    print(f"{work}: {'; '.join(figures)}")
    if "--write" in sys.argv:
        path, row = DOCS / "benchmarks.md", rf"(?m)^(\| {re.escape(work)} \|[^|]*\|).*$"
        text, count = re.subn(row, rf"\1 {' | '.join(figures)} |", path.read_text(encoding="utf-8"), count=1)
        if not count:
            raise SystemExit(f"benchmarks.md has no row for {work}.")
        path.write_text(text, encoding="utf-8")
