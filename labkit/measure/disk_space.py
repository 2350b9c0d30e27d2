"""Tell a trial that failed for want of room to write from one that failed by itself.

The first kind is no result. It stops the run unrecorded, so that resuming takes it again.
"""

import errno
import os
import shutil
from pathlib import Path

_NEARLY_FULL_BYTES = 2**20
_TOO_LARGE = (os.strerror(errno.EFBIG), "File size limit exceeded")


def require_disk_space(folder: Path, complaint: str = "") -> None:
    """`folder` is where the trial wrote, and `complaint` what it said if it failed."""
    import resource  # not on Windows, where labkit still reads and draws

    limit_bytes, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if limit_bytes != resource.RLIM_INFINITY:
        sizes = (path.lstat().st_size for path in folder.iterdir() if path.is_file())
        if any(text in complaint for text in _TOO_LARGE) or max(sizes, default=0) >= limit_bytes:
            raise _refusal(errno.EFBIG, folder)
    for code in (errno.ENOSPC, errno.EDQUOT):
        if os.strerror(code) in complaint:
            raise _refusal(code, None)  # perhaps on another disk than `folder`
    if shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES:
        raise _refusal(errno.ENOSPC, folder)


def _refusal(code: int, folder: Path | None) -> OSError:
    return OSError(code, os.strerror(code), folder and str(folder))
