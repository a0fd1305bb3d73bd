from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from warehouse import ROWS, parted, sales, written

from tradeoff import TradeoffError
from tradeoff.partitions.arguments import large_table
from tradeoff.partitions.census import Design, take_census
from tradeoff.partitions.sample import Sampler, draw
from tradeoff.runtime.passes import Passes


def sample(frame, size=3_000, count=5, seed=0, **roles):
    table = large_table(parted(frame, count), "y", roles, Passes())
    design = Design.of(table, None, seed)
    return draw(table, Sampler(design, take_census(table, design), table.columns, size))


def test_it_is_uniform_and_its_rows_are_the_tables():
    frame = sales()
    drawn = sample(frame).frame
    assert len(drawn) == pytest.approx(3_000, abs=150)
    assert stats.kstest(drawn.index / ROWS, "uniform").pvalue > 0.01
    assert stats.ks_2samp(drawn.y, frame.y.drop(drawn.index)).pvalue > 0.01
    assert drawn.to_dict("list") == frame.loc[drawn.index].to_dict("list")


def test_rows_keep_their_numbers_though_dask_would_merge_files_to_read_one_column(tmp_path):
    frame = sales().assign(w=np.where(np.arange(ROWS) == 11_000, -1, 1))
    files = dd.read_parquet(written(frame, tmp_path, count=12))
    table = large_table(files, "y", {}, Passes())
    design = Design.of(table, None, 0)
    drawn = draw(table, Sampler(design, take_census(table, design), table.columns, 500)).frame
    assert drawn.y.tolist() == files.y.compute().iloc[drawn.index].tolist()
    with pytest.raises(TradeoffError, match="In partition 11: Weights"):
        take_census(table, replace(design, weights="w"))


def test_only_the_seed_changes_it():
    frame = sales()
    first = sample(frame).frame.y.tolist()
    assert (
        sample(frame.sample(frac=1, random_state=0).iloc[:, ::-1], count=3).frame.y.tolist()
        == first
    )
    assert len(set(sample(frame, seed=1).frame.y) & set(first)) == pytest.approx(750, abs=100)


@pytest.mark.parametrize("copies", ["within partitions", "across partitions"])
def test_equal_rows_are_drawn_one_by_one(copies):
    distinct = 6 if copies == "within partitions" else ROWS // 5
    frame = pd.DataFrame({"x": np.arange(ROWS) % distinct, "y": 1.0})
    counts = np.bincount(sample(frame).frame.x, minlength=distinct)
    each = ROWS // distinct
    assert counts.mean() == pytest.approx(each / 4, rel=0.06)
    assert counts.var() < 2 * each * 0.25 * 0.75  # binomial; as clusters it would be `each` times


def test_a_row_with_a_few_dozen_copies_is_not_drawn_all_or_nothing():
    frame = sales()
    frame.loc[::125, ["a", "b", "site", "y"]] = [0, 0, "west", -100]
    counts = [(sample(frame, seed=seed).frame.y == -100).sum() for seed in range(3)]
    assert counts == pytest.approx([24] * 3, abs=12)


def test_groups_whose_numbers_no_float_holds_stay_apart():
    drawn = sample(sales().assign(g=2**61 + np.arange(ROWS) // 4), groups="g")
    assert drawn.sampler.unit_rate == 0.25
    assert (drawn.frame.g.value_counts() == 4).all()


def test_rows_without_a_target_or_a_weight_take_no_place():
    frame = sales().assign(w=np.arange(ROWS) % 3)
    frame.loc[frame.index % 2 == 0, "y"] = np.nan
    drawn = sample(frame, 2_000, weights="w")
    assert len(drawn.frame) == pytest.approx(2_000, abs=120)
    assert (drawn.frame.y.notna() & (drawn.frame.w > 0)).all()
    assert "Left out 8,000 rows" in drawn.findings[0].message


def test_groups_are_whole_though_they_span_the_partitions():
    frame = sales().assign(g=np.arange(ROWS) % 3_000)
    sizes = sample(frame, groups="g").frame.g.value_counts()
    assert (sizes == 4).all()
    assert len(sizes) == pytest.approx(750, abs=80)


@pytest.mark.parametrize("groups", [np.arange(ROWS) % 8, np.maximum(np.arange(ROWS), 5_000)])
def test_groups_too_large_to_take_whole_are_thinned_evenly(groups):
    frame = sales().assign(g=groups)
    drawn = sample(frame, groups="g").frame
    assert len(drawn) == pytest.approx(3_000, abs=150)
    assert np.mean(drawn.g == groups[0]) == pytest.approx(np.mean(groups == groups[0]), abs=0.03)


def test_a_rare_class_is_kept_and_its_weights_undo_that():
    frame = sales().assign(y=np.where(np.arange(ROWS) < 60, "rare", "usual"))
    drawn = sample(frame)
    rare = (drawn.frame.y == "rare").to_numpy()
    assert rare.sum() == 60
    for size in (3_000, 1_000):
        kept, weights = drawn.smaller(size)
        assert np.average(rare[kept], weights=weights[kept]) == pytest.approx(0.005, rel=0.2)


def test_a_smaller_sample_lies_within_a_larger():
    frame = sales().assign(g=np.arange(ROWS) // 20)
    drawn = sample(frame, groups="g")
    smaller = drawn.frame[drawn.smaller(500)[0]]
    assert smaller.index.tolist() == sample(frame, 500, groups="g").frame.index.tolist()
    assert drawn.sampler.at(500).unit_rate == pytest.approx(1 / 3, rel=0.1)  # 200 groups
