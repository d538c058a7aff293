"""Time rivals side by side, on one thread."""

import os

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

DATA = Path(__file__).with_name("data")
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
BORUTA_RSCRIPT = os.environ.get("BORUTA_RSCRIPT", RSCRIPT)


def timed(work, enough=2.0):
    """The shortest wall time of as many runs as start within `enough` seconds, and the result."""
    times = []
    while sum(times) < enough and len(times) < 10:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def timed_in_r(setup, work, result, values, labels, enough=2.0, rscript=RSCRIPT):
    """As `timed`, inside R, where the data are the matrix `x` and the factor `y`. `result` reads the value `fit`."""
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([labels, values]).astype(np.float64).T.tofile(Path(folder, "data"))
        script = f"""
            suppressMessages({{ {setup} }}); set.seed(1)
            data <- matrix(readBin("data", "double", {len(values) * (values.shape[1] + 1)}), {len(values)})
            y <- factor(data[, 1]); x <- data[, -1]; colnames(x) <- paste0("v", seq_len(ncol(x))); times <- c()
            while (sum(times) < {enough} && length(times) < 10) times <- c(times, system.time(fit <- {work})[[3]])
            writeBin(as.double(c(min(times), {result})), "result")
        """
        Path(folder, "script.R").write_text(script)
        subprocess.run([rscript, "script.R"], cwd=folder, check=True, capture_output=True)
        seconds, *rest = np.fromfile(Path(folder, "result"))
    return seconds, np.array(rest)


def cohort(n_rows, n_columns, seed=0, shift=0.5):
    """Normal features, of which a tenth, and at least four, differ between the classes."""
    rng, labels, carrying = np.random.default_rng(seed), np.arange(n_rows) % 2, max(n_columns // 10, 4)
    values = rng.normal(size=(n_rows, n_columns))
    values[:, :carrying] += labels[:, None] * shift * min(1, (8 / carrying) ** 0.25)
    return values.astype(np.float32).astype(np.float64), labels


def row(*cells):
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def heading(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")
