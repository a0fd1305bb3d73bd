"""Every combination of the grids."""

from tradeoff.base.errors import TradeoffError
from tradeoff.search.protocol import Search
from tradeoff.search.space import Space, grid_points, grid_size

MOST_POINTS = 10_000  # the largest grid, unless the user gives a budget
_MOST_NAMED = 4  # how many hyperparameters a refusal lists


def refuse_large_grid(space: Space, most: int) -> None:
    """Raise an error that shows the grid's shape if it has over `most` points."""
    size = grid_size(space)
    if size <= most:
        return
    varying = {name: len(d.grid) for name, d in space.items() if d.varies}
    shape = " × ".join(f"{count:,} {name}" for name, count in list(varying.items())[:_MOST_NAMED])
    if len(varying) > _MOST_NAMED:
        shape += " × ..."
    points = f"{size:,}" if size < 10**12 else "over a trillion"
    raise TradeoffError(
        f"A grid of {shape} has {points} points, past the {most:,} allowed. "
        "Give fewer values, or let select use search='random', 'bayes', 'evolution' or 'gradient'."
    )


def grid(space: Space, budget: int | None, seed: int) -> Search:
    refuse_large_grid(space, budget or MOST_POINTS)
    yield grid_points(space)
