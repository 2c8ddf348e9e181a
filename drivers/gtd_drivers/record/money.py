"""Money as a person reads it."""

from decimal import Decimal


def dollars(cost: Decimal | float, *, estimated: bool = False) -> str:
    """Spell a cost to the cent, or more finely where that would make nothing of it."""
    figure = f"${cost:.4f}" if 0 < cost < Decimal("0.01") else f"${cost:.2f}"
    return f"about {figure}" if estimated else figure
