"""Finding and loading the built loops. A library's name says which sources and which instructions it is made from."""

import ctypes
import hashlib
import logging
import platform
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .records import Record, address
from .workspace import TOGETHER

log = logging.getLogger(__name__)
FOLDER = Path(__file__).parent
_RULES = "characters entries identifying marks quantities reading sameness scanning settings tokens".split()
PREFIX = "sts_"
"""Of the names that a library exports."""


class Target(NamedTuple):
    name: str
    cpu: str
    """As LLVM calls it."""
    needs: str = ""
    """As NumPy calls them. It also checks that the system saves those registers."""
    rows_at_once: int = TOGETHER // 2
    """That a layer works on. More would not fit in the registers."""


_X86 = [
    Target("avx512", "x86-64-v4", "AVX2 FMA3 F16C AVX512F AVX512CD AVX512BW AVX512DQ AVX512VL", TOGETHER),
    Target("avx2", "x86-64-v3", "AVX2 FMA3 F16C"),
    Target("sse2", "x86-64"),
]
_ARM = [Target("neon", "generic")]
TARGETS = {"x86_64": _X86, "amd64": _X86, "aarch64": _ARM, "arm64": _ARM}.get(platform.machine().lower(), [])
"""For this kind of processor, the fastest first."""


def runnable() -> list[Target]:
    features = getattr(sys.modules.get("numpy._core._multiarray_umath"), "__cpu_features__", {})
    return [target for target in TARGETS if all(map(features.get, target.needs.split()))]


def sources() -> list[Path]:
    """All that the loops are made from. The build refuses to use any other."""
    loops = sorted(path for path in FOLDER.glob("*.py") if path.stem not in ("engine", "reading"))
    return [*loops, *(FOLDER.parents[1] / "model" / f"{name}.py" for name in _RULES)]


def source_version() -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sources() if path.is_file())).hexdigest()[:16]


VERSION = source_version()
"""Of the code that this process runs, even if the package is upgraded meanwhile."""


def file_name(target: Target) -> str:
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return f"loops-{target.name}-{VERSION}.{suffix}"


class Library:
    def __init__(self, target: Target) -> None:
        self.target = target
        path = str(FOLDER / file_name(target))
        self._releasing = ctypes.CDLL(path)
        self._holding = ctypes.PyDLL(path)

    def run(self, kernel: str, *arguments: Record | np.ndarray | int, brief: bool = False) -> int:
        """Without the GIL, unless it is so `brief` that winning that back would take longer.

        As numba has it, a function first takes a place for its result and one for an error.
        """
        function = getattr(self._holding if brief else self._releasing, PREFIX + kernel)
        result = ctypes.c_int64()
        error = ctypes.c_void_p()
        if function(ctypes.byref(result), ctypes.byref(error), *map(_passed, arguments)):
            raise RuntimeError(f"the compiled loop {kernel} failed")
        return result.value


def _passed(argument: Record | np.ndarray | int) -> Any:
    if isinstance(argument, Record):
        return argument
    return ctypes.c_void_p(address(argument)) if isinstance(argument, np.ndarray) else ctypes.c_int64(argument)


@cache
def fastest() -> Library | None:
    """None, with one warning, if no library is built from these sources for this processor."""
    cause = "are not built for this source code and processor"
    for target in runnable():
        try:
            return Library(target)
        except OSError as error:
            if (FOLDER / file_name(target)).exists():
                cause = f"cannot be loaded ({error})"
    command = f"python -m {__package__}.build"
    log.warning(
        "the fast loops %s, so scoring is far slower; with the `build` extra installed, run: %s", cause, command
    )
    return None
