from bill import total


def test_prices_are_added_up():
    assert total([1250, 800]) == 2050


def test_the_tip_is_rounded_down():
    assert total([999], tip_percent=10) == 1098
