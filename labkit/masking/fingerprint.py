"""Tell whether a run's secrets have changed, from a mark that helps nobody to guess them."""

import hashlib
import hmac
import os
from contextlib import suppress

from labkit.files import cache_folder
from labkit.masking.secrets import Secrets


def fingerprint(secrets: Secrets) -> str | None:
    """`KEY:DIGEST`, under a key that stays in this user's cache."""
    if not list(secrets):
        return None
    key = _own_key()
    digest = hmac.digest(key, repr(list(secrets)).encode(), "sha256")
    return f"{hashlib.sha256(key).hexdigest()[:8]}:{digest.hex()[:16]}"


def differ(stored: str | None, wanted: str | None) -> bool:
    """Marks under different keys say nothing, so a run resumes after its cache was cleared."""
    if not stored or not wanted:
        return False
    return stored != wanted and stored.partition(":")[0] == wanted.partition(":")[0]


def _own_key() -> bytes:
    path = cache_folder() / "fingerprint.key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "wb") as file:
            file.write(os.urandom(32))
    with suppress(PermissionError):  # another user's, in a cache that is shared
        if key := path.read_bytes():
            return key
    return os.urandom(32)
