"""Numbers written as text: their signs, units and decimal mark."""

import re
from collections.abc import Collection
from itertools import compress

import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.patterns import match

_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|kr|zł)"
_GAPS = " \u00a0\u202f\u2009'’"
_GAP = f"[{_GAPS}]"
_OTHER_MARK = {".": ",", ",": "."}
_FEWEST_MEASURES = 3  # different amounts for each unit; a category fits two just as well
_MARKED_SHARE = 0.7  # in a column of fractions, at least this share of cells has the decimal mark
_FEW_LABELS = 10  # up to this many labels in several units (1 day, 2 weeks) are a category


def _digits(mark: str) -> str:
    point, other = re.escape(mark), re.escape(_OTHER_MARK[mark])
    groups = f"[1-9][0-9]{{0,2}}(?:(?:{other}|{_GAP})[0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return f"(?:(?:{groups}{lakhs}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+−]?[0-9]+)?"


def _signed(digits: str) -> str:
    before, after = f"(?:{_CURRENCY}{_GAP}?)", f"(?:{_GAP}?(?:{_CURRENCY}|%))?"
    signs = f"(?:[-+−]?{before}?|{before}[-+−])"
    return f"{signs}{digits}{after}|[(]{before}?{digits}{after}[)]|[-+]?(?i:inf|infinity)"


_EITHER = f"(?:{_digits('.')}|{_digits(',')})"
NUMBER = _signed(_EITHER)  # such as 1.234,5, $5, (5) and 12%
UNDER = {mark: _signed(_digits(mark)) for mark in ".,"}  # a number with this decimal mark
MEASURE = f"[-+−]?{_EITHER}(?:{_GAP}[^0-9 ][^ ]{{0,7}}|[gmh]|[A-Za-zµμ°][A-Za-z/²³µμ]{{1,7}})"
_AMOUNT = f"[.,]?[0-9](?:[0-9.,{_GAPS}]*[0-9])?[.,]?(?:[eE][-+−]?[0-9]+)?|(?i:inf(?:inity)?)$"


def split(texts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Numbers and measures as their signed digits, and their unit or currency if they have one."""
    if match(texts, "[-+0-9.,]*").all():
        return texts, texts.str[:0]
    parts = texts.str.replace("−", "-").str.extract(f"^(.*?)({_AMOUNT})(.*)$")
    digits = parts[1].str.replace(_GAP, "", regex=True)
    units = (parts[0] + parts[2]).str.strip(f"-+(){_GAPS}").str.replace("μ", "µ")
    units = units.str.replace("^([a-z]{3,})s$", r"\1", regex=True)  # 1 day, 2 days
    return digits.mask(parts[0].str.contains("[-(]"), "-" + digits).rename(texts.name), units


def are_measures(texts: pd.Series) -> bool:
    """Whether these different texts are amounts of some unit, such as '39.1 mm', and no labels."""
    measures = ~match(texts, NUMBER)
    if measures.sum() <= len(texts) / 2 or not match(texts[measures], MEASURE).all():
        return False
    units = set(split(texts[measures])[1])
    labels = "th" in units or (len(units) > 1 and len(texts) <= _FEW_LABELS)
    return bool(measures.sum() >= _FEWEST_MEASURES * len(units)) and not labels


def unit_of(texts: pd.Series, fitted: str) -> str:
    """The one unit of a column, which must be that which a model was `fitted` on, if there is one.

    A number without a unit is taken to be in it, but 12 beside percentages may be 12% or 1200%.
    """
    units = split(texts)[1]
    examples = texts[~units.duplicated() & ((units != "") | (units == "%").any())]
    if len(examples) > 1:
        raise TradeoffError(
            f"Column '{texts.name}' has both '{examples.iloc[0]}' and '{examples.iloc[1]}'. Use "
            "one unit or, if they are labels, name the column in categories (--categories)."
        )
    unit = str(units[examples.index[0]]) if len(examples) else ""
    if fitted and unit not in ("", fitted):
        raise other_unit(examples, fitted)
    return unit or fitted


def other_unit(cells: pd.Series, unit: str) -> TradeoffError:
    name, cell = cells.name, cells.iloc[0]
    return TradeoffError(f"Column '{name}' was fitted in {unit}, but has '{cell}'. Convert it.")


def with_point(texts: pd.Series, mark: str) -> pd.Series:
    """With a decimal point, and no other mark between thousands."""
    return texts.str.replace(_OTHER_MARK[mark], "").str.replace(",", ".")


def as_numbers(texts: pd.Series, mark: str) -> pd.Series:
    """Of numbers and measures. 12% is 0.12, as in a workbook."""
    digits, units = split(texts)
    numbers = pd.to_numeric(with_point(digits, mark).astype(object), errors="coerce")
    numbers = numbers.where(match(digits, UNDER[mark]))
    return numbers / 100 if (units == "%").any() else numbers


def marks_shown(texts: pd.Series) -> dict[str, str]:
    """The decimal marks that a column proves, each with a cell. 1.234 may be a thousand."""
    digits = split(texts)[0]
    fits = {mark: match(digits, pattern) for mark, pattern in UNDER.items()}
    proofs = {mark: texts[fits[mark] & ~fits[other]] for mark, other in _OTHER_MARK.items()}
    return {mark: cited(cells) for mark, cells in proofs.items() if len(cells)}


def cited(texts: pd.Series) -> str:
    return f"'{texts.iloc[0]}' in column '{texts.name}'"


def share_marked(cells: Collection[str], mark: str) -> float:
    return sum(mark in cell for cell in cells) / len(cells)


def decimal_mark(columns: list[pd.Series], delimiter: str, usual: str) -> str:
    """The one mark of a table's columns of numbers, or nothing if none has a use for it.

    A column that reads both ways follows the `usual` mark of the training file, or another column
    in which most cells show one. A stray cell, such as 1,3 among options, makes no fractions.
    """
    proofs = [marks_shown(texts) for texts in columns]
    shown = {mark: cell for own in proofs[::-1] for mark, cell in own.items()}
    if len(shown) == 2:
        raise TradeoffError(
            f"It has both decimal marks: {shown['.']} and {shown[',']}. Use one throughout or, if "
            "a column is no quantity, name it in categories (--categories)."
        )
    mark = next(iter(shown), usual)
    trusted = any(share_marked(each.tolist(), mark) > 0.5 for each in compress(columns, proofs))
    for texts in [texts for texts, own in zip(columns, proofs, strict=True) if not own]:
        digits = split(texts)[0]
        marked = digits.str.contains("[.,]")
        if not marked.any() or (mark and mark == usual):
            continue
        inside = "," if "," in digits[marked].iloc[0] else "."
        if delimiter == ",":
            settled = mark != ","
        elif mark == _OTHER_MARK[inside] == ("," if delimiter == ";" else "."):
            settled = True  # thousands, as such files usually write them
        else:
            whole = digits[~marked].str.lstrip("-+").str.len()
            settled = inside == "." and mark != "," and delimiter != ";" and not (whole > 2).any()
            thousands = whole.max() == 3 and marked.mean() < _MARKED_SHARE  # 980 beside 1,250
            settled |= (delimiter, mark, inside) == (";", ",", ",") and marked.all()
            settled |= trusted and not (thousands and mark == inside)
        if not settled:
            others = f" If {shown[mark]} is no quantity, name it in categories." if shown else ""
            raise TradeoffError(
                f"{cited(texts[marked])} may be a fraction or a number of thousands. Give the "
                f"decimal mark: decimal='.' or ',' (--decimal).{others}"
            )
    return mark or ("." if any(texts.str.contains("[.,]").any() for texts in columns) else "")
