"""What 90% prediction intervals cover on counts and amounts, in each third of the predictions.

Then what the report's range of a rate covers, which is the interval at a huge exposure.
Last, real counts are thinned, and the intervals are asked for the full counts of other rows.
"""

import numpy as np

from benchmarks.measure import goal, table
from benchmarks.practice_tables import Table
from tradeoff import Ridge, Spline, select

ROWS, FRESH_ROWS, SEEDS = 1_000, 15_000, range(10)
LONG_RUN = 1e12
# Tables with large whole numbers, and the columns that predict them.
THINNED = {
    ("ggplot2", "txhousing", "sales"): ["city", "year", "month"],
    ("AER", "Fatalities", "fatal"): ["pop", "miles", "unemp", "income", "beertax"],
    ("ISLR", "College", "Apps"): ["Private", "F.Undergrad", "Top10perc", "Outstate"],
    ("AER", "CASchools", "computer"): ["students", "teachers", "income"],
    ("Ecdat", "Computers", "price"): ["speed", "hd", "ram", "screen", "trend"],
    ("MASS", "quine", "Days"): ["Eth", "Sex", "Age", "Lrn"],
}


def costs(rng, means):
    """A Poisson number of gamma claims: from a fifth to four fifths of the rows have none."""
    return rng.gamma(2 * rng.poisson(0.4 * np.sqrt(means)), np.sqrt(means) / 0.8)


AMOUNTS = {
    "lognormal": lambda rng, means: means * rng.lognormal(-0.32, 0.8, len(means)),
    "gamma": lambda rng, means: rng.gamma(2, means / 2),
    "costs": costs,
}
COUNTS = {
    "Poisson": lambda rng, means: rng.poisson(means),
    "overdispersed": lambda rng, means: rng.poisson(rng.gamma(1.5, means / 1.5)),
}


def sample(rng, rows, draw, exposed):
    X = rng.uniform(-1, 1, (rows, 3))
    means = np.exp(0.8 + 1.2 * X[:, 0] + 0.6 * np.sin(3 * X[:, 1]))
    if not exposed:
        return X, draw(rng, means), {}
    exposure = rng.lognormal(-0.5, 1.2, rows)
    return X, draw(rng, means * exposure), {"exposure": exposure}


def by_thirds(model, X, y, **exposure):
    low, high = model.interval(X, **exposure)
    covered = ((low <= y) & (y <= high))[np.argsort(model.predict(X, **exposure))]
    return [third.mean() for third in np.array_split(covered, 3)]


def coverage(seed, draw, loss, exposed=False):
    rng = np.random.default_rng(seed)
    X, y, exposure = sample(rng, ROWS, draw, exposed)
    model = select(X, y, Spline(4), loss=loss, cv=2, **exposure).model
    X, y, exposure = sample(rng, FRESH_ROWS, draw, exposed)
    return by_thirds(model, X, y, **exposure)


def row(name, draw, loss, exposed, most):
    covered = np.array([coverage(seed, draw, loss, exposed) for seed in SEEDS])
    means = covered.mean(axis=0)
    worst = means.max() if most and means.max() > most else means.min()
    return [
        f"{name}, with exposure" if exposed else name,
        loss,
        *(f"{mean:.1%}" for mean in means),
        f"{covered.min():.1%} to {covered.max():.1%}",
        goal(worst, 0.87, most, "{:.0%}"),
    ]


def rate_coverage(seed, family, spread, exposed):
    """Rows' own rates differ from those that their columns give, by this relative `spread`."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (ROWS + FRESH_ROWS, 3))
    rates = np.exp(-1 + 1.2 * X[:, 0] + 0.6 * np.sin(3 * X[:, 1]))
    rates *= rng.gamma(spread**-2, spread**2, len(X)) if spread else 1
    exposure = exposed * rng.lognormal(-0.5, 1, ROWS)
    y = rng.poisson(rates[:ROWS] * exposure)
    model = select(X[:ROWS], y, family, loss="poisson", exposure=exposure, cv=2).model
    low, high = np.divide(model.interval(X[ROWS:], exposure=LONG_RUN), LONG_RUN)
    return np.mean((low <= rates[ROWS:]) & (rates[ROWS:] <= high))


def rate_row(name, family, spread, exposed):
    covered = np.array([rate_coverage(seed, family, spread, exposed) for seed in SEEDS])
    return [
        name,
        spread,
        exposed,
        f"{covered.mean():.1%}",
        f"{covered.min():.0%} to {covered.max():.0%}",
    ]


def thinned_coverage(source, columns, events):
    """Each event is kept by the chance that leaves so many `events` a row."""
    rng, covered = np.random.default_rng(0), []
    for X, y, X_test, y_test in Table(*source, (), tuned_on=False).splits():
        share = np.full(len(y), events / y.mean())
        counts = rng.binomial(y.astype(int), share)
        chosen = select(X[columns], counts, loss="poisson", exposure=share, effort="quick")
        low, high = chosen.model.interval(X_test[columns], exposure=1)
        covered.append(np.mean((low <= y_test) & (y_test <= high)))
    return np.mean(covered)


def run(options):
    rows = [
        row(name, draw, loss, False, 0.95)
        for name, draw in AMOUNTS.items()
        for loss in ("squared", "gamma", "tweedie")
        if (name, loss) != ("costs", "gamma")  # which takes no zeros
    ]
    rows += [
        row(name, draw, loss, exposed, None)
        for name, draw in COUNTS.items()
        for loss, exposed in (("squared", False), ("poisson", False), ("poisson", True))
    ]
    table(["target", "loss", "lowest third", "middle", "highest", "single tables", "goal"], rows)
    rates = [
        rate_row(name, family, spread, exposed)
        for name, family in {"spline": Spline(4), "line, which misses a wave": Ridge(1)}.items()
        for spread in (0, 0.4)
        for exposed in (1, 30)
    ]
    table(["rates by", "their own spread", "mean exposure", "covered", "single tables"], rates)
    thinned = [
        [source[1], *(f"{thinned_coverage(source, columns, events):.0%}" for events in (0.5, 5))]
        for source, columns in THINNED.items()
    ]
    table(["full counts covered", "from 0.5 events a row", "from 5"], thinned)
