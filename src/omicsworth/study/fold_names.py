"""What repeats and folds are called. Seeds and paths derive from these names."""

FINAL = "final"
"""The fold that is fitted on all patients, and has none to test on."""


def repeat_name(number: int) -> str:
    return f"r{number:02}"


def repeat_number(name: str) -> int:
    return int(name.removeprefix("r"))


def folds_of(repeat: str, n_folds: int) -> list[str]:
    return [f"{repeat}/f{fold}" for fold in range(1, n_folds + 1)]


def fold_names(repeats: int, n_folds: int) -> list[str]:
    return [fold for repeat in range(1, repeats + 1) for fold in folds_of(repeat_name(repeat), n_folds)]


def repeat_of(fold: str) -> str:
    return fold.partition("/")[0]
