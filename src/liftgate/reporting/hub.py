"""The model card as a Hugging Face README, with its results in the Hub's model-index."""

import math
from pathlib import Path
from typing import Any

from liftgate.reporting.render import render
from liftgate.schemas.result import Report
from liftgate.text import printable

MARK = "<!-- Written by liftgate -->"
DEFAULT_TASK = "tabular-classification"


def hub_card(report: Report, task: str, dataset: str | None, templates: Path | None = None) -> str:
    """The source's own name is left out, since the card is meant to be published."""
    import yaml

    body = render("huggingface.md.j2", report, templates)
    metadata: dict[str, Any] = {"tags": ["liftgate"], "pipeline_tag": printable(task)}
    if report.verdict != "error":
        from liftgate.statistics.metrics import METRICS

        labels = {name: metric.label for name, metric in (METRICS | report.own_metrics).items()}
        values = {
            name: one.value
            for name, one in report.metrics.items()
            if one.value is not None and math.isfinite(one.value)
        }
        result = {
            "task": {"type": printable(task)},
            "dataset": {
                "type": printable(dataset or "private"),
                "name": printable(dataset or "Private evaluation data"),
            },
            "metrics": [
                {"type": name, "name": printable(labels[name]), "value": value}
                for name, value in values.items()
            ],
        }
        metadata["model-index"] = [{"name": printable(report.name), "results": [result]}]
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n\n{MARK}\n\n{body}"
