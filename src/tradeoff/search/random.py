"""Points drawn at random."""

from tradeoff.runtime.seeds import stream
from tradeoff.search.protocol import DEFAULT_BUDGET, Search
from tradeoff.search.space import Space, point_at


def random(space: Space, budget: int | None, seed: int) -> Search:
    """A Latin hypercube: each hyperparameter on its own is covered evenly."""
    rng, count = stream(seed, "random search"), budget or DEFAULT_BUDGET
    columns = {name: (rng.permutation(count) + rng.random(count)) / count for name in space}
    yield [point_at(space, {name: columns[name][i] for name in space}) for i in range(count)]
