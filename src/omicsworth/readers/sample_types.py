"""A sample's type, from its barcode or from the words that describe it."""

import re
from typing import NamedTuple

_BARCODE = re.compile(
    r"(?P<patient>tcga[-._]\w\w[-._]\w{4}|target[-._]\d\d[-._]\w{6})[-._](?P<code>\d\d)(?P<vial>[a-z]?)"
    # The portion, then a plate and a centre or else a slide, and the number that R gives to a repeated name.
    r"([-._]\d\d?[a-z]?([-._]((?=[a-z]*\d)[a-z\d]{4}([-._]\d\d?)?|(dx|[tbm]s)\w(\..*)?))?)?(\.\d+)?",
    re.IGNORECASE,
)
_TYPE_CODES = {
    "primary": (1, 3, 5, 9),
    "recurrence": (2, 4, 40, 41, 42),
    "metastasis": (6, 7),
    "normal": range(10, 20),
}
"""The GDC's table of sample types. 41 and 42 follow treatment, and the other codes are cell lines and the like."""
_NEGATION = r"\b(non|not|no|without|never) ?"
_OVERRIDING_WORDS = {
    "model": r"cell ?lines?|xenografts?|organoids?|[pc]dx\d*|pdo|cancer model",
    "normal": rf"normal(?! like)|benign|adjacent|germline|{_NEGATION}(tumou?r|cancer|malignan|neoplas)\w*|^n[tb]$",
}
_TUMOUR_WORDS = {
    "primary": r"primary",
    "metastasis": r"metasta\w+|mets?|^tm$",
    "recurrence": r"recurr\w+|relaps\w+|^tr$",
}


class Barcode(NamedTuple):
    patient: str
    sample: str
    """The patient and the type code."""
    vial: str
    type: str


def from_barcode(label: str) -> Barcode | None:
    """The parts of a TCGA or TARGET barcode of a sample, an aliquot or a slide."""
    if not (found := _BARCODE.fullmatch(label.strip())):
        return None
    named = (name for name, codes in _TYPE_CODES.items() if int(found["code"]) in codes)
    return Barcode(found["patient"], f"{found['patient']}-{found['code']}", found["vial"], next(named, "model"))


def described_type(description: str) -> str | None:
    """Whole words count, and negated ones do not: "Non-metastatic" is no metastasis."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", description))).lower()
    for name, pattern in _OVERRIDING_WORDS.items():
        if re.search(rf"(?<!non )(?<!not )\b({pattern})\b", words):
            return name
    affirmed = re.sub(rf"{_NEGATION}(distant )?\w+|\w+ free\b", " ", words)
    found = {name: re.search(rf"\b({pattern})\b", affirmed) for name, pattern in _TUMOUR_WORDS.items()}
    # In "Metastasis of unknown primary" and "Primary, later relapsed", the first word is about this sample.
    mentions = [(mention.start(), name) for name, mention in found.items() if mention]
    return min(mentions)[1] if mentions else None


def sample_type(label: str, descriptions: list[str]) -> str:
    """A sample that nothing describes otherwise is primary."""
    described = set(map(described_type, descriptions))
    for name in ("model", "normal", "metastasis", "recurrence"):
        if name in described:
            return name
    barcode = from_barcode(label)
    return barcode.type if barcode else "primary"
