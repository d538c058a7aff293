"""The methods paragraph, from what the study really ran."""

from collections.abc import Iterator
from importlib.metadata import version
from platform import python_version
from typing import NamedTuple

from omicsworth.report.answers import counted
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
        cv = self.protocol.cv
        sentences = [
            f"Models were compared on the patients with a known outcome and every modality, in "
            f"{counted(cv.repeats, 'repeat')} of stratified {cv.folds}-fold cross-validation with up to "
            f"{cv.inner_folds} inner folds."
        ]
        if groups := [task.group for task in self.settings.tasks if task.group]:
            sentences.append(f"Where set, patients with the same {_listed(groups)} were kept in one fold.")
        notes = self.tables["notes"]
        if not notes.empty:
            sentences += dict.fromkeys(notes.loc[notes["level"] == "method", "note"])
        return " ".join(sentences)

    def _assay_steps(self) -> Iterator[str]:
        table = self.tables["preprocessing"]
        if table.empty:
            return
        steps = {
            "scaling for depth against a training reference": table["features_for_depth"] > 0,
            "random thinning to the sensitivity of a weak training library": table["thinned"],
            "indicators of gaps that were not random": table["gaps_marked"] > 0,
            "log2(x + 1)": table["log"] & ~table["fitted_log"],
            "a log with an offset fitted to each feature": table["fitted_log"],
            "an intensity and variation filter": table["filtered"] > 0,
        }
        for words, is_used in steps.items():
            if is_used.any():
                yield f"{words}, for {_listed(list(table.loc[is_used, 'modality']))}"
        if clip := self.protocol.normalization.clip:
            yield f"clipping of {clip:.1%} at each end of continuous assay features"
        if (is_corrected := table["batches"] > 0).any():
            yield f"ComBat{self.cite(COMBAT)}, for {_listed(list(table.loc[is_corrected, 'modality']))}"

    def preprocessing(self) -> str:
        steps = "; ".join(["imputation", *self._assay_steps(), "rescaling to [0, 1]"])
        if self.protocol.normalization.whole_cohort:
            return (
                f"Preprocessing ({steps}) was fitted on all patients, as was any Boruta selection, which makes the "
                "estimates optimistic."
            )
        return f"Preprocessing ({steps}) was fitted on each training fold alone."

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
        # Only the workflow reads files, and only it runs on Snakemake.
        used = [name for name in LIBRARIES if name != "snakemake" or not self.tables["inputs"].empty]
        versions = ", ".join(f"{name} {version(name)}" for name in used)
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
