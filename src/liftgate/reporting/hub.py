"""The model card as a Hugging Face README, with its results in the Hub's model-index."""

import hashlib
import math
from pathlib import Path

lazy import yaml

from liftgate.errors import InputError
from liftgate.reporting.render import render
from liftgate.schemas.result import Report
from liftgate.text import printable
lazy from liftgate.statistics.metrics import METRICS

DEFAULT_TASK = "tabular-classification"


def hub_card(report: Report, task: str, dataset: str | None, templates: Path | None = None) -> str:
    """The sources' own names are left out, since the card is meant to be published."""
    if not report.metrics:
        raise InputError("That run ended in an error, so it has no results to export. Run it again first.")
    if report.champion and report.provenance.champion:
        unnamed = report.champion.model_copy(update={"name": "the current model"})
        report = report.model_copy(update={"champion": unnamed, "candidates": []})
    labels = {name: metric.label for name, metric in (METRICS | report.own_metrics).items()}
    result = {
        "task": {"type": printable(task)},
        "dataset": {
            "type": printable(dataset or "private"),
            "name": printable(dataset or "Private evaluation data"),
        },
        "metrics": [
            {"type": name, "name": printable(labels[name]), "value": one.value}
            for name, one in report.metrics.items()
            if one.value is not None and math.isfinite(one.value)
        ],
    }
    index = [{"name": printable(report.name), "results": [result]}]
    metadata = {"tags": ["liftgate"], "pipeline_tag": printable(task), "model-index": index}
    body = render("huggingface.md.j2", report, templates)
    return _sealed(f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n\n{body}")


def _sealed(text: str) -> str:
    return f"{text}\n<!-- Written by liftgate: {hashlib.sha256(text.encode()).hexdigest()[:12]} -->\n"


def is_unedited(card: str) -> bool:
    return card == _sealed(card.rpartition("\n<!-- Written by liftgate")[0])
