"""Assembly as a header shows it: in steps, each of a few instructions and a comment on what they do."""

from collections.abc import Iterable


class Commented(list[str]):
    """A step's instructions and labels, with the comment that stands beside the first instruction."""

    def __init__(self, comment: str, instructions: Iterable[str]) -> None:
        super().__init__(instructions)
        self.comment = comment


Lines = list[Commented]
"""The steps of one asm statement. templates/targets/assembly.j2 gives each instruction a line."""
