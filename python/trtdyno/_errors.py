"""What trtdyno raises. A message names options as the command line spells them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """The base of the others."""


class InputError(Error, ValueError):
    """A bad option, model or file."""


class BackendError(Error, RuntimeError):
    """The backend or the device is missing, failed or ran out of memory."""


class CheckFailed(Error):
    """A model in a lower precision gives other outputs than its source, so it is not delivered."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result
        """Its `precision.check` has the figures."""
