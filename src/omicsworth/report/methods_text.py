"""The methods paragraph and the TRIPOD+AI table, from what the study really ran."""

from importlib.metadata import version
from platform import python_version
from typing import NamedTuple

from omicsworth.results.task_results import Frames
from omicsworth.study.methods import MethodCall
from omicsworth.study.model_plan import ModelPlan
from omicsworth.study.settings import ReportSettings
from omicsworth.study.steps import BaseStep, CombinedStep

COMBAT = "Johnson WE, Li C, Rabinovic A. Biostatistics 2007;8:118-127."
SGOF = "Carvajal-Rodríguez A, de Uña-Alvarez J, Rolán-Alvarez E. BMC Bioinformatics 2009;10:209."
POLEWKO = "Polewko-Klim A, Mnich K, Rudnicki WR. J Med Syst 2021;45:45."
RAY = "Ray B, Henaff M, Ma S, et al. Sci Rep 2014;4:4411."
DELONG = "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837-845."
BOOTSTRAP = "Tsamardinos I, Greasidou E, Borboudakis G. Mach Learn 2018;107:1895-1922."
HOLM = "Holm S. Scand J Stat 1979;6:65-70."
LIBRARIES = ("omicsworth", "snakemake", "numpy", "scipy", "numba")


class MethodsText(NamedTuple):
    paragraph: str
    references: list[str]


def _listed(words: list[str]) -> str:
    words = list(dict.fromkeys(words))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class _Writer:
    def __init__(self, settings: ReportSettings, tables: Frames) -> None:
        self.settings = settings
        self.protocol = settings.protocol
        self.tables = tables
        self.cited: list[str] = []
        distinct_kinds = dict.fromkeys(tuple(task.kinds.items()) for task in settings.tasks)
        plans = [ModelPlan(self.protocol, dict(kinds)) for kinds in distinct_kinds]
        self.selectors = [step.selector for plan in plans for step in plan.selections.values()]
        steps = [step for plan in plans for step in plan.steps if isinstance(step, BaseStep | CombinedStep)]
        self.steps = [step for step in steps if not step.is_foreign]
        self.foreign = {step.learner.name: step.learner for step in steps if step.learner.method.is_foreign}

    def cite(self, citation: str) -> str:
        if not citation:
            return ""
        if citation not in self.cited:
            self.cited.append(citation)
        return f" [{self.cited.index(citation) + 1}]"

    def _cited(self, calls: list[MethodCall]) -> str:
        return _listed([call.label + self.cite(call.method.citation) for call in calls])

    def design(self) -> str:
        cv, groups = self.protocol.cv, [task.group for task in self.settings.tasks if task.group]
        text = (
            f"Models were compared on the patients with a known outcome and every modality, in {cv.repeats} "
            f"repeat{'s' * (cv.repeats > 1)} "
            f"of stratified {cv.folds}-fold cross-validation with up to {cv.inner_folds} inner folds."
        )
        return text + f" Where set, patients with the same {_listed(groups)} were kept in one fold." * bool(groups)

    def preprocessing(self) -> str:
        table, options, steps = self.tables["preprocessing"], self.protocol.normalization, ["imputation"]
        if not table.empty:
            for used, words in (
                (table["log"], "log2(x + 1) of"),
                (table["filtered"] > 0, "an intensity and variation filter of"),
            ):
                steps += [f"{words} {_listed(list(table.loc[used, 'modality']))}"] * bool(used.any())
            steps += [f"clipping of {options.clip:.1%} at each end of continuous assay features"] * bool(options.clip)
            if (corrected := table["batches"] > 0).any():
                steps.append(f"ComBat{self.cite(COMBAT)} of {_listed(list(table.loc[corrected, 'modality']))}")
        where = (
            "fitted on all patients, as was any Boruta selection, which makes the estimates optimistic"
            if options.whole_cohort
            else "fitted on each training fold alone"
        )
        return f"Preprocessing ({'; '.join([*steps, 'rescaling to [0, 1]'])}) was {where}."

    def selection(self) -> str:
        if not self.selectors:
            return ""
        options = self.protocol.selection
        text = f"Features were selected within each outer and inner training fold by {self._cited(self.selectors)}."
        if any(call.method.role == "filter" for call in self.selectors):
            screen = "" if options.screen == "none" else f"the {options.screen} SGoF discoveries{self.cite(SGOF)}, "
            text += (
                f" Filters kept {screen}at most {' or '.join(map(str, options.top))} features with an absolute "
                f"Spearman correlation of at most {options.correlation:g}."
            )
        return text

    def models(self) -> str:
        learners = [step.learner for step in self.steps if step.family == "single"]
        text = f"Each modality was modelled by {self._cited(learners)}."
        combined = [self._combination(step) for step in self.steps if step.family not in ("single", "selected")]
        if combined:
            text += f" Modalities were combined by {_listed(combined)}."
        rule = (
            "took the model with the highest inner AUC"
            if self.protocol.models.best == "pick"
            else "averaged the models whose inner AUC was near the highest"
        )
        return (
            text + f" For each set of modalities, each training fold {rule}. Probabilities come from a sigmoid "
            "fitted to inner out-of-fold scores."
        )

    def _combination(self, step: BaseStep | CombinedStep) -> str:
        if step.family == "early":
            return "concatenation"
        if isinstance(step, CombinedStep) and step.clinical:
            return "hybrid forest" + self.cite(POLEWKO)
        return step.label + self.cite(step.learner.method.citation)

    def users_learners(self) -> str:
        sentences = []
        for name, call in self.foreign.items():
            options = call.options
            made = " ".join(str(options["estimator"]).split())
            fixed = "".join(f", {parameter} = {value}" for parameter, value in options["parameters"].items())
            grid = [f"{parameter} in {', '.join(map(str, values))}" for parameter, values in options["grid"].items()]
            tuning = f", tuned in the inner folds over {'; '.join(grid)}," if grid else ""
            sentences.append(
                f'The learner "{name}" ({made}{fixed}){tuning} was compared with that choice and took no part in it.'
            )
        return " ".join(sentences)

    def statistics(self) -> str:
        text = (
            "The AUC is the mean over test folds. Intervals and two-sided tests use a t statistic whose variance "
            f"is a weighted sum of DeLong's{self.cite(DELONG)} "
            "and the variance between folds, calibrated by simulation. P-values were adjusted by Holm's "
            f"method{self.cite(HOLM)} "
            f"within each task and question, and a gain whose interval lay below {self.protocol.verdict.margin:g} "
            "was judged not useful."
        )
        if self.protocol.papers.ray:
            text += (
                f" The comparisons across tasks follow Ray et al.{self.cite(RAY)}, with reconstructed grids, "
                f"DeLong's test{self.cite(DELONG)} "
                f"and bootstrap bias correction{self.cite(BOOTSTRAP)}."
            )
        if not self.tables["external_validation"].empty:
            text += (
                " Models refitted on all patients were scored unchanged on an external cohort, with DeLong's "
                f"variance{self.cite(DELONG)}."
            )
        versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
        return (
            text + f" The analysis used {versions} and Python {python_version()}, with seed {self.settings.seed} and "
            f"the protocol {self.settings.protocol_name}."
        )


