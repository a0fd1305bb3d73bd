"""Every combination of the grids."""

from tradeoff.base.errors import TradeoffError
from tradeoff.search.protocol import Search
from tradeoff.search.space import Space, grid_points, grid_size

MOST_POINTS = 10_000


def refuse_large_grid(space: Space, most: int) -> None:
    size = grid_size(space)
    if size <= most:
        return
    varying = {name: len(d.grid) for name, d in space.items() if d.varies}
    shape = " × ".join(f"{count:,} {name}" for name, count in list(varying.items())[:4])
    raise TradeoffError(
        f"A grid of {shape}{' × ...' if len(varying) > 4 else ''} has "
        f"{f'{size:,}' if size < 10**12 else 'over a trillion'} points, past the {most:,} allowed. "
        "Give fewer values, or let select use search='random', 'bayes', 'evolution' or 'gradient'."
    )


def grid(space: Space, budget: int | None, seed: int) -> Search:
    refuse_large_grid(space, budget or MOST_POINTS)
    yield grid_points(space)
