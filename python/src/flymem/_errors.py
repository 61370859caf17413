"""The exceptions that Go's errors become."""

import builtins
import os


class InUseError(OSError):
    """Another writer has the store open."""

    __module__ = "flymem"


class DamagedError(OSError):
    """A file is missing or does not hold what was written. The message names it."""

    __module__ = "flymem"


def exception(name: str, message: str, errno: int) -> Exception:
    """Returns what the extension raises for an error."""
    own = {"InUseError": InUseError, "DamagedError": DamagedError}
    kind: type[Exception] = own.get(name) or getattr(builtins, name)
    if errno and issubclass(kind, OSError):
        return kind(errno, message, None, errno if os.name == "nt" else None)
    return kind(message)
