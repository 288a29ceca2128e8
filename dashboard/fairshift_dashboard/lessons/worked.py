"""Formulas with a frame's own numbers in them. Each works out the figure on one of its tiles."""

from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.render.formats import people
from fairshift.render.scene import Tile


def worked(tile: Tile, in_words: str, in_numbers: str) -> tuple[str, ...]:
    """Return the sides of the equation that leads from the tile's name to its figure."""
    return str(tile.label), in_words, in_numbers, tile.value


def term(number: float, places: int) -> str:
    """Return a number as it stands in a formula: in brackets, if it is negative."""
    written = f"{number:z.{places}f}"
    return f"(−{written[1:]})" if written.startswith("-") else written


def worked_impact_ratio(tile: Tile, by_group: Tally) -> tuple[str, ...]:
    """Return the impact ratio worked out from the counts of two groups, A and B."""
    rates = by_group.rate(Metric.FAVOURABLE_RATE)
    order = rates.value.argsort()
    lower, higher = ("AB"[group] for group in order)
    fractions = [f"({people(rates.hits[group])} / {people(rates.size[group])})" for group in order]
    in_words = f"selection rate of {lower} / selection rate of {higher}"
    return worked(tile, in_words, " / ".join(fractions))
