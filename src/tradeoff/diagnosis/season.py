"""The period of a series, if it shows one."""

import numpy as np

from tradeoff.base.arrays import Floats

_FEWEST_CYCLES = 3  # a random walk often seems to repeat once
_MOST_STEPS = 50_000  # only the latest steps are read, which bounds the cost
_CLEAR = 4  # in standard errors; it is high because the best of many lags is taken
_MOST_RATIO = 0.8  # a season that saves less than a fifth is too faint to be a baseline
_ROUNDING = 1e-12  # this share of a sum of squares is rounding error


def period_of(series: Floats) -> int | None:
    """The lag at which (steps, outputs) repeats itself, around a straight line.

    That is the lag whose mean squared change is least, relative to those at all shorter lags.
    Noise changes alike at every lag, and a random walk more at longer ones.
    """
    series = series[-_MOST_STEPS:] - series[-1]
    steps = len(series)
    lags = np.arange(1, steps // _FEWEST_CYCLES + 1)
    if len(lags) < 2:
        return None
    line = np.vander(np.linspace(-1, 1, steps), 2)
    around_line = series - line @ np.linalg.lstsq(line, series, rcond=None)[0]
    squares = np.square(around_line).sum(axis=1).cumsum()
    if not squares[-1] > _ROUNDING * np.square(series).sum():
        return None
    power = np.square(np.abs(np.fft.rfft(around_line, 2 * steps, axis=0))).sum(axis=1)
    products = np.fft.irfft(power)[lags]
    changes = squares[steps - lags - 1] + squares[-1] - squares[lags - 1] - 2 * products
    changes = np.maximum(changes, _ROUNDING * squares[-1]) / (steps - lags)

    periods, shorter = lags[1:], lags[:-1]
    ratios = changes[1:] / (changes.cumsum()[:-1] / shorter)
    chance = np.sqrt((1 + 1 / shorter) / (steps - periods))  # of a log ratio, under plain noise
    clear = ratios < np.minimum(_MOST_RATIO, np.exp(-_CLEAR * chance))
    if not clear.any():
        return None
    best = np.argmin(np.where(clear, ratios, np.inf))
    divides = np.isin(periods, np.round(periods[best] / lags))
    # Multiples of the period repeat too, so the shortest divisor that is not clearly worse wins.
    as_good = changes[1:] <= changes[1:][best] * np.exp(_CLEAR * chance[best])
    return int(periods[clear & divides & as_good][0])
