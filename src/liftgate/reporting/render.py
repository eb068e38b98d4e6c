"""The card, the Markdown summary and the JUnit file."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from liftgate import text
from liftgate.schemas.options import CardSections
from liftgate.schemas.result import Report

# Whatever could start emphasis, a link, a tag, a cell, a formula or a mention. An underscore inside a word cannot.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|#$~&@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def _as_markup_text(value: Any) -> Any:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def with_options(sentence: str) -> Markup:
    """A sentence with the options that it names set as code, so that no line breaks inside one."""
    return Markup(
        re.sub(r"(?<!\S)--[a-z][a-z-]+", r"<code>\g<0></code>", str(escape(text.printable(sentence))))
    )


def _as_markdown_text(value: Any) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text.printable(str(value)))


@cache
def _environment(is_markdown: bool) -> Environment:
    """Every value that a template prints is escaped for its format, so that none can be forgotten."""
    environment = Environment(
        loader=PackageLoader("liftgate.templates", "."),
        autoescape=not is_markdown,
        finalize=_as_markdown_text if is_markdown else _as_markup_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    formats = (text.number, text.brief, text.percent, text.rough_percent, text.count, with_options)
    environment.filters |= {function.__name__: function for function in formats}
    return environment


def _render(template: str, report: Report) -> str:
    context: dict[str, Any] = {"report": report, "sections": CardSections.model_fields}
    if report.verdict != "error":
        # Loaded only for a verdict: "did not finish" has to be written before any slow import.
        from liftgate.reporting import bars, charts
        from liftgate.statistics.baselines import DUMMIES
        from liftgate.statistics.metrics import METRICS

        context |= {"METRICS": METRICS, "DUMMIES": DUMMIES, "digits_apart": text.digits_apart}
        context |= {"charts": charts.charts, "plot_svg": charts.plot_svg, "ratio_bar": bars.ratio_bar}
    return _environment(template.endswith(".md.j2")).get_template(template).render(context)


def render_card(report: Report) -> str:
    return _render("card.html.j2", report)


def render_summary(report: Report) -> str:
    return _render("summary.md.j2", report)


def render_files(report: Report) -> dict[str, str]:
    """Each file of the output folder, by name."""
    return {
        "card.html": render_card(report),
        "summary.md": render_summary(report),
        "junit.xml": _render("junit.xml.j2", report),
        "result.json": report.model_dump_json(indent=1) + "\n",
    }
