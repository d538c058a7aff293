"""The demo: a synthetic cohort with a known truth.

Risk comes from age, stage and a hidden process. `rna` measures the hidden process, so it adds to the clinical data.
`protein` measures only age and stage, so it repeats them. `methylation` is noise. Each site shifts every assay.
"""

from pathlib import Path

from omicsworth.core.atomic import written_whole

N_PATIENTS = 400
TABLES = ("clinical", "rna", "protein", "methylation")


def demo_files(folder: Path) -> list[Path]:
    return [folder / "demo" / f"synthetic_{name}.tsv" for name in TABLES]


def write_demo(folder: Path) -> None:
    import numpy as np  # Planning imports this module for the file names alone.
    import pandas as pd

    rng = np.random.default_rng(2014)
    patients = [f"SYN-{number:03}" for number in range(1, N_PATIENTS + 1)]
    age = rng.normal(64, 10, N_PATIENTS)
    stage = rng.integers(0, 4, N_PATIENTS)
    site = rng.integers(0, 4, N_PATIENTS)
    clinical_risk = 0.05 * (age - 64) + 0.6 * (stage - 1.5)
    hidden = rng.normal(size=N_PATIENTS)
    died = clinical_risk + 1.5 * hidden + rng.logistic(size=N_PATIENTS) > 0.4

    def assay(prefix: str, n_features: int, signal: np.ndarray, n_carrying: int) -> pd.DataFrame:
        values = rng.normal(size=(n_features, N_PATIENTS)) + rng.normal(0, 0.6, (n_features, 4))[:, site]
        values[rng.choice(n_features, n_carrying, replace=False)] += rng.choice([-0.7, 0.7], (n_carrying, 1)) * signal
        features = pd.Index([f"{prefix}{number:04}" for number in range(n_features)], name="feature")
        return pd.DataFrame(values, index=features, columns=patients)

    clinical = pd.DataFrame(
        {
            "AGE": age.round(),
            "STAGE": np.array(["I", "II", "III", "IV"])[stage],
            "SMOKER": rng.choice(["current", "former", "never", "NA"], N_PATIENTS, p=[0.2, 0.3, 0.45, 0.05]),
            "SITE": np.array(["north", "south", "east", "west"])[site],
            "STATUS": np.where(died, "died", "alive"),
        },
        pd.Index(patients, name="PATIENT_ID"),
    )
    log_counts = assay("gene", 2000, hidden, n_carrying=60) + rng.uniform(4, 10, (2000, 1))
    rna = (2**log_counts).round()
    protein = assay("protein", 150, clinical_risk, n_carrying=20).round(3)
    log_odds = assay("probe", 1000, hidden, n_carrying=0)
    methylation = (1 / (1 + np.exp(-log_odds))).round(3)
    tables = (clinical, rna, protein, methylation)
    for path, table in zip(demo_files(folder), tables, strict=True):
        with written_whole(path) as temporary:
            table.to_csv(temporary, sep="\t", float_format="%g")
