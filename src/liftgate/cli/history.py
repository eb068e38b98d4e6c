"""`liftgate history`: past runs as a table."""

from pathlib import Path

import click

from liftgate.cli.terminal import COLOURS, reader_may_leave
from liftgate.history.store import model_folder, read_run, runs_in, unnamed_models
from liftgate.schemas.result import Report
from liftgate.text import count, number, printable

_COLUMNS = ("Time", "Verdict", "Rows", "LR+", "Lift", "Run")


@reader_may_leave()
def show_history(out: Path, name: str | None, limit: int) -> None:
    unnamed = unnamed_models(out)
    named = [[model] for model in sorted(out.glob("runs/*/")) if model not in unnamed]
    models = [[model_folder(out, name)]] if name else [*named, unnamed]
    listed = list(filter(None, map(runs_in, models)))
    if not listed:
        click.echo(f"There are no runs in {printable(str(out))}. `liftgate run` keeps each one there.")
    for runs in listed:
        shown = runs[: limit or None]
        results = list(map(read_run, shown))
        [model, *others] = dict.fromkeys(run.folder.parent for run in runs)
        title = next((result.name for result in results if result is not None), model.name)
        extent = count(len(runs), "run") if shown == runs else f"the last {limit} of {len(runs):,} runs"
        where = printable(str(model.parent if others else model))
        click.echo(f"{click.style(printable(title), bold=True)}: {extent}, in {where}")
        rows = [
            _COLUMNS,
            *((*_cells(result), run.folder.name) for result, run in zip(results, shown, strict=True)),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = [
                f"{cell:{align}{width}}" for cell, align, width in zip(row, "<<>>><", widths, strict=True)
            ]
            cells[1] = click.style(cells[1], fg=COLOURS.get(row[1].partition(" ")[0]))
            click.echo(f"  {'  '.join(cells).rstrip()}")


def _cells(result: Report | None) -> tuple[str, ...]:
    if result is None:
        return "", "unreadable", "", "", ""
    values = [result.metrics[name].value if result.metrics else None for name in ("lr_plus", "pr_auc_lift")]
    verdict = result.verdict + (
        " (input unchanged)" if result.history and result.history.unchanged_since else ""
    )
    verdict += " (alarm)" if result.alarm_findings else ""
    figures = ("" if value is None else number(value) for value in values)
    return (
        f"{result.provenance.judged_at:%Y-%m-%d %H:%M} UTC",
        verdict,
        f"{result.rows:,}" if result.rows else "",
        *figures,
    )
