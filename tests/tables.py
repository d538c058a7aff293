"""Small tables for the readers' tests, and ways to read them."""

import numpy as np
import pandas as pd

from omicsworth.core.arrays import as_floats
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.clinical_file import read_clinical
from omicsworth.readers.locations import opened
from omicsworth.readers.roster import Roster
from omicsworth.study.sources import ClinicalSource, ModalitySource

PATIENTS = [f"P{number:02}" for number in range(1, 13)]
GENES = [f"GENE{letter}" for letter in "ABCDEF"]


def measurements(seed=0, patients=PATIENTS):
    """Patients in rows. Quarters are exact in every format."""
    values = np.random.default_rng(seed).integers(40, 400, (len(patients), len(GENES))) / 4
    return pd.DataFrame(values, patients, GENES)


def as_frame(assay):
    return pd.DataFrame(as_floats(assay.values, np.float64), list(assay.patients), list(assay.features))


def assert_holds(assay, expected):
    expected = expected.sort_index(axis=1).astype(float)
    assert (list(assay.patients), list(assay.features)) == (list(map(str, expected.index)), list(expected.columns))
    np.testing.assert_array_equal(as_frame(assay).to_numpy(), expected.to_numpy())


def written(folder, content, name="assay.txt"):
    """`content` is text, or a data frame to save with its index."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else content.to_csv(sep="\t"), encoding="utf-8")
    return path


def assay_of(path, patients=PATIENTS, **options):
    """`patients` may also be a roster."""
    source = ModalitySource(**{"path": str(path), "kind": "expression"} | options)
    roster = patients if isinstance(patients, Roster) else Roster(patients, {}, ["primary"])
    with opened([path], source, path.parent) as files:
        return read_assay(files, source, roster, ["PATIENT_ID", "SAMPLE_ID"])


def clinical_of(*paths, **options):
    return read_clinical(paths, ClinicalSource(path="clinical", **options))
