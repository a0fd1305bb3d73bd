"""Things the user should know about a result."""

from dataclasses import dataclass

from tradeoff.base.message import rows_in


@dataclass(frozen=True)
class Finding:
    """A warning or remark about a result, as listed in its `findings`.

    Attributes
    ----------
    code : str
        A stable name for programs to test. docs/findings.md lists them all.
    message : str
        The cause and what to do about it, for people. Its wording may change between releases.
    rows : tuple of int
        The rows of the table that the message names, counted from 1. A model's file keeps only
        the words, so a loaded model's findings have none.

    Examples
    --------
    >>> finding = Finding("heavy-tails", "A single row makes up 60% of the error.")
    >>> finding.code
    'heavy-tails'
    >>> print(finding)
    [heavy-tails] A single row makes up 60% of the error.
    """

    code: str
    message: str  # a `Message`, if it names rows

    @property
    def rows(self) -> tuple[int, ...]:
        return rows_in(self.message)

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}"
