"""Constants as sums of signed powers of two, for cores that multiply by shifting and adding."""

import math


def signed_digits(number: int) -> list[tuple[int, int]]:
    """The canonical signed-digit form, which has the fewest digits: (place, 1 or -1), from the lowest up."""
    digits, position = [], 0
    while number:
        if number & 1:
            digit = 2 - number % 4
            digits.append((position, digit))
            number -= digit
        number >>= 1
        position += 1
    return digits


def approximations(wanted: float) -> list[int]:
    """Ever closer whole numbers, each with one more signed digit, up to the nearest."""
    found = [0]
    while abs(rest := wanted - found[-1]) > 0.5:
        below = 1 << max(math.frexp(rest)[1] - 1, 0)
        power = below if abs(rest) <= 1.5 * below else 2 * below
        found.append(found[-1] + (power if rest > 0 else -power))
    return found[1:] or found
