"""One outer fold of `polewko2021` on the reference tools: SciPy and MDFS select, then R runs Boruta and ranger.

It leaves out the counts of uncorrelated features, the NNLS and best-k combiners and the calibration, all of which
omicsworth's time includes.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import mdfs
import numpy as np
import pandas as pd
from harness import BORUTA_RSCRIPT
from scipy import stats
from sklearn.model_selection import StratifiedKFold


def u_test(values, labels):
    return stats.mannwhitneyu(values[labels == 1], values[labels == 0]).pvalue


def mdfs_test(values, labels, dimensions, options):
    contrasts = max(int(options.contrast_share * values.shape[1]) if dimensions == 2 else 0, 30)
    return mdfs.run(
        np.asfortranarray(values),
        labels.astype(np.intc),
        n_contrast=contrasts,
        dimensions=dimensions,
        divisions=options.divisions,
        range_=0,
        seed=0,
    )["p_value"]


def discoveries(values, p_values, keep, against_any):
    """Binomial SGoF, then the best `keep` that do not correlate with a better one."""
    count = np.sum(p_values <= 0.05) - int(stats.binom.isf(0.05, len(p_values), 0.05))
    ranked, kept = np.argsort(p_values, kind="stable")[: max(count, 0)], []
    if len(ranked) < 2:
        return ranked
    close = np.abs(np.corrcoef(pd.DataFrame(values[:, ranked]).rank(), rowvar=False)) > 0.7
    for position in range(len(ranked)):
        if len(kept) < keep and not close[position, slice(position) if against_any else kept].any():
            kept.append(position)
    return ranked[kept]


def run_fold(protocol, tables, labels, train, test):
    """The test scores of the forests, by model and modalities."""
    methods, selection = protocol.methods, protocol.selection
    tests = {
        "utest": u_test,
        "mdfs1d": lambda values, labels: mdfs_test(values, labels, 1, methods.mdfs1d),
        "mdfs2d": lambda values, labels: mdfs_test(values, labels, 2, methods.mdfs2d),
    }
    splits = StratifiedKFold(protocol.cv.inner_folds, shuffle=True, random_state=0).split(train, labels[train])
    sets = [*((train[own], train[held]) for own, held in splits), (train, test)]
    assays, chosen, columns = [name for name in tables if name != "clinical"], [], {}
    for name in assays:
        values = tables[name].to_numpy(float)
        for (number, (rows, _)), (test_name, p_values) in (
            (own, other) for own in enumerate(sets, 1) for other in tests.items()
        ):
            own = values[rows]
            for column in discoveries(own, p_values(own, labels[rows]), max(selection.curve), against_any=True):
                columns[f"{name}_{column}"] = values[:, column]
                chosen.append((number, name, test_name, f"{name}_{column}"))
    parts = [
        (number, row + 1, is_held) for number, own in enumerate(sets, 1) for is_held in (0, 1) for row in own[is_held]
    ]
    clinical = tables["clinical"].apply(lambda own: pd.factorize(own, sort=True)[0])
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "data": pd.concat([clinical, pd.DataFrame(columns | {"label": labels}, clinical.index)], axis=1),
            "chosen": pd.DataFrame(chosen, columns=["set", "assay", "test", "column"]),
            "parts": pd.DataFrame(parts, columns=["set", "row", "held"]),
        }
        for name, table in files.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        settings = {
            "assays": assays,
            "tests": list(tests),
            "clinical": list(clinical),
            "curve": selection.curve,
            "top": selection.top,
        }
        header = "".join(f"{name} <- c({json.dumps(own)[1:-1]})\n" for name, own in settings.items())
        Path(folder, "settings.R").write_text(f"{header}trees <- {methods.forest.trees}\n")
        subprocess.run([BORUTA_RSCRIPT, Path(__file__).with_suffix(".R")], cwd=folder, check=True)
        return {key: own.to_numpy() for key, own in pd.read_csv(Path(folder, "scores.csv")).items()}
