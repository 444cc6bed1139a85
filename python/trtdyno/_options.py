"""Keyword arguments, spelled for the command line's table of options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _arrays, _native, _spool
from ._errors import InputError
from ._native import Model
from ._tensorrt import hooks
from ._user_code import native_decoder

if TYPE_CHECKING:
    from ._native import Settings, Task

ModelLike = Model | str | os.PathLike[str] | bytes
"""A Model, a path or a file's bytes. An `onnx.ModelProto` works too."""

CALIBRATION_SAMPLES = 256
TIMED_SAMPLES = 64
CALLBACKS = ("on_network", "on_config")


def as_model(model: ModelLike) -> Model:
    if hasattr(model, "SerializeToString"):
        return Model(model.SerializeToString())
    return model if isinstance(model, Model) else Model(model)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _spell(value: Any, separator: str = "x") -> str:
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if not isinstance(value, Iterable):
        return str(value)
    items = list(value)
    if any(isinstance(item, Iterable) for item in items):
        separator = "+" if isinstance(items[0], str) else ".."
    return separator.join(map(_spell, items)) or "scalar"


def _spell_option(name: str, value: Any) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        if name in ("dim", "input"):
            return [f"{key}={_spell(item)}" for key, item in value.items()]
        return [",".join(f"'{key}':{_spell(item)}" for key, item in value.items())] if value else []
    if isinstance(value, list | tuple) and name != "image_size":
        spelled = [_spell_option(name, item) for item in value]
        return [text for texts in spelled if isinstance(texts, list) for text in texts]
    return [_spell(value)]


def _spell_swept(name: str, value: Any) -> bool | list[str]:
    """In `shape` and `dim`, a list for one name is that name's values in turn."""
    if name not in ("shape", "dim") or not isinstance(value, Mapping):
        return _spell_option(name, list(value) if isinstance(value, range) else value)
    entries = []
    for key, item in value.items():
        several = isinstance(item, list | tuple | range)
        if name == "shape":
            several = several and any(isinstance(part, Iterable) for part in item)
        start = f"{key}=" if name == "dim" else f"'{key}':"
        entries.append(start + ",".join(map(_spell, item if several else [item])))
    return entries


def spell_options(
    options: Mapping[str, Any], *, sweeps: bool = False
) -> dict[str, bool | list[str]]:
    spell = _spell_swept if sweeps else _spell_option
    return {name.replace("_", "-"): spell(name, value) for name, value in options.items()}


class Call(ExitStack):
    """Reads one call's options, and holds what they need until it ends."""

    def __init__(self, command: str, *also: str) -> None:
        """`also` are the options that are not a model's own, and that this call takes."""
        super().__init__()
        self._command = command
        self._also = list(also)
        self._spooled: dict[int, Path] = {}
        self.places: dict[int, list[int]] = {}
        """By the id of spooled data: where in it each sample that was written lay."""

    def scratch_folder(self) -> Path:
        """It lasts as long as the call."""
        folders = [_native.ScratchFolder()]
        self.callback(folders.clear)
        return Path(os.fsdecode(folders[0].path()))

    def file_of(self, data: Any, most: int, model: Model | None, *, labelled: bool = False) -> Any:
        """A path as it is, or else a temporary folder with samples from all over these batches."""
        if data is None or is_path(data):
            return data
        if id(data) not in self._spooled:
            folder = self._spooled[id(data)] = self.scratch_folder()
            shapes = _native.input_shapes(model) if model and not model.is_engine else {}
            batches, places = _spool.thinned(data, most) or (data, None)
            kept = _spool.spool(batches, folder, most, shapes, labelled=labelled)
            self.places[id(data)] = places or kept
        return self._spooled[id(data)]

    def settings(self, options: Mapping[str, Any], model: Model | None = None) -> Settings:
        given = {name: value for name, value in options.items() if value is not None}
        inputs = given.pop("inputs", {})
        decode = given.pop("decode") if callable(given.get("decode")) else None
        if not isinstance(inputs, Mapping):
            inputs = {only_name(list(_native.input_shapes(model)) if model else []): inputs}
        if "calib" in given:
            most = int(given.get("calib_samples", CALIBRATION_SAMPLES))
            given["calib"] = self.file_of(given["calib"], most, model)
        if "data" in given:
            given["data"] = self.file_of(
                given["data"], int(given.get("samples", TIMED_SAMPLES)), model
            )
        spelled = spell_options(given)
        read = _native.read_settings(self._command, spelled, self._also, _arrays.pack_all(inputs))
        if decode:
            _native.set_decoder(read, native_decoder(decode))
        return read

    def task(self, model: ModelLike, options: Mapping[str, Any]) -> Task:
        opened = as_model(model)
        return opened, self.settings(options, opened)

    def task_with_callbacks(self, model: ModelLike, options: Mapping[str, Any]) -> Task:
        rest = dict(options)
        callbacks = {name: call for name in CALLBACKS if (call := rest.pop(name, None))}
        opened = as_model(model)
        if callbacks:
            if opened.is_engine or rest.setdefault("driver", "python") != "python":
                raise InputError(
                    "on_network and on_config need an ONNX model and the Python driver"
                )
            rest["cache"] = False
            self.enter_context(_calling(callbacks))
        return self.task(opened, rest)


@contextmanager
def _calling(callbacks: dict[str, Any]) -> Iterator[None]:
    """A callback's own exception comes out, in place of the failure that it caused."""
    active = hooks.Hooks(callbacks)
    token = hooks.current.set(active)
    try:
        yield
    finally:
        hooks.current.reset(token)
        if active.failure is not None:
            raise active.failure from None


def only_name(names: list[str]) -> str:
    if len(names) != 1:
        raise InputError("give the inputs as a dict, by their names")
    return names[0]
