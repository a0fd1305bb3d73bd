"""Bagged trees: the members and their average, the diversity, and the parts of the risk."""

from typing import Any

from tradeoff.present.plots import style
from tradeoff.present.summaries.preset import BaggingSummary

_HEADROOM = 1.08


def draw_members(axes: Any, bagging: BaggingSummary) -> None:
    lines = axes.plot(bagging.x, bagging.members.T, color=style.SKY, linewidth=0.7, alpha=0.45)
    lines[0].set_label(f"{len(lines)} trees")
    average = {"color": style.ORANGE, "linewidth": 1.8, "zorder": 4}
    axes.plot(bagging.x, bagging.members.mean(axis=0), label="their average", **average)
    axes.plot(bagging.x, bagging.truth, color=style.INK, linewidth=1.8, label="truth", zorder=3)
    dots = {"color": style.GREY, "markersize": 3.5, "markerfacecolor": "white", "zorder": 2.5}
    axes.plot(bagging.sample_x, bagging.sample_y, "o", label="training set", **dots)
    style.dress(axes, "Trees on bootstrap samples of one set", "x", "y")


def _against_trees(axes: Any, bagging: BaggingSummary, title: str) -> None:
    table = bagging.table
    axes.plot(table.trees, table.noise, **style.LINES["noise"])
    axes.set_xlim(1, table.trees.max())
    axes.set_xticks([1, *table.trees[table.trees % 5 == 0]])
    axes.set_ylim(0, _HEADROOM * table.member_risk.max())
    style.dress(axes, title, "trees in the average", "mean squared error")


def draw_diversity(axes: Any, bagging: BaggingSummary) -> None:
    table = bagging.table
    members = {"color": style.BLUE, "linestyle": "--", "linewidth": 1.8}
    axes.plot(table.trees, table.member_risk, label="the trees' mean risk", **members)
    axes.plot(table.trees, table.risk, **(style.LINES["risk"] | {"label": "their average's risk"}))
    band = style.band(style.GREEN)
    axes.fill_between(table.trees, table.risk, table.member_risk, label="diversity", **band)
    _against_trees(axes, bagging, "The gain is the diversity")


def draw_ensemble_parts(axes: Any, bagging: BaggingSummary) -> None:
    table = bagging.table.assign(bias2=bagging.table.bias2.where(bagging.table.bias2_known))
    for name in ("risk", "bias2", "variance"):
        axes.plot(table.trees, table[name], clip_on=False, **style.LINES[name])
    _against_trees(axes, bagging, "Averaging lowers only the variance")
