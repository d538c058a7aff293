"""Reading text matrices: time against pandas, and peak memory. Each reading is a process of its own."""

from harness import heading, row  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# A first, tiny file loads the libraries, so neither side is charged for its imports.
MEASURE = """
import re, sys, time
from pathlib import Path
{imports}
for path in map(Path, sys.argv[1:]):
    started = time.perf_counter()
    table = {read}
    read = time.perf_counter() - started
    {store}
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
print(read, time.perf_counter() - started, peak)
"""
OURS = MEASURE.format(
    imports="""
from omicsworth.core import storage
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.locations import Files, file_hash
from omicsworth.readers.roster import Roster
from omicsworth.study.sources import ModalitySource
roster = Roster([f"P{n}" for n in range(2000)], {}, ["primary"])
""",
    read='read_assay(Files([path]), ModalitySource(path="x", kind="other"), roster)',
    store='storage.save(path.with_suffix(".h5"), table, {"sha256": file_hash(path)})',
)
PANDAS = MEASURE.format(imports="import pandas", read='pandas.read_csv(path, sep="\\t", index_col=0)', store="")


def write_matrix(path, n_patients, n_features, patients_in_rows):
    rng = np.random.default_rng(0)
    patients = [f"P{n}" for n in range(n_patients)]
    features = [f"g{n}" for n in range(n_features)]
    names = patients if patients_in_rows else features
    header = features if patients_in_rows else patients
    lines = [
        "\t".join("NA" if rng.random() < 0.001 else f"{value:.4f}" for value in rng.normal(size=len(header)))
        for _ in range(5)
    ]
    with path.open("w") as file:
        print("id", *header, sep="\t", file=file)
        file.writelines(f"{name}\t{lines[number % 5]}\n" for number, name in enumerate(names))


def measure(script, path, runs):
    """The least of each figure over the runs."""
    words = [sys.executable, "-c", script, path.with_name("tiny.tsv"), path]
    return np.min([np.array(subprocess.check_output(words, text=True).split(), float) for _ in range(runs)], axis=0)


heading(
    "Ingest: seconds",
    "Patients × features",
    "Patients in",
    "read",
    "read, hash, store",
    "pandas",
    "peak, MB",
    "2 × float32 + 500 MB",
)
with tempfile.TemporaryDirectory() as folder:
    write_matrix(Path(folder, "tiny.tsv"), 5, 5, False)
    for n_patients, n_features, runs in ((2000, 25_000, 3), (300, 450_000, 1)):
        for in_rows in (False, True):
            write_matrix(path := Path(folder, "matrix.tsv"), n_patients, n_features, in_rows)
            read, whole, peak = measure(OURS, path, runs)
            peer = measure(PANDAS, path, runs)[0] if runs > 1 else ""
            row(
                f"{n_patients} × {n_features}",
                "rows" if in_rows else "columns",
                read,
                whole,
                peer,
                round(peak),
                round(n_patients * n_features * 8e-6 + 500),
            )
