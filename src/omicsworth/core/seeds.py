"""Seeds come from what is being fitted, so results do not depend on cores, job order or what else is in the study."""

import hashlib


def derive_seed(*identity: int | str) -> int:
    digest = hashlib.blake2b(repr([str(part) for part in identity]).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1
