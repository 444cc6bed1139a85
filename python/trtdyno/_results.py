"""Results, as views of the document that `--json` writes."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from ._native import Outcome


def _wrap(key: str, value: Any) -> Any:
    kind = _PARTS.get(key, Record)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [kind(item) for item in value]
    return kind(value) if isinstance(value, dict) else value


class Record(Mapping[str, Any]):
    """A JSON object whose keys are attributes too, as in `result.latency_ms.median`.

    A key that a subclass annotates may be absent from the JSON, and is None then.
    """

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = members

    def __getitem__(self, key: str) -> Any:
        return _wrap(key, self._members[key])

    def __getattr__(self, key: str) -> Any:
        if not key.startswith("_") and key in self._members:
            return self[key]
        if key in type(self).__annotations__:
            return None
        raise AttributeError(key)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._members, *getattr(type(self), "__annotations__", ())]

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._members)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self)})"


class Precision(Record):
    chosen: str | None
    layers: Record | None
    conversion: Record | None
    not_as_asked: list[Record] | None
    check: Check | None


class Task(Record):
    @property
    def values(self) -> Any:
        """The JSON's key, in place of a mapping's method."""
        return self["values"]


class Phases(Record):
    enqueue: Record | None
    copy_in: Record | None
    compute: Record | None
    copy_out: Record | None


class Accuracy(Record):
    per_class: list[Record] | None
    predictions: list[Record] | None


class Check(Record):
    outputs: list[Record] | None
    first_wrong: Record | None

    def __bool__(self) -> bool:
        return bool(self["passed"])


class _Document(Record):
    def __init__(self, members: dict[str, Any], document: str, text: str, page: str = "") -> None:
        super().__init__(members)
        self._document = document
        self._text = text
        self._page = page

    def __str__(self) -> str:
        return self._text

    def to_json(self) -> str:
        """The whole document that it came in."""
        return self._document

    def to_html(self) -> str:
        """That document as a page with charts."""
        return self._page or _native.to_html(self._document)

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style and the notebook's leave each other alone."""
        style = "width: 100%; height: 36rem; border: 0; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


class Result(_Document):
    """One model's result. A part that was not measured is None. docs/json.md has every key."""

    id: str
    status: str
    error: str | None
    backend: Record | None
    precision: Precision
    notes: list[str]
    warnings: list[str]
    diagnostics: list[Record]
    warmup_count: int | None
    mode: Record | None
    latency_ms: Record | None
    phases_ms: Phases | None
    throughput: Record | None
    repeat_medians_ms: list[float] | None
    latency_limit: Record | None
    layers: list[Record] | None
    energy: Record | None
    conditions: Record | None
    preprocessing: Record | None
    accuracy: Accuracy | None
    task: Task | None
    check: Check | None
    engine: Record | None
    converted: Record | None
    outputs: list[Record] | None
    iterations: int | None
    input_sets: int | None
    rewrites: list[Record] | None
    tag: str | None
    time: str | None
    latency_limits: list[Record] | None
    capacity: Record | None
    cost: Record | None
    generation: Record | None
    explanation: Record | None
    findings: list[Record] | None
    serving: Record | None

    def __bool__(self) -> bool:
        """False for a failure, and for a check that was not passed."""
        return self.status != "failed" and (self.check is None or bool(self.check))


class Report(_Document):
    """The results of several models, and how they compare."""

    results: list[Result]
    comparisons: list[Record] | None
    accuracy_comparisons: list[Record] | None
    task_comparisons: list[Record] | None
    accuracy_gate: Record | None
    tuning: Record | None
    warnings: list[str]
    diagnostics: list[Record]
    arguments: list[str] | None
    round: Record | None
    best: str | None
    gate: Record | None
    power: Record | None
    reduced: Record | None
    inspection: Record | None
    cache: Record | None
    components: Record | None
    native_drivers: list[str] | None
    time_differences: list[Record] | None
    _passed = True

    def __bool__(self) -> bool:
        """False where the command would not exit with 0."""
        return self._passed and (self.accuracy_gate is None or bool(self.accuracy_gate.passed))


_PARTS: dict[str, type[Record]] = {
    "precision": Precision,
    "phases_ms": Phases,
    "accuracy": Accuracy,
    "check": Check,
    "task": Task,
}


def report_of(outcome: Outcome, page: str = "", *, passed: bool = True) -> Report:
    document, text, texts = outcome
    members = json.loads(document)
    pairs = zip(members["results"], texts, strict=True)
    members["results"] = [Result(result, document, own) for result, own in pairs]
    report = Report(members, document, text, page)
    report._passed = passed
    return report


def result_of(outcome: Outcome) -> Result:
    return report_of(outcome).results[0]
