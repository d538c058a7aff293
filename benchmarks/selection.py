"""The selectors and ComBat, against their reference implementations. Boruta needs the METABRIC cohort."""

from harness import BORUTA_RSCRIPT, DATA, cohort, heading, row, timed, timed_in_r  # isort: skip

import mdfs
import numpy as np
import pandas as pd
from scipy import stats

from omicsworth import MDFS, Boruta, ComBat
from omicsworth.core.matrix import Matrix
from omicsworth.outcomes.binary import Binary
from omicsworth.selection.filters import UTestFilter
from omicsworth.study.loading import read_yaml


def report(name, ours, peer_name, peer, agreement):
    row(name, ours[0], peer_name, peer[0], peer[0] / ours[0], agreement)


def filter_with_scipy(values, labels):
    p_values = stats.mannwhitneyu(values[labels == 1], values[labels == 0]).pvalue
    count = np.sum(p_values <= 0.05) - int(stats.binom.isf(0.05, len(p_values), 0.05))
    ranked, kept = np.argsort(p_values, kind="stable")[:count], []
    close = np.abs(np.corrcoef(pd.DataFrame(values[:, ranked]).rank(), rowvar=False)) > 0.7
    for position in range(count):
        if len(kept) < 100 and not close[position, kept].any():
            kept.append(position)
    return ranked[kept]


def u_test(n_rows, n_columns):
    values, labels = cohort(n_rows, n_columns, shift=1.0)
    ours = timed(lambda: UTestFilter().select(Matrix.of(values), np.arange(n_rows), Binary.of(labels), 0).columns(0))
    peer = timed(lambda: filter_with_scipy(values, labels))
    report(
        f"U-test, SGoF, pruning, {n_rows} × {n_columns}",
        ours,
        "SciPy, pandas",
        peer,
        f"{len(set(ours[1]) & set(peer[1]))} of {len(peer[1])} features",
    )


def combat(n_rows, n_columns):
    values, batch = cohort(n_rows, n_columns)[0], np.arange(n_rows) % 10
    ours = timed(lambda: ComBat().fit_transform(values, batch=batch))
    peer = timed_in_r("library(sva)", "ComBat(t(x), y)", "fit", values, batch)
    report(
        f"ComBat, {n_rows} × {n_columns}", ours, "sva", peer, f"within {np.abs(ours[1].ravel() - peer[1]).max():.0e}"
    )


def mdfs_2d(n_rows, n_columns):
    """Ours also fits its p-values on 30 contrasts. The reference computes only the gains."""
    values, labels = cohort(n_rows, n_columns)
    ours, by_column = timed(lambda: MDFS(2, contrast_share=0).fit(values, labels).statistic_), np.asfortranarray(values)
    peer = timed(lambda: mdfs.compute_max_ig(by_column, labels.astype(np.intc), dimensions=2, range_=0))
    report(
        f"MDFS-2D, {n_rows} × {n_columns}",
        ours,
        "mdfs",
        peer,
        f"gains within {np.abs(ours[1] - peer[1].max_igs).max():.0e}",
    )


def boruta():
    files = (DATA / "metabric" / "brca_metabric" / f"data_clinical_{name}.txt" for name in ("patient", "sample"))
    table = pd.merge(*(pd.read_csv(path, sep="\t", skiprows=4) for path in files), on="PATIENT_ID").fillna(
        {"TUMOR_STAGE": 0}
    )
    predictors = read_yaml(DATA.with_name("studies") / "polewko.yaml")["cohorts"]["metabric"]["clinical"]["predictors"]
    table = table[table["VITAL_STATUS"].isin(["Living", "Died of Disease"])].dropna(subset=predictors)
    values = table[predictors].apply(lambda own: pd.factorize(own, sort=True)[0]).to_numpy(float)
    labels = (table["VITAL_STATUS"] != "Living").to_numpy(int)
    ours = timed(lambda: Boruta(random_state=0).fit(values, labels).support_)
    work, confirmed = "Boruta(x, y, num.threads = 1)", 'fit$finalDecision == "Confirmed"'
    peer = timed_in_r("library(Boruta); library(ranger)", work, confirmed, values, labels, rscript=BORUTA_RSCRIPT)
    report(
        f"Boruta, METABRIC {len(labels)} × {len(predictors)}",
        ours,
        "Boruta",
        peer,
        f"{np.sum(ours[1] == peer[1])} of {len(predictors)} decisions",
    )


for estimator in (Boruta(5, max_runs=11), MDFS(2)):  # Compiling must not be timed.
    estimator.fit(*cohort(30, 5))
heading("Selection and ComBat: seconds", "Work", "ours", "Peer", "its time", "×", "Agreement")
for shape in ((256, 19_006), (1115, 8673)):
    u_test(*shape)
    combat(*shape)
    mdfs_2d(*shape)
boruta()
