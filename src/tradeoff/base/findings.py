"""Things the user should know about a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A stable `code` for programs, and a `message` that names the cause and what to do."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}"
