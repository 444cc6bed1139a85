"""Holds calls on stand-in objects to the names and signatures of a release's real bindings."""

import inspect
import json
import operator
import re
from pathlib import Path


class StandIn:
    """Its class is named for the real one. What it lacks only records that it was used."""


def record(name, *values):
    with Path("calls.jsonl").open("a") as file:
        print(
            json.dumps([name, *values], default=lambda value: getattr(value, "name", "")), file=file
        )


def overloads(function):
    """Each as its parameters' types, how many are required, and its result's type."""
    lines = re.findall(r"^(?:\d\. )?\w*\((.*)\) -> (.*)$", function.__doc__, re.M)
    assert lines, function.__doc__
    for parameters, result in lines:
        parts = [part for part in re.split(r", (?=\w+: )", parameters) if part]
        types = [part.partition(": ")[2].partition(" = ")[0] for part in parts]
        yield types, sum(" = " not in part for part in parts), result


def converts(convert, value):
    try:
        convert(value)
    except (TypeError, ValueError):
        return False
    return True


def fits(real, value, annotation):
    if " | " in annotation and "[" not in annotation:
        return any(fits(real, value, choice) for choice in annotation.split(" | "))
    outer, _, inner = annotation.partition("[")
    name = re.split(r"[.:]", outer)[-1]
    if name in ("List", "list", "Sequence") and not isinstance(value, list):
        return False
    if name in ("List", "list", "Sequence"):
        items_fit = (not inner or fits(real, item, inner[:-1]) for item in value)
        return all(items_fit)
    if isinstance(value, Checked):
        return issubclass(value._real_class, getattr(real, name, ()))
    plain = {"int": operator.index, "SupportsInt": operator.index, "SupportsIndex": operator.index}
    plain |= {"buffer": memoryview, "Buffer": memoryview, "Dims": real.Dims}
    if name in plain:
        return converts(plain[name], value)
    kinds = {"tuple": tuple, "str": str, "bool": bool, "float": float, "SupportsFloat": float}
    # For a void pointer, pybind11 takes any object of a class that it knows.
    kinds |= {"capsule": real.ILogger, "CapsuleType": real.ILogger}
    return isinstance(value, kinds.get(name) or getattr(real, name))


def result_type(real, name, function, arguments):
    """Raises TypeError, as pybind11 does, unless an overload takes the arguments."""
    for types, required, result in overloads(function):
        pairs = zip(arguments, types, strict=False)
        if required <= len(arguments) <= len(types) and all(fits(real, *pair) for pair in pairs):
            return result.rpartition(".")[2]
    raise TypeError(f"{name} does not take {arguments}: {function.__doc__[:300]}")


def unwrapped(values):
    return [value._stand_in if isinstance(value, Checked) else value for value in values]


def wrapped(real, value, kind=""):
    if isinstance(value, StandIn):
        return Checked(real, value)
    return real.Dims(value) if kind == "Dims" else None if kind == "None" else value


class Checked:
    def __init__(self, real, stand_in):
        real_class = getattr(real, type(stand_in).__name__)
        vars(self).update(_real=real, _stand_in=stand_in, _real_class=real_class)

    def __getattr__(self, name):
        member = inspect.getattr_static(self._real_class, name)
        if isinstance(member, property):
            record(name)
            kind = result_type(self._real, name, member.fget, [self])
            return wrapped(self._real, getattr(self._stand_in, name, None), kind)

        def call(*arguments):
            kind = result_type(
                self._real, name, getattr(self._real_class, name), [self, *arguments]
            )
            record(name, *unwrapped(arguments))
            method = getattr(self._stand_in, name, lambda *_: True)
            return wrapped(self._real, method(*unwrapped(arguments)), kind)

        return call

    def __setattr__(self, name, value):
        setter = inspect.getattr_static(self._real_class, name).fset
        result_type(self._real, name, setter, [self, value])
        record(name, value)
        setattr(self._stand_in, name, value)


class CheckedFactory:
    """A class that users make objects of, or a function of the module."""

    def __init__(self, real, name, make):
        self._real, self._name, self._make = real, name, make

    def __getattr__(self, name):
        return getattr(getattr(self._real, self._name), name)

    def __call__(self, *arguments):
        target = getattr(self._real, self._name)
        result = wrapped(self._real, self._make(*unwrapped(arguments)))
        if inspect.isclass(target):
            target, arguments = target.__init__, (result, *arguments)
        result_type(self._real, self._name, target, arguments)
        record(self._name)
        return result
