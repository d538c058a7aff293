"""Ids inside longer labels. A template such as "LFQ intensity {id}" says where; `*` in it stands for any text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

ID = "{id}"
MOST_WORDS = 40
FEWEST_MERGED = 4
_WORD = re.compile(r"[^\W_]+")
Knows = Callable[[str], bool]


def _expression(part: str) -> re.Pattern[str]:
    """Any punctuation matches any other, and an X may lead, since R rewrites names so."""
    pieces = part.replace(ID, "*").split("*")
    patterns = ("".join(letter if letter.isalnum() else r"[\W_]" for letter in piece) for piece in pieces)
    return re.compile(".*".join(patterns), re.IGNORECASE)


@lru_cache
def _sides(template: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    before, _, after = template.partition(ID)
    return _expression(before), _expression(after), _expression(template)


def id_within(label: str, template: str, knows: Knows) -> str:
    """The id in a label, or "" if the template does not fit. Where `*` leaves a choice, the longest known id."""
    if not template:
        return label
    before, after, whole = _sides(template)
    if not whole.fullmatch(label):
        return ""
    starts = [start for start in range(len(label)) if before.fullmatch(label, 0, start)]
    ends = [end for end in range(1, len(label) + 1) if after.fullmatch(label, end)]
    found = [label[start:end] for start in reversed(starts) for end in ends if start < end]
    known = list(filter(knows, found))
    if known:
        return max(known, key=len)
    return found[0] if found else ""


def _known_spans(label: str, knows: Knows) -> list[tuple[int, int]]:
    """The runs of whole words that are known ids, and not part of a longer one."""
    words = [word.span() for word in _WORD.finditer(label)][-MOST_WORDS:]
    spans: list[tuple[int, int]] = []
    for first, (start, _) in enumerate(words):
        ends = (end for _, end in reversed(words[first : first + 9]) if knows(label[start:end]))
        end = next(ends, None)
        if end is not None and not (spans and end <= spans[-1][1]):
            spans.append((start, end))
    return spans


def _templates_of(label: str, knows: Knows) -> dict[str, str]:
    """Each template that finds a known id in the label, with that id."""
    spans = _known_spans(label, knows)
    templates = {}
    for start, end in spans:
        templates[label[:start] + ID + label[end:]] = label[start:end]
    for found in set(templates.values()):
        everywhere = label
        for start, end in reversed(spans):
            if label[start:end] == found:
                everywhere = everywhere[:start] + ID + everywhere[end:]
        templates[everywhere] = found
    return templates


def _common_template(templates: Sequence[str]) -> str:
    """One template with `*` for the words in which these differ."""

    def merged(sides: list[str]) -> str:
        if len(set(sides)) == 1:
            return sides[0]
        split = [re.split(r"(\{id\}|[\W_])", side) for side in sides]
        if len(set(map(len, split))) > 1:
            return "*"
        return "".join(words[0] if len(set(words)) == 1 else "*" for words in zip(*split, strict=True))

    parts = [template.partition(ID) for template in templates]
    return merged([part[0] for part in parts]) + ID + merged([part[2] for part in parts])


def _merge(ids_of: dict[str, list[str]], templates: list[str]) -> None:
    """Labels such as P01_S7_L001.bam differ in more than the id. A few endings, though, may be times or tissues."""
    ids = [found for template in templates for found in ids_of[template]]
    if len(templates) < FEWEST_MERGED or len(set(ids)) < len(ids):
        return
    common = _common_template(templates)
    if f"*{ID}" not in common and f"{ID}*" not in common:
        for template in templates:
            del ids_of[template]
        ids_of.setdefault(common, []).extend(ids)


def fitting_templates(labels: Sequence[str], knows: Knows) -> dict[str, int]:
    """The templates that the labels follow, each with the number of known ids that it finds."""
    options = [found for label in dict.fromkeys(labels) if (found := _templates_of(label, knows))]
    popularity = Counter(template for found in options for template in found)
    ids_of: dict[str, list[str]] = defaultdict(list)
    for found in options:
        template = max(found, key=lambda option: (popularity[option], len(found[option]), option.count(ID), option))
        ids_of[template].append(found[template])
    by_shape = defaultdict(list)
    for template in ids_of:
        by_shape[re.sub(r"\d+", "0", template)].append(template)
    for templates in by_shape.values():
        _merge(ids_of, templates)
    if 2 * len(ids_of) > sum(map(len, ids_of.values())):
        _merge(ids_of, list(ids_of))

    def is_chance(template: str) -> bool:
        """Numbered patients also turn up in gene_1, gene_2 and so on, but are then few of those labels."""
        if not all(map(str.isdigit, ids_of[template])):
            return False
        return 2 * len(ids_of[template]) <= sum(bool(_sides(template)[2].fullmatch(label)) for label in labels)

    return {template: len(found) for template, found in ids_of.items() if template != ID and not is_chance(template)}
