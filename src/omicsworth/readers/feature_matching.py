"""Find one assay's features in another: a saved model's in new patients, or a cohort's in the one that validates it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicsworth.errors import InputError, listing
from omicsworth.readers.assay import Assay, AssayIndex, AssayReading
from omicsworth.readers.feature_names import loose_name


class Matches(NamedTuple):
    columns: dict[str, int]
    """Where each feature is in the other assay, if it is there."""
    by_position: list[str]
    """Of those, the ones that share a name and were told apart only by the features around them."""
    unplaced: list[str]
    """Features whose name is there, but more than once in one of the files and not among the same neighbours."""


def _by_name(features: Sequence[str], column_of: Mapping[str, int]) -> dict[str, int]:
    found = {feature: column_of[feature] for feature in features if feature in column_of}
    if len(found) == len(features):
        return found
    loose = defaultdict(list)
    for name in column_of.keys() - found.keys():
        loose[loose_name(name)].append(column_of[name])
    claims = defaultdict(list)
    for feature in set(features) - found.keys():
        claims[loose_name(feature)].append(feature)
    # A loose name that two features share on either side could swap them, so they stay absent.
    return found | {names[0]: loose[key][0] for key, names in claims.items() if len(names) == len(loose[key]) == 1}


def match_features(features: Sequence[str], reading: AssayReading | None, other: Assay | AssayIndex) -> Matches:
    """`reading` belongs to `features`. Without one, as in a model of format 1, repeated names go by their order."""
    column_of = {feature: column for column, feature in enumerate(other.features)}
    other_places = other.reading.places
    if reading is None:
        columns = _by_name(features, column_of)
        return Matches(
            columns, [name for name, column in columns.items() if other.features[column] in other_places], []
        )
    unique = [feature for feature in features if feature not in reading.places]
    columns = _by_name(unique, {name: column for name, column in column_of.items() if name not in other_places})
    at_place = defaultdict(list)
    for name, place in other_places.items():
        at_place[place].append(column_of[name])
    by_position = [name for name in features if name in reading.places and len(at_place[reading.places[name]]) == 1]
    columns |= {name: at_place[reading.places[name]][0] for name in by_position}
    absent = [feature for feature in features if feature not in columns]
    return Matches(columns, by_position, [name for name in absent if re.sub(r"#\d+$", "", name) in column_of])


def absent_features(assay: Assay | AssayIndex, other: Assay | AssayIndex) -> list[str]:
    """The features of `assay` that `other` did not measure."""
    if other.reading.unlisted_is_zero:
        return []
    columns = match_features(assay.features, assay.reading, other).columns
    return [feature for feature in assay.features if feature not in columns]


def only_shared_features(assay: Assay, other: Assay | AssayIndex, cohort: str) -> Assay:
    """The assay without the features that `other`, which belongs to `cohort`, lacks."""
    absent = absent_features(assay, other)
    if not absent:
        return assay
    if len(absent) == len(assay.features):
        raise InputError(
            f"{assay.file} and {other.file} share no feature. One has {listing(assay.features[:2])}, and the other "
            f"{listing(other.features[:2])}. Name the columns that match with `id`."
        )
    is_dropped = set(absent).__contains__
    kept = [column for column, feature in enumerate(assay.features) if not is_dropped(feature)]
    places = {name: place for name, place in assay.reading.places.items() if not is_dropped(name)}
    return replace(
        assay,
        features=tuple(assay.features[column] for column in kept),
        values=np.asfortranarray(assay.values[:, kept]),
        notes=assay.notes | {f'features that cohort "{cohort}" lacks': tuple(absent)},
        reading=replace(assay.reading, places=places),
    )
