"""Money as integer millionths, so that sums are exact."""

import math
from decimal import Decimal, InvalidOperation

from crowdal.errors import InputError

UNIT = 1_000_000
# Keeps every sum of two amounts inside a signed 64-bit column.
LARGEST_AMOUNT = 10**12

Amount = str | int | float | Decimal


def to_millionths(amount: Amount, what: str = "amount") -> int:
    try:
        value = Decimal(str(amount))
    except InvalidOperation:
        value = Decimal("NaN")
    if not value.is_finite() or not 0 <= value <= LARGEST_AMOUNT:
        raise InputError(
            f"The {what} must be a number from 0 to {LARGEST_AMOUNT}, "
            f"written like 250 or 0.05, not {str(amount)!r}."
        )
    if value != round(value, 6):
        raise InputError(f"The {what} {amount} has more than six decimal places.")
    return int(value * UNIT)


def wage_for(wage: int, seconds: float) -> int:
    """What an hourly wage pays for this long, rounded up to a millionth."""
    return math.ceil(wage * seconds / 3600)


def to_decimal_string(millionths: int) -> str:
    return format(Decimal(millionths).scaleb(-6).normalize(), "f")
