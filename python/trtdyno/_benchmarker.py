"""One call for each trial of a search loop."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Sequence
from typing import Any

from . import _native
from ._errors import InputError
from ._locks import ProcessLock
from ._options import Call, ModelLike, as_model
from ._results import Result, result_of


def _unreadable(error: InputError) -> Result:
    """For a file that is no model, and so never became a trial."""
    members = {"id": "model", "name": "model", "status": "failed", "error": str(error)}
    document = json.dumps({"format": 1, "command": "bench", "system": {}, "results": [members]})
    return Result(members, document, f"failed: {error}\n")


class Benchmarker:
    """Keeps TensorRT's builder and its caches alive from one model to the next.

    With `isolate`, `timeout` or a `worker` command, trials run in a second process, and a crash or
    a hang costs one of them. `backend="trtexec"` uses NVIDIA's program. `options` hold for every
    trial. In a forked child it starts afresh, with a worker of its own.
    """

    def __init__(
        self,
        *,
        isolate: bool = False,
        worker: str | Sequence[str] | None = None,
        timeout: Any = None,
        **options: Any,
    ) -> None:
        command = worker if worker is None or isinstance(worker, str) else shlex.join(worker)
        where = {"isolate": isolate, "worker": command, "timeout": timeout}
        self._native: _native.Benchmarker | None = _native.Benchmarker(
            Call("bench", *where).settings(where)
        )
        self._options = options
        self._lock = ProcessLock()

    def bench(
        self, model: ModelLike, log: str | os.PathLike[str] | None = None, **options: Any
    ) -> Result:
        """A trial that goes wrong has the status "failed", and its cause in `error`.

        `log` gets the backend's log, and then the result with every timing.
        """
        try:
            opened = as_model(model)
        except InputError as error:
            return _unreadable(error)
        with self._lock, Call("bench", "log") as call:
            task = call.task(opened, {**self._options, **options, "log": log})
            return result_of(self._opened().bench(*task))

    def _capabilities(self, model: _native.Model) -> _native.Capabilities:
        with self._lock, Call("bench") as call:
            return self._opened().capabilities(call.settings(self._options, model))

    def _opened(self) -> _native.Benchmarker:
        if self._native is None:
            raise InputError("this Benchmarker is closed")
        return self._native

    def close(self) -> None:
        """Stops the worker, and frees the builder."""
        with self._lock:
            self._native = None

    def __enter__(self) -> Benchmarker:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
