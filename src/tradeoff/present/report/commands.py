"""What a report's reader runs to use its model on a table of their own."""

import shlex

from tradeoff.present.summaries.report import ReportExhibits

_MODEL = "model.tradeoff"
_OUTPUTS = "--save", "--report", "--plot", "--kind"


def _without_outputs(command: str) -> tuple[str, str | None]:
    """The command line less the files that it wrote, and the model's file if that was one."""
    words, kept, written = iter(shlex.split(command)), [], {}
    for word in words:
        option, joined, value = word.partition("=")
        if option in _OUTPUTS:
            written[option] = value if joined else next(words, None)
        else:
            kept.append(word)
    return shlex.join(kept), written.get("--save")


def to_predict(exhibits: ReportExhibits, command: str | None) -> str:
    """For the shell if a `command` made the selection, and else for Python."""
    classes = exhibits.outcomes.classes
    if command:
        selecting, saved = _without_outputs(command)
        predicting = f"tradeoff predict {shlex.quote(saved or _MODEL)}"
        options = "--explain" if classes else "--interval 0.9 --explain"
        lines = [] if saved else [f"{selecting} --save {_MODEL}"]
        lines.append(f"{predicting} new.csv {options} --output predicted.csv")
        lines += [f"{predicting} readings.csv --invert --output found.csv"] * exhibits.invertible
        return "\n".join(lines)
    given = f"new, exposure=new[{exhibits.exposure!r}]" if exhibits.exposure else "new"
    return "\n".join(
        [
            f'chosen.model.save("{_MODEL}")  # chosen is what select returned',
            f'model = tradeoff.load("{_MODEL}"{", trusted=True" * exhibits.foreign})',
            'new = tradeoff.read_table("new.csv")',
            f"model.predict({given})",
            "model.predict_proba(new)" if classes else f"model.interval({given})",
            f"model.explain({given})",
            *['model.invert(tradeoff.read_table("readings.csv"))'] * exhibits.invertible,
        ]
    )
