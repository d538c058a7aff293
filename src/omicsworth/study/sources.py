"""The part of the study file that says where a table is and how to read it."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from omicsworth.study.fields import Name, OneOrMore, Section, Text, Value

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
    """A file, an archive, a cBioPortal study or a folder with a file per sample, relative to the study file. Clinical
    data may list several files."""
    url: Annotated[str, Field(pattern="^https?://")] | None = None
    """A file or archive to download."""
    cbioportal: Name | None = None
    """The id of a cBioPortal study to download."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the download must have."""
    member: Text | None = None
    """The file to read from an archive that is not a cBioPortal study, or the table from an RData file."""
    sheet: Text | None = None
    """The sheet to read from a workbook that has several."""
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """What separates the cells of a text file, if it is not a tab, comma, semicolon or space, or is misjudged."""
    patients_in: Literal["rows", "columns"] | None = None
    """Needed only when the patient ids could be either the first row or the first column."""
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
    missing: dict[Text, OneOrMore[Value]] | OneOrMore[Value] = {}
    """Codes for a missing value, by column, such as `{BMI: 999}`, or as a list for all columns. `{BMI: []}` says that
    a value which looks like a code is real."""


class ModalitySource(Source):
    profile: OneOrMore[Text] = []
    """In a cBioPortal study: the matrix's `stable_id` or file name. Of several, the first that exists is read."""
    columns: OneOrMore[Text] = []
    """The features to take from a wide table: names, patterns with `*`, or ranges `first..last`."""
    exclude_columns: OneOrMore[Text] = []
    """Features to leave out, written as in `columns`."""
    id: Text | None = None
    """The column of patient ids or of feature names, if it is not the first."""
    samples: Text | None = None
    """How ids sit inside longer column names or paths, such as `LFQ intensity {id}`; `*` stands for any text. It is
    inferred when only one template fits."""
    sample_id: Text | None = None
    """The clinical column that holds this assay's ids. It is inferred when only one column fits."""
    feature: Text | None = None
    """In a long table or in one sample's file: the column of feature names."""
    value: Text | None = None
    """In a long table or in one sample's file: the column of values. Without a header, its number."""
    layer: Text | None = None
    """For AnnData: the layer to read in place of `X`."""
    missing: OneOrMore[Value] | None = None
    """Cells that mean a missing value, such as `-999` or `"<LOD"`. By default, 0 in formats that define it so. `[]`
    says that there are none."""
    zero: OneOrMore[Value] | None = None
    """Cells that mean 0, such as `""` for blanks. By default the blanks of a microbiome table, and of a mutation table
    that has no word for wild type."""
    sequenced: Text | None = None
    """For a MAF: a list of the sequenced samples. By default `case_lists/cases_sequenced.txt` beside it."""
    gene_panels: Text | None = None
    """For a cBioPortal study: a folder with its panels' `data_gene_panel_*.txt`. By default the study's own."""
    kind: Kind
    """Sets the default preprocessing, and matches modalities across cohorts."""

    @field_validator("samples")
    @classmethod
    def _has_a_place_for_the_id(cls, template: str | None) -> str | None:
        if template is not None and "{id}" not in template:
            raise ValueError('write {id} where the id is, as in "LFQ intensity {id}"')
        return template
