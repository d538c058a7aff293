"""omicsworth simulate"""

from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from omicsworth.core.tsv import write_tsv
from omicsworth.report.style import save_figure, styled
from omicsworth.simulation.figure import rates_figure
from omicsworth.simulation.rates import outcomes, rates
from omicsworth.simulation.scenarios import SCENARIOS, SETTINGS
from omicsworth.simulation.trials import Simulation


def simulate(output: Path, protocol: str, cohorts: int, repeats: int, truth_cohorts: int, seed: int) -> int:
    """Returns 1 if a rate fails."""
    simulation, rows = Simulation(output, protocol, seed), []
    with threadpool_limits(1):
        for scenario in SCENARIOS:
            truths = [
                simulation.truth(scenario, number, truth_cohorts) for number in range(min(len(SETTINGS), cohorts))
            ]
            for number in tqdm(range(cohorts), scenario, disable=None):
                cohort = simulation.cohort(scenario, number, repeats)
                for used in sorted({1, repeats}):
                    own = outcomes(
                        cohort, truths[number % len(SETTINGS)], used, simulation.comparisons, simulation.margin
                    )
                    rows += [
                        {"scenario": scenario, "repeats": used, "cohort": number, **outcome._asdict()}
                        for outcome in own
                    ]
    table = rates(pd.DataFrame(rows))
    write_tsv(simulation.folder / "rates.tsv", table)
    with styled():
        save_figure(rates_figure(table), simulation.folder / "rates")
    print(
        table.to_string(index=False, float_format="{:.3f}".format),
        f"The figure is {simulation.folder / 'rates.svg'}",
        sep="\n",
    )
    return int((table["result"] == "fails").any())