def methods_text(settings: ReportSettings, tables: Frames) -> MethodsText:
    writer = _Writer(settings, tables)
    parts = [
        writer.design(),
        writer.preprocessing(),
        writer.selection(),
        writer.models(),
        writer.users_learners(),
        writer.statistics(),
    ]
    return MethodsText(" ".join(filter(None, parts)), writer.cited)


def tripod_items(tables: Frames) -> list[tuple[str, str, str, str]]:
    """Item numbers of TRIPOD+AI, the topic, what the run gives and what is left."""
    external = not tables["external_validation"].empty
    return [
        ("1-4", "Title, abstract, background, objectives", "", "All"),
        (
            "5, 6",
            "Data sources and participants",
            "" if tables["inputs"].empty else "Input files and their hashes",
            "Dates, setting, eligibility, treatments",
        ),
        ("7", "Data preparation", "Methods; preprocessing table", "What was done before these files"),
        ("8", "Outcome", "Its definition and horizon", "How it was assessed; blinding"),
        ("9", "Predictors", "Their list and selection", "How and when they were measured"),
        ("10", "Sample size", "Patient and event counts", "Its justification"),
        ("11", "Missing data", "Patient flow; imputation", "Why data are missing"),
        ("12", "Analytical methods", "Methods", "The rationale; heterogeneity between sites"),
        ("13", "Class imbalance", "No resampling; folds are stratified", ""),
        ("14", "Fairness", "", "All"),
        (
            "15",
            "Model output",
            "A probability, and a class by the cut-off with the highest MCC",
            "A clinically reasoned threshold",
        ),
        (
            "16",
            "Training against evaluation data",
            "Notes on missing and unseen values" if external else "",
            "Differences in setting" if external else "All, if there is a second cohort",
        ),
        ("17-19", "Ethics, open science, patient involvement", "Versions and seed", "The rest"),
        ("20, 21", "Participants and events", "Patient flow; characteristics", "Follow-up; comparison of cohorts"),
        ("22", "Model specification", "The model file", "How others can obtain it"),
        (
            "23",
            "Performance",
            "AUC with intervals, calibration, net benefit" + "; external validation" * external,
            "Subgroups" + "; external validation" * (not external),
        ),
        ("24", "Model updating", "None was done", ""),
        ("25-27", "Interpretation, limitations, usability", "", "All"),
    ]
