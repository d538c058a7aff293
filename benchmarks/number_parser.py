"""The package's number parser against the libraries' CSV readers, on blocks of rows as a wide file is streamed."""

from harness import heading, row  # isort: skip

import io
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from omicsworth.readers.digits import convert_rows

N_CELLS = 4_500_000


def ours(rows, width):
    return convert_rows(rows, np.arange(width), width, ".")[0].values


def with_pandas(rows, width):
    return pd.read_csv(io.StringIO("\n".join(rows)), sep="\t", header=None, dtype=np.float32).to_numpy()


def with_numpy(rows, width):
    """It takes no missing values, so it is given an easier task."""
    return np.loadtxt([text.replace("NA", "nan") for text in rows], np.float32, delimiter="\t")


def with_arrow_split(rows, width):
    cells = pc.split_pattern(pa.array(rows), "\t").flatten()
    numbers = pc.if_else(pc.equal(cells, "NA"), None, cells).cast(pa.float32())
    return numbers.to_numpy(zero_copy_only=False).reshape(-1, width)


def with_arrow_one_column(rows, width):
    """Arrow's CSV reader pays for each column, so it is given all cells as one."""
    text = "\n".join(rows).encode().replace(b"\t", b"\n")
    reading = pyarrow.csv.ReadOptions(column_names=["cell"], use_threads=False)
    converting = pyarrow.csv.ConvertOptions(column_types={"cell": pa.float32()})
    return pyarrow.csv.read_csv(io.BytesIO(text), reading, None, converting)["cell"].to_numpy().reshape(-1, width)


PARSERS = {
    "omicsworth": ours,
    "Arrow CSV, one column": with_arrow_one_column,
    "Arrow split and cast": with_arrow_split,
    "numpy.loadtxt": with_numpy,
    "pandas.read_csv": with_pandas,
}

heading("Parsing numbers: nanoseconds of processor time per cell", "Columns", *PARSERS)
rng = np.random.default_rng(0)
for width in (2000, 25_000, 450_000):
    line = "\t".join("NA" if rng.random() < 0.001 else f"{value:.4f}" for value in rng.normal(size=width))
    rows = [line] * (N_CELLS // width)
    expected = ours(rows, width)
    seconds = dict.fromkeys(PARSERS, np.inf)
    for _ in range(3):
        for name, parse in PARSERS.items():
            if np.inf > seconds[name] > 3:
                continue
            started = time.process_time()
            found = parse(rows, width)
            seconds[name] = min(seconds[name], time.process_time() - started)
            np.testing.assert_allclose(found, expected, rtol=1e-6)
    row(width, *(round(1e9 * taken / expected.size) for taken in seconds.values()))
