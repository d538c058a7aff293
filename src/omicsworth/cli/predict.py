"""omicsworth predict"""

import sys
import warnings
from pathlib import Path

from omicsworth.core.tsv import as_text, write_tsv
from omicsworth.errors import InputError
from omicsworth.model.predicting import load_model


def predict(model: Path, inputs: list[tuple[str, Path]], output: Path | None) -> None:
    saved = load_model(model)
    if not inputs and not output:
        print(saved)
        return
    if output and output.resolve() in [path.resolve() for path in (model, *(path for _, path in inputs))]:
        raise InputError(f"{output} is also an input, and would be overwritten. Choose another --output.")
    files: dict[str, list[Path]] = {}
    for name, path in inputs:
        files.setdefault(name, []).append(path)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        table = saved.predict(files)
    if output:
        write_tsv(output, table, exact=True)
    else:
        table.map(as_text).assign(predicted=table["predicted"]).to_csv(sys.stdout, sep="\t", index=False, na_rep="NA")
    n_scored = table["score"].notna().sum()
    summary = f"Scored {n_scored} of {len(table)} patients; {(table['notes'] != '').sum()} have notes."
    print(*(note.message for note in notes), summary, sep="\n", file=sys.stderr)
