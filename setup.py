"""Adds the compiled loops to the package. All else is in pyproject.toml."""

import subprocess
import sys
from pathlib import Path

from setuptools import Command, Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build import build

MODULE = "modeling_stscnngru.engines.compiled.build"


class BuildLoops(Command):
    """In a process of its own, so that no failure, not even a crash, stops the installation."""

    editable_mode = False

    def initialize_options(self) -> None:
        self.build_lib = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_lib", "build_lib"))

    def run(self) -> None:
        # From the copy that goes into the wheel, since the libraries' names must fit those very sources.
        root = Path("." if self.editable_mode else self.build_lib).absolute()
        code = f"import sys; sys.path.insert(0, sys.argv.pop()); from {MODULE} import main; main()"
        if subprocess.run([sys.executable, "-B", "-c", code, root]).returncode:
            self.warn("the fast loops were not built, so the package will score through NumPy, which is far slower")


class Build(build):
    sub_commands = [*build.sub_commands, ("build_loops", None)]  # noqa: RUF012


class Binary(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class Wheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        """The loops suit one kind of processor and system, and any Python."""
        return "py3", "none", super().get_tag()[2]


setup(distclass=Binary, cmdclass={"build": Build, "build_loops": BuildLoops, "bdist_wheel": Wheel})
