"""Weights for a blend, from the held-out predictions of each member's best."""

from collections.abc import Collection, Sequence

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Bools, Floats
from tradeoff.data.dataset import Dataset
from tradeoff.families.blend import Blend
from tradeoff.families.output import limits
from tradeoff.tuning.driver import Tuned
from tradeoff.tuning.pruning import needed_members
from tradeoff.tuning.shares import best_shares, random_halves
from tradeoff.tuning.strategy import Strategy
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores

_DIGITS = 3  # of a fitted share, since people read them


def blended(
    resampling: Resampling,
    members: Sequence[Tuned],
    weights: Sequence[float] | None = None,
    favoured: Collection[str] = (),
    bounded: bool = False,
    pruned: bool = False,
) -> Tuned:
    """The blend of these families as one more of them, with `weights` or with the best ones.

    Few rows say little about the weights, so there they lean to the `favoured` families, by name.
    If `pruned`, it has only the members that it needs.
    """
    usable = [k for k, each in enumerate(members) if each.held_out is not None]
    members, rows = [members[k] for k in usable], resampling.data().take(resampling.kept)
    predictions = np.array([_honest(each, rows) for each in members])
    bounded = bounded and not rows.target.linked  # counts and amounts are so in any blend
    if bounded or rows.target.linked:
        predictions = within_limits(predictions, rows)
    if weights is None:
        halves = random_halves(resampling.units.of_row[resampling.kept], resampling.options.seed)
        if pruned:
            needed = needed_members(rows, predictions, halves)
            members, predictions = [members[k] for k in needed], predictions[needed]
        shares, held_out = _weighed(rows, predictions, halves)
        if (prior := np.array([each.family.name in favoured for each in members], float)).any():
            prior, lean = (
                prior / prior.sum(),
                tuned.PRIOR_ROWS / (tuned.PRIOR_ROWS + effective_rows(rows)),
            )
            shares = (1 - lean) * shares + lean * prior
            held_out = (1 - lean) * held_out + lean * np.tensordot(prior, predictions, 1)
        shares[shares < min(tuned.LEAST_SHARE, shares.max())] = 0
        shares /= shares.sum()
        order = [k for k in np.argsort(-shares, kind="stable") if shares[k] > 0]
    else:
        shares = np.array(weights)[usable] / np.array(weights)[usable].sum()
        held_out, order = np.tensordot(shares, predictions, 1), list(range(len(members)))
    fixed = [members[k].family.fixed(members[k].best) for k in order]
    rounded = shares[order].round(_DIGITS if weights is None else 17).tolist()
    family = Blend(fixed, weights=rounded, bounded=bounded)
    scores = _scored(resampling, rows, members[int(shares.argmax())], held_out)
    strategy = Strategy(family, {}, "blend", None)
    return Tuned(strategy, scores, scores, np.zeros(1, dtype=int), held_out)


def within_limits(predictions: Floats, rows: Dataset) -> Floats:
    """As a bounded blend holds its members."""
    return predictions if rows.target.classes else np.clip(predictions, *limits(rows))


def effective_rows(data: Dataset) -> int:
    """The rows, or for classes twice those outside the commonest, which say about as much."""
    if data.target.classes:
        return min(len(data), 2 * int(len(data) - data.y.sum(axis=0).max()))
    return len(data)


def _honest(member: Tuned, rows: Dataset) -> Floats:
    """A member whose search flattered it has its errors enlarged to match its corrected score."""
    assert member.held_out is not None
    plain, corrected = (s.cv_error[s.best] for s in (member.scores, member.corrected))
    if not corrected > plain > 0 or not rows.target.squared:  # the root holds for squares
        return member.held_out
    return rows.y + (member.held_out - rows.y) * np.sqrt(corrected / plain)


def _weighed(rows: Dataset, predictions: Floats, halves: list[Bools]) -> tuple[Floats, Floats]:
    """The shares, and the blend's predictions under shares that did not see the row predicted.

    The best weights for one set of rows are erratic, so they are averaged over random halves of
    the units. Each half's weights predict the other half.
    """
    if not halves:
        even = np.full(len(predictions), 1 / len(predictions))
        return even, predictions.mean(axis=0)
    total, held_out = np.zeros(len(predictions)), np.zeros(rows.y.shape)
    for half in halves:
        shares = best_shares(
            rows.target.loss, rows.y[half], predictions[:, half], rows.weights[half]
        )
        held_out[~half] += np.tensordot(shares, predictions[:, ~half], 1)
        total += shares
    return total / total.sum(), held_out * (2 / len(halves))


def _scored(resampling: Resampling, rows: Dataset, leader: Tuned, held_out: Floats) -> Scores:
    """The leading member's losses, changed by what the blend gains on the kept rows.

    Where those are only a sample, this keeps the blend comparable with families scored on all.
    """
    loss, units = rows.target.loss, resampling.units
    gains = rows.weights * (loss.of(rows.y, _honest(leader, rows)) - loss.of(rows.y, held_out))
    scale = units.weights.sum() / rows.given_weights().sum()
    own = leader.corrected.take([leader.corrected.best])
    losses = own.losses[0] - scale * units.sums(resampling.kept, gains)
    unknown = np.full(1, np.nan)
    return Scores(
        [{}],
        edf=unknown,
        complexity=unknown,
        in_sample=unknown,
        train_error=unknown,
        cv_error=np.array([max(losses.sum() / units.weights.sum(), 0)]),
        cv_se=own.cv_se,
        losses=np.fromiter([losses], object),
        deficient=np.zeros(1, dtype=bool),
        contradicted=np.zeros(1, dtype=bool),
        failures=np.array([""], dtype=object),
        held_out=np.fromiter([held_out], object),
    )
