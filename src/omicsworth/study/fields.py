"""The building blocks of the study file's model."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from omicsworth.errors import suggestion

CLINICAL = "clinical"
MOST_CODES = 15
"""A clinical variable with more distinct values than this is a measurement, and not a set of codes."""
NAME_PATTERN = "[A-Za-z0-9_-]+"
Item = TypeVar("Item")


class Section(BaseModel):
    """An unknown key is an error. The docstring under a field is its entry in the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )


AnySection = TypeVar("AnySection", bound=Section)


def narrowed(section: Section, kind: type[AnySection]) -> AnySection:
    """Only the options of `kind`, so that the others can change without redoing the stage that uses these."""
    return kind(**{name: getattr(section, name) for name in kind.model_fields if name != "optional"})


def unknown_key(section: type[Section], key: str) -> str:
    return f"this key is unknown. {suggestion(key, section.model_fields)}"


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Item]) -> list[Item]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f'"{value}" is listed twice')
    return values


OneOrMore = Annotated[list[Item], BeforeValidator(_as_list), AfterValidator(_distinct)]
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=100)]
Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Grid = Annotated[OneOrMore[Positive], Field(min_length=1), AfterValidator(sorted)]
Sizes = Annotated[OneOrMore[Count], AfterValidator(sorted)]


def _as_text(value: Any) -> Any:
    # YAML reads an unquoted YES, no or true as a truth value.
    return str(value).lower() if isinstance(value, bool) else value


Value = Annotated[str, BeforeValidator(_as_text)]


class Matcher(Section):
    """Some of a column's values: a list, in which `*` stands for any ending, or limits for a number."""

    values: OneOrMore[Value] = []
    """What a plain list or a single value sets."""
    above: float | None = None
    """Numbers greater than this."""
    at_least: float | None = None
    """Numbers greater than or equal to this."""
    below: float | None = None
    """Numbers less than this."""
    at_most: float | None = None
    """Numbers less than or equal to this."""

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Matcher) else {"values": given}

    @property
    def has_limits(self) -> bool:
        return any(limit is not None for limit in (self.above, self.at_least, self.below, self.at_most))

    @property
    def is_empty(self) -> bool:
        return not (self.values or self.has_limits)
