"""Download a file into the cache, whole and verified or not at all."""

import sys
import time

import pooch
import requests

from omicsworth.core.atomic import written_whole
from omicsworth.errors import InputError
from omicsworth.readers.locations import Download, file_hash, verify
from omicsworth.readers.rows import refuse_placeholder

WAITS = (1, 4, 15)
"""Seconds before each further attempt."""


def download(wanted: Download) -> str:
    """Returns the file's SHA-256."""
    by_hand = f"You can also fetch it yourself and place it at {wanted.path}."
    with written_whole(wanted.path) as temporary:
        for wait in (*WAITS, None):
            try:
                pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20, timeout=60)(wanted.url, str(temporary), None)
                break
            except requests.RequestException as cause:
                status = cause.response.status_code if cause.response is not None else None
                cut_off = isinstance(cause, requests.exceptions.ChunkedEncodingError)
                reason = (
                    f"the server answered {status}"
                    if status
                    else "the transfer was cut off"
                    if cut_off
                    else "the server cannot be reached"
                )
                if wait is None or (status and status < 500 and status not in (408, 429)):
                    raise InputError(f"{wanted.url}: {reason}. {by_hand}") from None
                print(f"{wanted.url}: {reason}; trying again in {wait} s.", file=sys.stderr)
                time.sleep(wait)
        with temporary.open("rb") as file:
            refuse_placeholder(file.read(512), wanted.url)
        found = file_hash(temporary)
        verify(found, wanted.sha256, wanted.url)
    return found
