"""Users' text and numbers as C: identifiers, comments, strings and literals."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

LONGEST_NAME = 48
_RESERVED = frozenset(
    """alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto
    i386 if imaginary inline int linux long math_errhandling mutable namespace near far new noexcept noreturn
    not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template
    this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual
    void volatile while xor xor_eq""".split()  # noqa: SIM905
)


def identifier(text: str, fallback: str) -> str:
    """ASCII letters, digits and single underscores, starting with a letter."""
    plain = unicodedata.normalize("NFKD", text.replace("µ", "u").replace("μ", "u").replace("ß", "ss"))
    word = "_".join(re.findall(r"[A-Za-z0-9]+", "".join(c for c in plain if not unicodedata.combining(c))))
    word = word[:LONGEST_NAME].rstrip("_")
    return word if word[:1].isalpha() else f"{fallback}_{word}".rstrip("_")


def distinct(words: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Number the words that repeat. A word that is its column's own name keeps it."""
    result, taken = list(words), set[str]()
    for position in sorted(range(len(words)), key=lambda position: words[position] != texts[position]):
        count = 1
        while result[position] in taken or (count > 1 and result[position] in words):
            count += 1
            result[position] = f"{words[position]}_{count}"
        taken.add(result[position])
    return result


def member(word: str, step: Fraction) -> str:
    """A struct field's name, which carries its step: t_x10, gain_q8, ohms_div100."""
    inverse = 1 / step
    if step == 1:
        type_name = re.fullmatch(r"(u?int\w*|size|ptrdiff|w?char\d*)_t", word)
        return f"{word}_" if word in _RESERVED or type_name else word
    if inverse.denominator == 1:
        count = inverse.numerator
        return f"{word}_q{count.bit_length() - 1}" if count.bit_count() == 1 else f"{word}_x{count}"
    return (
        f"{word}_div{step}"
        if step.denominator == 1
        else f"{word}_x{inverse.numerator}_div{inverse.denominator}"
    )


def comment(text: str) -> str:
    """Text that cannot end a comment, start one, form a trigraph, or hide or reorder what follows it."""
    visible = "".join(c if c.isprintable() else " " for c in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", visible)


def string(text: str) -> str:
    """A string literal of the text's UTF-8. Octal escapes end by themselves, unlike hexadecimal ones."""
    safe = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode())
    return '"' + "".join(safe) + '"'


def single(number: Fraction | float) -> str:
    """The shortest literal that reads back as the nearest float32."""
    largest = float(np.finfo(np.float32).max)
    value = np.float32(float(min(max(number, -largest), largest)))
    if value == 0 or 1e-4 <= abs(value) < 1e7:
        return np.format_float_positional(value, trim="0") + "f"
    return np.format_float_scientific(value, trim="0") + "f"


def integer(number: int) -> str:
    """A decimal literal takes the first signed type that holds it, so only the most negative needs care."""
    return f"(-{-number - 1} - 1)" if number in (-(2**31), -(2**63)) else str(number)


def operand(literal: str) -> str:
    """For a macro, which may stand after a minus sign."""
    return f"({literal})" if literal.startswith("-") else literal


def figure(number: Fraction | float, digits: int = 12) -> str:
    """A number for people."""
    return f"{float(number):.{digits}g}"
