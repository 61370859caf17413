"""Calls the operations of the Go package python/internal/bridge."""

import functools
import importlib
import json
import operator
import os
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

StrPath = str | os.PathLike[str]

# A call on at most so many rows is over before anyone could want to interrupt it, and handing it
# to another thread would take much of its time.
FEW_ROWS = 64
# The same goes for a list of ids whose JSON has at most so many characters.
FEW_IDS = 4096

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@functools.cache
def _core() -> ModuleType:
    """Starts Go at first use, so that a process which has only imported flymem may still fork."""
    return importlib.import_module("flymem._core")


def call(*args: object, brief: bool = False) -> Any:
    """Runs an operation without the GIL, and returns the tuple of its results.

    Ctrl-C interrupts it unless it is brief.
    """
    return _core().call_brief(*args) if brief else _core().call(*args)


def options(**fields: object) -> str:
    """Returns the JSON of a Go struct. A field that is None keeps Go's default."""
    return json.dumps(fields, default=lambda value: np.asarray(value).tolist(), allow_nan=False)


def count(name: str, value: int | None) -> int | None:
    """Checks a number whose zero Go would take for its default."""
    if value is not None and (value := operator.index(value)) < 1:
        raise ValueError(f"{name} is {value}, and must be at least 1")
    return value


def checked_seed(seed: int) -> int:
    if (seed := operator.index(seed)) < 0:
        raise ValueError(f"seed is {seed}, and cannot be negative")
    return seed


class Saved:
    """A Go object that has a file format, which is also how it is pickled."""

    _kind: ClassVar[str]
    _object: object

    @classmethod
    def _of(cls, operation: str, *args: object) -> Self:
        self = cls.__new__(cls)
        self._make(operation, *args)
        return self

    def _make(self, operation: str, *args: object, brief: bool = False) -> None:
        (self._object,) = call(f"{self._kind}.{operation}", *args, brief=brief)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Reads a file that `save`, Go or the command line wrote."""
        return cls._of("load", os.fsencode(path))

    def save(self, path: StrPath) -> None:
        """Writes a versioned, checksummed file, which it replaces entirely or not at all."""
        call("save", self._object, os.fsencode(path))

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "pickle"))
            return path.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "pickle")).write_bytes(state)
            self._make("load", os.fsencode(path))
