"""The part of the study file that says where a table is and how to read it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from omicsworth.study.fields import Name, OneOrMore, Section, Text

Kind = Literal[
    "expression",
    "mirna",
    "methylation",
    "protein",
    "metabolite",
    "microbiome",
    "copy_number",
    "mutation",
    "genotype",
    "imaging",
    "other",
]
SampleType = Literal["primary", "recurrence", "metastasis", "normal", "model"]


class Source(Section):
    """Where a table comes from: exactly one of `path`, `url` and `cbioportal`."""

    path: OneOrMore[Text] = []
    """A file, a cBioPortal study folder or an archive, relative to the study file. Clinical data may list several."""
    url: Annotated[str, Field(pattern="^https?://")] | None = None
    """A file or archive to download."""
    cbioportal: Name | None = None
    """The id of a cBioPortal study to download."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the download must have."""
    member: Text | None = None
    """The file to read from an archive that is not a cBioPortal study."""
    sheet: Text | None = None
    """The sheet to read from a workbook that has several."""
    optional: bool = False
    """While `path` does not exist, leave out this modality or, for clinical data, this cohort."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if [bool(self.path), bool(self.url), bool(self.cbioportal)].count(True) != 1:
            raise ValueError("give exactly one of `path`, `url` and `cbioportal`")
        if self.sha256 and self.path:
            raise ValueError("`sha256` is for a download, not for a `path`")
        return self


class ClinicalSource(Source):
    id: Text = "PATIENT_ID"
    """The column of patient ids, on which several files are joined."""
    sample_id: Text = "SAMPLE_ID"
    """In a file with one row per sample, the column of the ids that the assays use."""
    sample_types: Annotated[OneOrMore[SampleType], Field(min_length=1)] = ["primary"]
    """The samples to use, in order of preference. `model` is a cell line or a xenograft."""


class ModalitySource(Source):
    profile: OneOrMore[Text] = []
    """In a cBioPortal study: the matrix's `stable_id` or file name. Of several, the first that exists is read."""
    columns: OneOrMore[Text] = []
    """The features to take from a wide table: names, patterns with `*`, or ranges `first..last`."""
    exclude_columns: OneOrMore[Text] = []
    """Features to leave out, written as in `columns`."""
    patients_in: Literal["rows", "columns"] | None = None
    """Needed only when the patient ids could be either the first row or the first column."""
    id: Text | None = None
    """The column of patient ids or of feature names, if it is not the first."""
    sequenced: Text | None = None
    """For a MAF: a list of the sequenced samples. By default `case_lists/cases_sequenced.txt` beside it."""
    kind: Kind
    """Sets the default preprocessing, and matches modalities across cohorts."""
