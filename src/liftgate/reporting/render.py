"""Filling the templates, with a user's overrides where there are any."""

import base64
import mimetypes
import re
import traceback
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup, escape

from liftgate import text
from liftgate.errors import InputError, as_given
from liftgate.reporting import asides, selection
from liftgate.reporting.plots import COLOURS, SIDE, outline
from liftgate.schemas.options import CardSections
from liftgate.schemas.result import OwnMetric, Report
lazy from liftgate.reporting import alarms, bars, charts, drift, estimates, segments, timelines, trends
lazy from liftgate.statistics.baselines import DUMMIES
lazy from liftgate.statistics.metrics import METRICS

_HELPERS = (
    *(selection.shown_rules, selection.shown_slices, selection.shown_classes, selection.worst_confusions),
    *(selection.status_word, selection.headline, selection.junit_names, selection.breaches),
    selection.in_place_of_figures,
    *(asides.asides, asides.about_rivals, asides.about_source, asides.about_use, asides.about_monitor),
)
SIGNATURE = "<!-- Written by liftgate -->"
# What the rules that have no metric are called.
_OTHER_RULES = {
    name: OwnMetric(label=name.capitalize(), meaning=meaning, higher_is_better=name == "labels", formula=None)
    for name, meaning in {
        "drift": "The largest share of rows that has moved since the reference.",
        "labels": "Only labelled rows can show that a model beats guessing.",
    }.items()
}
_HEADLINES = ("accuracy", "precision", "recall", "pr_auc", "roc_auc")
# Whatever could start emphasis, a link, a tag, a cell, a formula or a mention. An underscore inside a word cannot.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|#$~&@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


_CODE = re.compile(r"(?<!\S)--[a-z][a-z-]+|`liftgate [a-z]+`")


def _as_one_line(value: Any) -> Any:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def with_options(sentence: str) -> Markup:
    """A sentence with the options and commands that it names set as code, so that no line breaks inside one."""
    return Markup(
        _CODE.sub(lambda found: f"<code>{found[0].strip('`')}</code>", str(escape(text.printable(sentence))))
    )


def _as_markdown_text(value: Any) -> str:
    if isinstance(value, Markup):
        return value
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text.printable(str(value)))


def _as_data_url(folder: Path | None, name: str) -> str:
    """A file beside the user's templates, such as a logo, in a form that keeps the card one file."""
    content = base64.b64encode(Path(folder or "", name).read_bytes()).decode()
    return f"data:{mimetypes.guess_type(name)[0] or 'application/octet-stream'};base64,{content}"


@cache
def _environment(kind: str, folder: Path | None) -> Environment:
    """Every value that a template prints is escaped for its format, so that none can be forgotten."""
    own = PackageLoader("liftgate.templates", ".")
    environment = Environment(
        loader=ChoiceLoader(
            [FileSystemLoader([folder] if folder else []), PrefixLoader({"liftgate": own}), own]
        ),
        autoescape=kind == "markup",
        finalize=_as_markdown_text if kind == ".md" else _as_one_line,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    formats = (
        text.number,
        text.brief,
        text.score_text,
        text.percent,
        text.rough_percent,
        text.count,
        text.moment,
        with_options,
    )
    environment.filters |= {function.__name__: function for function in formats}
    environment.globals |= {"COLOURS": COLOURS, "sections": CardSections.model_fields}
    environment.globals |= {function.__name__: function for function in _HELPERS}
    environment.globals["data_url"] = partial(_as_data_url, folder)
    return environment


def render(template: str, report: Report, folder: Path | None = None, **context: Any) -> str:
    """A template by name, from the user's folder if that has it."""
    if report.verdict != "error":
        # Loaded only for a verdict: "did not finish" has to be written before any slow import.
        context |= {
            "METRICS": _OTHER_RULES | METRICS | report.own_metrics,
            "DUMMIES": DUMMIES,
            "GATED": report.gated_metrics,
            "HEADLINES": _HEADLINES,
        }
        context |= {"charts": charts.charts, "trend": trends.trend, "outline": outline, "SIDE": SIDE}
        context |= {
            "scale": bars.scale,
            "time_charts": cache(partial(timelines.time_charts, report)),
            "wording": alarms,
            "segment_words": segments,
            "drift_words": drift,
            "ASSUMPTION": estimates.ASSUMPTION,
            "advice_charts": charts.advice_charts,
            "digits_apart": text.digits_apart,
        }
    if folder and not any(folder.glob("*.j2")):
        raise InputError(
            f"{as_given(folder, 'The folder')} has no templates. Put a card.html.j2 in it, or check --templates."
        )
    ending = Path(Path(template).stem).suffix
    environment = _environment(
        "markup" if ending in (".html", ".xml") else ending, folder.resolve() if folder else None
    )
    try:
        return environment.get_template(template).render(context, report=report)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [
            frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder.resolve())
        ]
        if not theirs:
            raise
        cause = (
            "it extends itself; extend liftgate/" + template if isinstance(error, RecursionError) else error
        )
        raise InputError(
            f"{theirs[-1].filename}, line {theirs[-1].lineno}: {cause}. Correct the template."
        ) from None


def render_card(report: Report, folder: Path | None = None) -> str:
    return render("card.html.j2", report, folder) + _signature(folder)


def render_summary(report: Report, folder: Path | None = None) -> str:
    return render("summary.md.j2", report, folder) + _signature(folder)


def _signature(folder: Path | None) -> str:
    """A user's template can make a report look like anything, and only liftgate's own files are ever replaced."""
    return f"\n{SIGNATURE}\n" if folder else ""


def render_files(report: Report, folder: Path | None = None) -> dict[str, str]:
    """Each file of the output folder, by name. An error uses no template of the user's, which may be its cause."""
    folder = None if report.verdict == "error" else folder
    return {
        "card.html": render_card(report, folder),
        "summary.md": render_summary(report, folder),
        "junit.xml": render("junit.xml.j2", report),
        "result.json": report.model_dump_json(indent=1) + "\n",
    }
