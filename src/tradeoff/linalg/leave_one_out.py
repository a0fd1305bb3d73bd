"""Leave-one-out residuals of penalised least squares, from the one fit to all rows.

`turned` is the weighted design times the spectrum's directions, (rows, rank). Results are
(rows, candidates, targets), and NaN marks a row that the caller must refit.
"""

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.linalg.spectrum import Spectrum


def shortcut_residuals(turned: Floats, y: Floats, spectrum: Spectrum, least_room: float) -> Floats:
    """e / (1 − leverage), which loses its digits as the leverage nears 1."""
    residuals = np.tensordot(turned, spectrum.scores(), 1)
    np.subtract(y[:, None, :], residuals, out=residuals)
    room = np.square(turned) @ spectrum.gains
    np.subtract(1, room, out=room)
    room[room.min(axis=1) < least_room] = np.nan
    residuals /= room[:, :, None]
    return np.asarray(residuals)


def interpolating_residuals(turned: Floats, spectrum: Spectrum) -> Floats:
    """For as many directions as rows. Both e and 1 − leverage then carry a factor alpha.

    Cancelling it leaves no subtraction, and a formula that holds for alpha = 0 too.
    """
    held = turned[:, spectrum.free :]
    strengths = np.square(held).sum(axis=0)
    numerator = np.tensordot(held / strengths, spectrum.scores()[spectrum.free :], 1)
    shares = np.square(held) / strengths
    room = shares @ spectrum.gains[spectrum.free :]
    room[(room <= 0) | (shares.sum(axis=1) < 1e-8)[:, None]] = np.nan
    return np.asarray(numerator / room[:, :, None])
