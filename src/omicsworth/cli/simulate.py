"""omicsworth simulate"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from omicsworth.core.tsv import write_tsv
from omicsworth.report.style import save_figure, styled
from omicsworth.simulation.figure import rates_figure
from omicsworth.simulation.rates import rates, tallies
from omicsworth.simulation.scenarios import SCENARIOS, SETTINGS
from omicsworth.simulation.trials import Simulation


def _tally_scenario(
    simulation: Simulation, scenario: str, cohorts: int, repeats: int, truth_cohorts: int
) -> Iterator[dict[str, object]]:
    """Cohorts take the settings in turn. Each is judged on its first repeat, and again on all."""
    n_settings = min(len(SETTINGS), cohorts)
    truths = [simulation.truth(scenario, number, truth_cohorts) for number in range(n_settings)]
    for number in tqdm(range(cohorts), scenario, disable=None):
        cohort = simulation.cohort(scenario, number, repeats)
        truth = truths[number % n_settings]
        for used in sorted({1, repeats}):
            for tally in tallies(cohort, truth, used, simulation.comparisons, simulation.margin):
                yield {"scenario": scenario, "repeats": used, "cohort": number, **tally._asdict()}


def simulate(output: Path, protocol: str, cohorts: int, repeats: int, truth_cohorts: int, seed: int) -> int:
    """Returns 1 if a rate fails."""
    simulation = Simulation(output, protocol, seed)
    rows: list[dict[str, object]] = []
    with threadpool_limits(1):
        for scenario in SCENARIOS:
            rows += _tally_scenario(simulation, scenario, cohorts, repeats, truth_cohorts)
    table = rates(pd.DataFrame(rows))
    write_tsv(simulation.folder / "rates.tsv", table)
    with styled():
        save_figure(rates_figure(table), simulation.folder / "rates")
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"The figure is {simulation.folder / 'rates.svg'}")
    return int((table["result"] == "fails").any())
