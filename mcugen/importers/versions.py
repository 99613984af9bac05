"""A file from a newer release of its library may fail to load, and is not damaged for that."""

import re


def is_newer(saved: str, known: str) -> bool:
    """By the first two numbers of each version. A patch changes no format."""
    first, second = ([int(number) for number in re.findall(r"\d+", each)[:2]] for each in (saved, known))
    return first > second


def than_installed(library: str, saved: str, installed: str) -> str:
    """What to say where a file fails, if it is from a newer release than the installed one."""
    if not is_newer(saved, installed):
        return ""
    return f"The file is from {library} {saved}, and {installed} is installed. Upgrade {library}"


def than_known(library: str, saved: str, newest: str) -> str:
    """The same for a file that mcugen reads by itself."""
    if not is_newer(saved, newest):
        return ""
    return f"The file is from {library} {saved}, and this mcugen knows versions up to {newest}"
