"""Builds the loops into a shared library for each set of vector instructions, with no system compiler.

Numba types them once, LLVM optimises that for each target, and zig links it.
"""

import os
import platform
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .library import FOLDER, PREFIX, TARGETS, VERSION, Target, file_name, runnable, source_version, sources


def _typed() -> bytes:
    """All the kernels as one module of LLVM's bitcode, not yet fitted to any processor."""
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    os.environ.update(NUMBA_OPT="0", NUMBA_CPU_NAME="generic", NUMBA_DISABLE_INTEL_SVML="1")
    from llvmlite import binding as llvm

    from . import encoder, nearest, network, rules, unpacking
    from .lanes import compiled

    used = {Path(str(each.__file__)) for name, each in sys.modules.items() if name.startswith("modeling_stscnngru.")}
    if unlisted := {path.name for path in used - set(sources())} - {"__init__.py", "errors.py"}:
        raise SystemExit(f"the loops use {', '.join(sorted(unlisted))}, which `sources` in library.py must list")
    module = llvm.parse_assembly("")
    of_encoder = encoder.choose_rows, encoder.project_new, encoder.embed_texts
    for kernel in (rules.read, *of_encoder, network.score_pairs, nearest.search_tiles, unpacking.unpack):
        result = compiled(kernel)
        part = llvm.parse_assembly(result.library.get_llvm_str())
        entry = part.get_function(result.fndesc.llvm_func_name)
        entry.name = PREFIX + kernel.__name__
        entry.linkage = "external"
        module.link_in(part)
    return module.as_bitcode()


def _object_code(bitcode: bytes, target: Target) -> bytes:
    from llvmlite import binding as llvm

    module: Any = llvm.parse_bitcode(bitcode)
    module.link_in(llvm.parse_assembly(f"@rows_at_once = constant i64 {target.rows_at_once}"))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.startswith(PREFIX):
            value.linkage = "internal"
        elif value.name.startswith(PREFIX) and sys.platform == "win32":
            value.storage_class = "dllexport"
    module.triple = module.triple.replace("-msvc", "-gnu")  # as zig links it
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        target.cpu, opt=3, reloc="pic", codemodel="default"
    )
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def _link(code: Path, library: Path) -> None:
    """Against zig's own description of the C library, of which the loops need only a few functions of a number."""
    linux = "linux-gnu.2.17" if platform.libc_ver()[0] == "glibc" else "linux-musl"
    system = {"win32": "windows-gnu", "darwin": "macos.11.0"}.get(sys.platform, linux)
    processor = "aarch64" if TARGETS[0].name == "neon" else "x86_64"
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(code.parent))
    options = ["-shared", "-O2", "-target", f"{processor}-{system}", "-Wl,-z,defs"]
    command = [sys.executable, "-m", "ziglang", "cc", *options, str(code), "-lm", "-o", str(library)]
    subprocess.run(command, check=True, env=os.environ | caches)


def build(targets: list[Target]) -> None:
    """Those that are not there yet. Libraries of other sources are deleted."""
    names = {target: file_name(target) for target in TARGETS}
    for old in FOLDER.glob("loops-*"):
        if old.name not in names.values():
            old.unlink()
    if missing := [target for target in targets if not (FOLDER / names[target]).exists()]:
        if lacking := [name for name in ("numba", "ziglang") if not find_spec(name)]:
            raise SystemExit(f"{lacking[0]} is not installed; in a clone of the project run: pip install -e '.[build]'")
        bitcode = _typed()
        with tempfile.TemporaryDirectory(prefix=".building-", dir=FOLDER) as scratch:
            for target in missing:
                code = Path(scratch, f"{target.name}.o").absolute()
                library = Path(scratch, names[target])
                code.write_bytes(_object_code(bitcode, target))
                _link(code, library)
                if source_version() != VERSION:
                    raise SystemExit("a source file changed during the build; run it again")
                library.replace(FOLDER / library.name)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--native", action="store_true", help="only for this processor, which is quicker")
    args = parser.parse_args()
    if not TARGETS:
        raise SystemExit(f"the loops cannot be built for {platform.machine()}")
    build(runnable()[:1] if args.native else TARGETS)


if __name__ == "__main__":
    main()
