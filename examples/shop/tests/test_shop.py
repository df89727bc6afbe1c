import pytest
from shop import add, total


def test_the_total_sums_price_times_quantity():
    assert total({"tea": (300, 2), "cup": (500, 1)}) == 1100


def test_a_quantity_over_the_limit_is_refused():
    with pytest.raises(ValueError, match="at most 10"):
        add({}, "tea", 300, quantity=11)


def test_a_coupon_takes_its_discount_off():
    assert total({"cup": (500, 1)}, coupon="WELCOME") == 450
