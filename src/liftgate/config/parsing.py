"""Checking options against their declarations, and saying what is wrong without giving away a secret."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from liftgate.addresses import shown
from liftgate.errors import InputError, as_given
from liftgate.schemas.declare import flag
from liftgate.schemas.delivery import OAuth, Smtp
from liftgate.schemas.formulas import MetricSpec
from liftgate.schemas.options import CardSections, Options, Settings, TableOptions
from liftgate.schemas.rules import RuleSpec
from liftgate.text import listing, printable, quoted, suggestion
lazy from liftgate.statistics.metrics.own import metrics_with

# What other tools call an option.
_KNOWN_AS = {"pos_label": "positive", "threshold": "cutoff", "file": "source", "output": "out"}
_KNOWN_AS |= {"average_precision": "pr_auc", "positive_likelihood_ratio": "lr_plus", "lift": "pr_auc_lift"}

_TABLES = {"card": CardSections, "smtp": Smtp, "oauth": OAuth, "rules": RuleSpec, "metrics": MetricSpec}


def parse[Model: BaseModel](
    model: type[Model], values: Mapping[str, Any], origins: Mapping[str, str] | None = None
) -> Model:
    """Check options against their declarations. `origins` says which came from a file."""
    faults: list[ErrorDetails] = []
    try:
        parsed = model.model_validate(values)
    except ValidationError as error:
        faults = error.errors()
    # Outside the handler, since --verbose prints an error's context, and Pydantic's quotes what it was given.
    if faults:
        raise InputError("\n".join(_describe(fault, model, origins or {}) for fault in faults))
    if isinstance(parsed, Options) and (parsed.rules or parsed.metrics):
        metrics = metrics_with(parsed.metrics)
        for rule in parsed.rules:
            _check_rule(rule, metrics)
    return parsed


def _check_rule(rule: RuleSpec, metrics: Mapping[str, Any]) -> None:
    if rule.metric not in metrics:
        meant = _KNOWN_AS.get(rule.metric, rule.metric)
        raise InputError(
            f"A rule names {as_given(rule.metric, 'something')}, which is not a metric.{suggestion(meant, metrics)} "
            f"The metrics are {', '.join(metrics)}."
        )
    least, most = metrics[rule.metric].bounds
    if (
        any(not least <= limit <= most for limit in (rule.min, rule.max) if limit is not None)
        or abs(rule.margin) > most - least
    ):
        raise InputError(
            f"A rule on {rule.metric} is outside its range of {least:g} to {most:g}. Write 80% as 0.8."
        )


def _describe(error: ErrorDetails, model: type[BaseModel], origins: Mapping[str, str]) -> str:
    place = [shown(step) for step in error["loc"]]
    cause = error["msg"].removeprefix("Value error, ")
    if place in ([], ["smtp"]) and error["type"] == "value_error":
        return f"In the SMTP settings, {cause}." if place else f"{cause}."
    origin = origins.get(place[0], "")
    name = ".".join(place)
    if place[0] in ("rules", "metrics") and place[1:]:
        name = " ".join([f"{place[0][:-1]} {int(place[1]) + 1}", *place[2:]])
        if len(place) == 2:
            return f"{origin}In {name}, {cause}."
    if error["type"] == "missing":
        return f"{origin}{name} is missing. Add it."
    if error["type"] == "extra_forbidden":
        table = next((step for step in reversed(place[:-1]) if step in _TABLES), None)
        known: Any = _TABLES[table] if table else model
        keys = [field.alias or key for key, field in known.model_fields.items()]
        if len(place) > 1 and place[-1] in model.model_fields:
            hint = f" Move it above the [{place[0]}] line."
        elif len(place) == 1 and place[0] in Settings.model_fields and model is TableOptions:
            hint = " It belongs to a run: use the command, or liftgate.flows.quality_gate."
        else:
            hint = (
                suggestion(_KNOWN_AS.get(place[-1], place[-1]), keys)
                or f" The options are {listing(keys, 99)}."
            )
        return f"{origin}{quoted(name)} is not an option.{hint}"
    name = name if origin or place[0] in _TABLES else flag(place[0])
    expected = cause.replace("Input should", "it should")
    value = error["input"]
    # A table, a list or the end of a NAME=VALUE could hold anything.
    if place[0] in ("notify", "smtp", "bins", "param") or not isinstance(value, str | int | float):
        return f"{origin}{name} is not valid: {printable(expected)}."
    return f"{origin}{name} is {as_given(value, 'set')}, but {printable(expected)}."
