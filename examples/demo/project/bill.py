"""Restaurant bills, in cents."""


def total(prices, tip_percent=0):
    """Return what the table owes; the tip is rounded down."""
    food = sum(prices)
    return food + food * tip_percent // 100
