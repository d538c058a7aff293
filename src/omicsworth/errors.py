"""The one exception for a user's mistake. Anything else that is raised is a bug and shows its traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something in the study file or the data must change. The message says where, why and how."""


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values in quotes, and how many more there are."""
    quoted = [f'"{value}"' for value in values]
    shown = ", ".join(quoted[:most])
    return f"{shown} and {len(quoted) - most} more" if len(quoted) > most else shown


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or lists some when none is close."""
    by_case = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_case, n=1)
    if close:
        return f'Did you mean "{by_case[close[0]]}"?'
    return f"The choices are {listing(by_case.values(), 12)}." if by_case else "There are none."


@contextmanager
def about_modality(name: str, cohort: str) -> Iterator[None]:
    """Say which assay a mistake is in, for code that sees only its values."""
    try:
        yield
    except InputError as problem:
        raise InputError(f'Modality "{name}" of cohort "{cohort}": {problem}') from None


class Problems:
    """Collects mistakes, so that the user sees all of them at once."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except InputError as problem:
            self.messages += [line for line in str(problem).splitlines() if line not in self.messages]

    def raise_any(self) -> None:
        if self.messages:
            raise InputError("\n".join(self.messages))
