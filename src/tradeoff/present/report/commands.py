"""What a report's reader runs to use its model on a table of their own."""

import shlex

from tradeoff.present.summaries.report import ReportExhibits

_MODEL = "model.tradeoff"


def without(command: str, option: str) -> tuple[str, str | None]:
    """The command line less an option that takes a value, and that value if it was given."""
    words, kept, value = iter(shlex.split(command)), [], None
    for word in words:
        name, joined, rest = word.partition("=")
        if name == option:
            value = rest if joined else next(words, None)
        else:
            kept.append(word)
    return shlex.join(kept), value


def to_predict(exhibits: ReportExhibits, command: str | None) -> str:
    """For the shell if a `command` made the selection, and else for Python."""
    classes = exhibits.outcomes.classes
    if command:
        saved = without(command, "--save")[1]
        saving = "" if saved else f"{command} --save {_MODEL}\n"
        options = f"{'' if classes else '--interval 0.9 '}--explain --output predicted.csv"
        return f"{saving}tradeoff predict {shlex.quote(saved or _MODEL)} new.csv {options}"
    given = f"new, exposure=new[{exhibits.exposure!r}]" if exhibits.exposure else "new"
    return "\n".join(
        [
            f'chosen.model.save("{_MODEL}")  # chosen is what select returned',
            f'model = tradeoff.load("{_MODEL}"{", trusted=True" * exhibits.foreign})',
            'new = tradeoff.read_table("new.csv")',
            f"model.predict({given})",
            "model.predict_proba(new)" if classes else f"model.interval({given})",
            f"model.explain({given})",
        ]
    )
