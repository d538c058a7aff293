"""How a file's labels name the cohort's samples: as they are, inside a template, or by another clinical column."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from omicsworth.errors import InputError, listing
from omicsworth.readers import formats
from omicsworth.readers.cells import is_number
from omicsworth.readers.id_templates import fitting_templates, id_within
from omicsworth.readers.roster import Assigned, Owner, Roster
from omicsworth.study.sources import ModalitySource

MOST_SEARCHED_LABELS = 20_000


class Naming(NamedTuple):
    roster: Roster
    template: str = ""
    id_column: str = ""
    """The clinical column whose ids the labels are, if not the usual ones."""

    def id_in(self, label: str) -> str:
        return id_within(label, self.template, self.roster.knows)

    def owner(self, label: str) -> Owner | None:
        found = self.id_in(label)
        return self.roster.owner(found) if found else None

    def knows(self, label: str) -> bool:
        return self.owner(label) is not None

    def n_known(self, labels: Iterable[str]) -> int:
        return sum(map(self.knows, set(labels)))

    def assign(self, labels: Iterable[str], file: str) -> Assigned:
        """Refuses a file in which no sample can be used."""
        labels = list(dict.fromkeys(labels))
        assigned = self.roster.assign({label: self.id_in(label) for label in labels}, file)
        if assigned.owners:
            return assigned
        if any(map(self.knows, labels)):
            raise InputError(f"{file}: no sample is of a type listed in `sample_types`.")
        raise no_patient(file, f"among {listing(labels, 3)}", self)


def no_patient(file: str, places: str, naming: Naming) -> InputError:
    if naming.template:
        return InputError(f'{file}: `samples: "{naming.template}"` finds no patient of the clinical table {places}.')
    return InputError(
        f"{file}: no patient of the clinical table is {places}. If these are sample ids, add a sample table to the "
        'clinical files. If the ids are elsewhere, name their column with `id`, or give `samples: "prefix{id}suffix"`. '
        "If the columns were split in the wrong places, set `delimiter`."
    )


def spread_over(labels: Sequence[str], most: int = MOST_SEARCHED_LABELS) -> Sequence[str]:
    """At most `most` labels from all along a header."""
    return labels[:: len(labels) // most + 1]


def declared_naming(source: ModalitySource, roster: Roster) -> Naming:
    if source.sample_id:
        roster = roster.through(source.sample_id)
    return Naming(roster, source.samples or "", source.sample_id or "")


def _by_other_column(labels: Sequence[str], naming: Naming, file: str) -> Naming | None:
    """Numbers match by chance, so a column of them must be called an id."""
    fitting: dict[tuple[Owner | None, ...], Naming] = {}
    for column, ids in naming.roster.other_ids.items():
        if all(map(is_number, ids)) and not formats.fits(formats.ID_LIKE, column):
            continue
        renamed = Naming(naming.roster.through(column), naming.template, column)
        owners = [renamed.owner(label) for label in labels]
        n_known = len(owners) - owners.count(None)
        if n_known and 2 * n_known >= min(len(labels), len(ids)):
            fitting.setdefault(tuple(owners), renamed)
    if len(fitting) > 1:
        columns = listing(renamed.id_column for renamed in fitting.values())
        raise InputError(
            f"{file}: its ids are in the clinical columns {columns}. Name one with this assay's `sample_id`."
        )
    return next(iter(fitting.values()), None)


def _by_template(labels: Sequence[str], naming: Naming, preferred: Sequence[str], file: str) -> Naming | None:
    for template in preferred:
        if (usual := naming._replace(template=template)).n_known(labels):
            return usual
    # A header that lists features is long, and a few of its labels show that they hold no ids.
    if not fitting_templates(spread_over(labels, 300), naming.roster.knows):
        return None
    found = fitting_templates(labels, naming.roster.knows)
    measures = [template for template in found if not formats.fits(formats.NEVER_MEASURES, template)]
    if len(measures) > 1:
        raise InputError(
            f"{file}: the ids appear with {len(measures)} measures or endings: {listing(measures, 12)}. Choose one, "
            f'as in `samples: "{measures[0]}"`, or write * for a part that does not matter.'
        )
    return naming._replace(template=measures[0]) if measures else None


def inferred_naming(labels: Sequence[str], naming: Naming, preferred: Sequence[str], file: str) -> Naming | None:
    """A naming that finds far more of the labels than `naming` does. `preferred` are the format's usual templates."""
    labels = [label for label in dict.fromkeys(labels) if label]
    sampled = spread_over(labels, 2000)
    enough = 2 * naming.n_known(sampled)
    if not naming.id_column:
        found = _by_other_column(sampled, naming, file)
        if found and found.n_known(sampled) > enough:
            return found
    if not naming.template and not enough:
        return _by_template(spread_over(labels), naming, preferred, file)
    return None


def naming_of(labels: Sequence[str], source: ModalitySource, roster: Roster, file: str) -> Naming:
    """For labels that can only be those of samples."""
    naming = declared_naming(source, roster)
    if 2 * naming.n_known(labels) >= len(set(labels)):
        return naming
    return inferred_naming(labels, naming, (), file) or naming
