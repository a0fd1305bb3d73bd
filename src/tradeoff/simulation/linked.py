"""Putting an experiment under a loss, whose distribution then draws the targets."""

from dataclasses import replace

from tradeoff.base.errors import TradeoffError, real_number
from tradeoff.losses.loss import Loss
from tradeoff.simulation.distributions import DISTRIBUTIONS
from tradeoff.simulation.experiment import Experiment, Exposure


def under_loss(experiment: Experiment, loss: Loss, exposure: Exposure | None) -> Experiment:
    """The experiment with the targets that go with `loss`. Refuses what then has no meaning."""
    if loss.name not in DISTRIBUTIONS:
        raise TradeoffError(f"There is no distribution of targets for loss='{loss.name}'.")
    distribution = DISTRIBUTIONS[loss.name]
    if exposure is not None and not distribution.takes_exposure:
        raise TradeoffError(
            f"An exposure multiplies a count or an amount, and the loss is '{loss.name}'. Give "
            "loss='poisson', 'tweedie' or 'gamma' (--loss)."
        )
    if distribution.additive:
        return experiment
    reason = f"Under loss='{loss.name}' the targets come from the {distribution.name} distribution"
    if experiment.distribution.user_defined:
        raise TradeoffError(f"{reason}, and no noise is added to them. Leave noise_sampler out.")
    if not distribution.dispersed and experiment.noise_sd != 1:
        raise TradeoffError(
            f"{reason}, whose spread the truth fixes. Leave noise_sd (--noise-sd) out."
        )
    if not (exposure is None or callable(exposure)):
        exposure = real_number("exposure, if it is no function of the inputs,", exposure)
        if not exposure > 0:
            raise TradeoffError(f"exposure is {exposure:g}. It must be above 0.")
    return replace(experiment, distribution=distribution, exposure=exposure)
