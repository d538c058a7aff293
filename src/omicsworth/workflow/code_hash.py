"""A hash of the code that a job runs, found by following its imports, so that a change of code redoes its results."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from omicsworth([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file_of(module: str) -> Path | None:
    """`module` is named from within the package."""
    path = PACKAGE.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@cache
def imported_by(file: Path) -> frozenset[Path]:
    """The package's files that this one imports, at the top or in a function. They are read, and not run."""
    modules = []
    for parent, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        modules.append(parent)
        if (PACKAGE / parent.strip(".").replace(".", "/")).is_dir():
            modules += [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
    return frozenset(filter(None, (_file_of(module.strip(".")) for module in modules if module)))


def files_run_by(modules: Iterable[str]) -> set[Path]:
    """The modules' files and all that they import, with the templates that lie beside any of them."""
    waiting = list(filter(None, map(_file_of, modules)))
    found: set[Path] = set()
    while waiting:
        file = waiting.pop()
        if file not in found:
            found.add(file)
            waiting += imported_by(file)
    folders = {file.parent for file in found}
    return found | {template for folder in folders for template in folder.glob("templates/*")}


@cache
def _content(file: Path) -> bytes:
    return file.read_bytes()


def _hash_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(_content(file))
    return digest.hexdigest()[:16]


@cache
def code_hash(modules: frozenset[str]) -> str:
    return _hash_of(files_run_by(modules))


def user_code_hash(import_path: str, study_folder: Path) -> str:
    """Of the module or package that `import_path` starts with. An installed library counts as none, as ours do."""
    name = re.split("[.:]", import_path)[0]
    spec = find_spec(name)
    if spec is None:
        places = [study_folder / f"{name}.py", study_folder / name]
    else:
        places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or name]]
    places = [place for place in places if place.exists() and not {"site-packages", "dist-packages"} & set(place.parts)]
    files = [file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place])]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]
