import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.money import LARGEST_AMOUNT, UNIT, to_decimal_string, to_millionths


@given(st.integers(0, LARGEST_AMOUNT * UNIT))
def test_amounts_survive_being_written_out(millionths):
    assert to_millionths(to_decimal_string(millionths)) == millionths


def test_amounts_are_exact_and_plainly_written():
    assert [to_millionths(amount) for amount in (0.1, "0.07", 3)] == [100_000, 70_000, 3 * UNIT]
    assert [to_decimal_string(n) for n in (0, 1, 100 * UNIT)] == ["0", "0.000001", "100"]


@pytest.mark.parametrize("amount", ["", "ten", "1,5", "-1", "nan", "inf", "1e99", "1e-9", "$5"])
def test_other_amounts_are_refused(amount):
    with pytest.raises(InputError, match="budget"):
        to_millionths(amount, "budget")
