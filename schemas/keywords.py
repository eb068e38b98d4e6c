"""The options as typed keywords, for editors. `python tests/generated.py` writes this file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date as Date
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike


class _Shared(TypedDict, total=False):
    by_position: bool
    where: Mapping[str, Any] | Sequence[str] | str
    time_format: str | None
    decimal: Literal[".", ","] | None
    bins: Mapping[str, Sequence[float] | str] | Sequence[str]
    every: Literal["hour", "day", "week", "month", "quarter", "year"] | None
    max_drift: float | str | None
    mistakes: int | None
    positive: str | float | None
    allow_infinite: bool
    drop_missing: bool
    missing: Sequence[str | float]
    na_is_class: bool
    exact_labels: bool | None
    independent: bool
    allow_unlabelled: bool
    allow_extra_labels: bool
    cutoff: float | str | None
    flag_rate: float | str | None
    min_lr: float | str
    min_lift: float | str | None
    confidence: float | str
    evidence: Literal["interval", "estimate"]
    metrics: Sequence[Mapping[str, Any]]
    rules: Sequence[Mapping[str, Any]]
    min_slice_rows: int
    champion_margin: float | str | None
    min_rows: int
    allowed_labels: Sequence[str | float] | None
    min_score: float | str | None
    max_score: float | str | None
    max_age: str | timedelta | None
    date: str | Date | None
    timezone: str
    name: str | None
    pr_below: float | str
    prevalence: float | str | None
    cost_fp: float | str | None
    cost_fn: float | str | None
    card: Mapping[str, Any]
    reference: Any | None
    max_drop: float | str | None


class _OfOutputs(TypedDict, total=False):
    label: str | None
    score: str | None
    prediction: str | None
    lower_is_positive: bool
    predicted_positive: str | float | None
    score_is_confidence: bool | None
    confusion: Mapping[str, int] | str | None
    logits: bool | None
    classes: ArrayLike | Mapping[Any, Any] | str | None
    grades: Sequence[str] | str


class EstimatorKeywords(_Shared, total=False):
    id: ArrayLike | None
    time: ArrayLike | None
    weight: ArrayLike | None
    count: ArrayLike | None
    cluster: ArrayLike | None
    champion_score: ArrayLike | None
    champion_prediction: ArrayLike | None
    slice: ArrayLike | Mapping[str, ArrayLike] | None
    candidate: ArrayLike | Mapping[str, ArrayLike] | None
    explain: ArrayLike | Mapping[str, ArrayLike] | None


class EvaluateKeywords(_OfOutputs, EstimatorKeywords, total=False):
    labels: Any
    champion: Any


class RunKeywords(_OfOutputs, _Shared, total=False):
    query: str | Path | None
    labels: str | Path | None
    labels_query: str | Path | None
    champion: str | Path | None
    param: Mapping[str, Any] | Sequence[str]
    window: str | timedelta
    sheet: str | None
    header: bool | None
    out: str | Path
    id: str | None
    time: str | None
    weight: str | None
    count: str | None
    cluster: str | None
    slice: Sequence[str]
    champion_score: str | None
    champion_prediction: str | None
    candidate: Sequence[str]
    explain: Sequence[str]
    model: str | Path | None
    feature: Sequence[str]
    trust_type: Sequence[str]
    trust_pickle: bool
    email: Sequence[str]
    notify: Sequence[str]
    notify_on: Literal["always", "failure", "change"]
    smtp: Mapping[str, Any]
    cron: str | None
    interval: str | timedelta | None
    time_limit: str | timedelta
    mlflow_experiment: str | None
    mlflow_run: str | None
    mlflow_version: str | None
    mlflow_alias: str | None
    dask: str | None
    templates: str | Path | None
