"""Download a file into the cache, whole and verified or not at all."""

import sys
from pathlib import Path

import requests
import tenacity
from tqdm import tqdm

from omicsworth.core.atomic import written_whole
from omicsworth.errors import InputError
from omicsworth.readers.locations import Download, file_hash, verify
from omicsworth.readers.rows import refuse_placeholder

WAITS = (1, 4, 15)
"""Seconds before each further attempt."""


def _status(cause: BaseException | None) -> int | None:
    return cause.response.status_code if isinstance(cause, requests.HTTPError) and cause.response is not None else None


def _may_pass(cause: BaseException) -> bool:
    if status := _status(cause):
        return status >= 500 or status in (408, 429)
    return isinstance(cause, requests.RequestException)


def _reason(cause: BaseException | None) -> str:
    if status := _status(cause):
        return f"the server answered {status}"
    if isinstance(cause, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    return "the server cannot be reached"


def _fetch(url: str, path: Path) -> None:
    with requests.get(url, stream=True, timeout=60) as response, path.open("wb") as file:
        response.raise_for_status()
        size = response.headers.get("Content-Length", "")
        with tqdm.wrapattr(file, "write", total=int(size) if size.isdecimal() else None) as counted:
            for chunk in response.iter_content(1 << 20):
                counted.write(chunk)


def download(wanted: Download) -> str:
    """Returns the file's SHA-256."""

    def announce(state: tenacity.RetryCallState) -> None:
        reason = _reason(state.outcome.exception() if state.outcome else None)
        print(f"{wanted.url}: {reason}; trying again in {state.upcoming_sleep:g} s.", file=sys.stderr)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(len(WAITS) + 1),
        wait=tenacity.wait_chain(*map(tenacity.wait_fixed, WAITS)),
        before_sleep=announce,
        reraise=True,
    )
    with written_whole(wanted.path) as temporary:
        try:
            retrying(_fetch, wanted.url, temporary)
        except requests.RequestException as cause:
            raise InputError(
                f"{wanted.url}: {_reason(cause)}. You can also fetch it yourself and place it at {wanted.path}."
            ) from None
        with temporary.open("rb") as file:
            refuse_placeholder(file.read(512), wanted.url)
        found = file_hash(temporary)
        verify(found, wanted.sha256, wanted.url)
    return found
