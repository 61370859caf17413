"""Builds flymem._core with Go, from the module that this folder lies in."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError


class BuildWithGo(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if not shutil.which("go"):
            raise PlatformError("building flymem needs Go 1.26, and there is no go on the PATH")
        target = Path(self.get_ext_fullpath(ext.name)).resolve()
        flags = {
            "CGO_CFLAGS": f'-O2 "-I{sysconfig.get_path("include")}"',
            "CGO_LDFLAGS": f'"-L{Path(sys.base_prefix, "libs")}"',  # where Windows keeps python3
        }
        env = {name: f"{os.environ.get(name, '')} {value}" for name, value in flags.items()}
        subprocess.run(
            ["go", "build", "-buildmode=c-shared", "-tags=python", "-buildvcs=false"]
            + ["-trimpath", "-ldflags=-s", "-o", str(target), "./extension"],
            env={**os.environ, **env, "CGO_ENABLED": "1"},
            check=True,
        )
        target.with_suffix(".h").unlink()


setup(
    ext_modules=[Extension("flymem._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithGo},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
