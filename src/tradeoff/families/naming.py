"""Names for families that would otherwise share one in a comparison."""

from collections import Counter
from typing import Any

from tradeoff.families.family import Family
from tradeoff.runtime.fingerprint import fingerprint

_LONGEST_DIFFERENCE = 48  # characters; more would crowd a table or the axis of a plot


def named_apart(families: list[Family]) -> list[Family]:
    """Namesakes get the settings in which they differ or, failing that, their place in the list."""
    renamed = list(families)
    for name, count in Counter(family.name for family in families).items():
        if count == 1:
            continue
        places = [place for place, family in enumerate(families) if family.name == name]
        texts = _differences([families[place].traits() for place in places])
        distinct = len(set(texts)) == count and all(
            0 < len(t) <= _LONGEST_DIFFERENCE for t in texts
        )
        for place, text in zip(places, texts, strict=True):
            suffix = f"[{text}]" if distinct else f" #{place + 1}"
            renamed[place] = families[place].named(name + suffix)
    return renamed


def _differences(traits: list[dict[str, Any]]) -> list[str]:
    """For each family, the plain settings that all have but not all agree on."""
    names = [
        name
        for name in traits[0]
        if all(name in each and _is_plain(each[name]) for each in traits)
        and len({fingerprint(each[name]) for each in traits}) > 1
    ]
    return [", ".join(f"{name}={each[name]}" for name in names) for each in traits]


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
