"""Make conda-forge's GHC work without activation, a system compiler or a matching libc layout."""

import ast
import json
import os
import re
import subprocess
from pathlib import Path

from labkit.errors import MeasurementError
from labkit.files import write_atomically
from labkit.toolchains.pins import Pin

_TRIPLE = "x86_64-conda-linux-gnu"
_GLIBC_LIBRARIES = ("c", "m", "rt", "util", "dl", "pthread")
_FLAGS_FOR_CLANG = re.compile(rb"(?:--[cl]flag=)?(?:--target=[\w-]+|-Qunused-arguments)")
_HOST_LOADER = "/lib64/ld-linux-x86-64.so.2"


def ghc_root(pin: Pin) -> Path:
    """The folder that holds `bin/ghc`."""
    is_bootstrap = any(package.name == "ghc-bootstrap" for package in pin.packages)
    return pin.prefix / "ghc-bootstrap" if is_bootstrap else pin.prefix


def repair_ghc(pin: Pin) -> None:
    root = ghc_root(pin)
    c_prefix = pin.needs[0].prefix if pin.needs else pin.prefix
    (settings,) = [*root.glob("lib/ghc-*/settings"), *root.glob("lib/ghc-*/lib/settings")]
    _point_settings_at_c_tools(settings, c_prefix, pin.prefix / "lib")
    _hide_glibc_from_interpreter(settings.parent / "package.conf.d")

    # A bundled glibc 2.17 loader cannot load the host's libc.
    for loader in root.glob("lib/private/ld-*.so"):
        _relink(loader, Path(_HOST_LOADER))
    # The run path of 9.2.8 lacks the prefix's lib, but has this folder.
    if (private := settings.parent / "private").is_dir():
        _relink(private / "libgmp.so.10", pin.prefix / "lib/libgmp.so.10")

    recache = subprocess.run([root / "bin/ghc-pkg", "recache"], capture_output=True, text=True)
    if recache.returncode != 0:
        raise MeasurementError(f"{pin.name} does not run here: {recache.stderr.strip()}")


def repair_hsc2hs(pin: Pin) -> None:
    """Its script has flags for clang, which gcc refuses. This also mends an earlier install."""
    script = (ghc_root(pin) / "bin/hsc2hs").resolve()
    text = script.read_bytes()
    if (mended := _FLAGS_FOR_CLANG.sub(b"", text)) != text:
        draft = script.with_name(f".hsc2hs-{os.getpid()}")
        draft.write_bytes(mended)
        draft.chmod(0o755)
        draft.replace(script)


def _relink(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def _point_settings_at_c_tools(settings: Path, c_prefix: Path, lib: Path) -> None:
    gcc, ld, ar, ranlib = (
        f"{c_prefix}/bin/{_TRIPLE}-{tool}" for tool in ("gcc", "ld", "ar", "ranlib")
    )
    values = {
        "C compiler command": gcc,
        "C compiler flags": "-std=gnu11",
        "C compiler link flags": f"-Wl,--no-as-needed -B{lib} -L{lib} -Wl,-rpath,{lib}",
        "C++ compiler command": gcc,
        "C++ compiler flags": "",
        "CPP command": gcc,
        "C-- CPP command": gcc,
        "JavaScript CPP command": gcc,
        "Haskell CPP command": gcc,
        "Haskell CPP flags": "-E -undef -traditional",
        "ld command": ld,
        "ld flags": "",
        "Merge objects command": ld,
        "ar command": ar,
        "ranlib command": ranlib,
    }
    rows = (
        f"({json.dumps(key)}, {json.dumps(values.get(key, value), ensure_ascii=False)})"
        for key, value in ast.literal_eval(settings.read_text("utf-8"))
    )
    write_atomically(settings, "[" + "\n,".join(rows) + "\n]\n")


def _hide_glibc_from_interpreter(package_db: Path) -> None:
    """Let splices run.

    Before a splice, GHC opens each package's extra-libraries as the C compiler finds them, which
    for glibc is a linker script naming paths that the host may lack. GHC has glibc loaded already,
    so list it under rts alone: that is linked into every program but never opened.
    """
    for conf in package_db.glob("*.conf"):
        glibc = _GLIBC_LIBRARIES if conf.name.startswith("rts") else ()

        def relist(field: re.Match[str], glibc: tuple[str, ...] = glibc) -> str:
            others = [name for name in field[1].split() if name not in _GLIBC_LIBRARIES]
            return " ".join(["extra-libraries:", *others, *glibc])

        text = re.sub(r"^extra-libraries:(.*)$", relist, conf.read_text("utf-8"), flags=re.M)
        write_atomically(conf, text)
