"""A program written against an earlier release keeps working. Later releases may only add."""

import functools
import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from release import added, observed

import tradeoff

FIRST, SECOND = "5c69b6f", "8b2f54b"  # 0.1.0 and 0.2.0
PINNED = {
    release: json.loads(Path(__file__).with_name(f"{release}.json").read_text("utf-8"))
    for release in (FIRST, SECOND)
}
# New defaults under which every old call still works. `families` may stand in for `family`, and
# Monte Carlo still draws 200 replicates.
WIDENED = {("simulate", "family"): "None", ("simulate", "replicates"): "None"}

second_numbers = functools.cache(added.numbers)


def of_both(part):
    return [(release, name) for release in PINNED for name in PINNED[release][part]]


def assert_numbers_agree(found, expected, rtol):
    for what, numbers in expected.items():
        assert_allclose(found[what], numbers, rtol=rtol, atol=1e-10, err_msg=what)


@pytest.mark.parametrize("release", PINNED)
def test_every_name_is_still_exported(release):
    assert set(PINNED[release]["names"]) <= set(tradeoff.__all__)


@pytest.mark.parametrize(("release", "name"), of_both("signatures"))
def test_a_call_takes_its_old_arguments_and_needs_no_new_one(release, name):
    old, new = PINNED[release]["signatures"][name], observed.signature(name)
    old = [[*each[:2], WIDENED.get((name, each[0]), each[2])] for each in old]
    positional = [each for each in old if each[1] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    assert [each for each in old if each not in new] == []
    assert [each for each in new if each not in old and each[2] is None] == []


@pytest.mark.parametrize(("release", "command"), of_both("flags"))
def test_a_command_takes_its_old_flags_and_needs_no_new_one(release, command):
    old, new = PINNED[release]["flags"][command], observed.flags()[command]
    assert {flag: new.get(flag) for flag in old} == old
    assert [flag for flag, (_, required) in new.items() if required and flag not in old] == []


@pytest.mark.parametrize(("release", "program"), [(FIRST, observed), (SECOND, added)])
def test_results_keep_their_keys_and_their_columns_in_order(release, program):
    shapes = program.shapes()
    for name, old in PINNED[release]["shapes"].items():
        for part, entries in old.items():
            assert [each for each in shapes[name][part] if each in entries] == entries, name


# Boosting has another engine, whose trees differ. Its stored models are pinned in tests/model.
FIRST_FAMILIES = [name for name in PINNED[FIRST]["numbers"] if name != "boosting"]


@pytest.mark.parametrize("name", FIRST_FAMILIES)
def test_a_first_family_with_fixed_values_gives_the_same_numbers(name):
    found, expected = observed.numbers(name), dict(PINNED[FIRST]["numbers"][name])
    for each in found, expected:  # its hold-out had the `train_mse` of a fit to all rows
        each["weights"] = [[edf, *held_out] for edf, _, *held_out in each["weights"]]
    if name == "forest":  # that release drew the rows by their weights, and so missed light ones
        expected = {what: expected[what] for what in expected.keys() - {"weights", "predict"}}
    assert_numbers_agree(found, expected, rtol=1e-6)


# Most of these are fitted by iteration, which stops at a tolerance.
@pytest.mark.parametrize("name", PINNED[SECOND]["numbers"])
def test_a_later_family_or_loss_with_fixed_values_gives_the_same_numbers(name):
    found, expected = second_numbers(name)[0], PINNED[SECOND]["numbers"][name]
    if "exposure" in added.TABLES[added.CASES[name][0]][2]:
        # That release scaled each fold by the exposure of all rows, which misstated the spread of
        # the error. Its value is still pinned, as `deviance`.
        expected = {what: expected[what] for what in expected.keys() - {"cv_se", "error"}}
    # That release took these weights at the replicates' means, and not at the fitted values.
    assert_numbers_agree(found, expected, rtol=2e-2 if name == "weights from replicates" else 1e-4)


@pytest.mark.parametrize("name", PINNED[SECOND]["intervals"])
def test_a_later_family_or_loss_with_fixed_values_gives_the_same_intervals(name):
    for what, expected in PINNED[SECOND]["intervals"][name].items():
        observed.assert_intervals_agree(second_numbers(name)[1][what], expected)


@pytest.mark.parametrize("name", PINNED[SECOND]["frames"])
def test_a_seeded_simulation_or_a_criterion_gives_the_same_table(name):
    found = added.listed(added.FRAMES[name]())
    assert_numbers_agree(found, PINNED[SECOND]["frames"][name], rtol=1e-4)
