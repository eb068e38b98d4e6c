"""`liftgate history`: past runs as a table."""

from pathlib import Path

import click

from liftgate.cli.terminal import COLOURS, reader_may_leave
from liftgate.delivery.history import model_folder, read_runs, run_folders
from liftgate.result import Result
from liftgate.text import count, number, printable

_COLUMNS = ("Time", "Verdict", "Rows", "LR+", "Lift", "Run")


@reader_may_leave()
def show_history(out: Path, name: str | None, limit: int) -> None:
    models = [model_folder(out, name)] if name else sorted(out.glob("runs/*"))
    listed = [(model, runs) for model in models if (runs := run_folders(model))]
    if not listed:
        click.echo(f"There are no runs in {printable(str(out))}. `liftgate run` keeps each one there.")
    for model, folders in listed:
        shown = folders[: limit or None]
        results = list(read_runs(shown))
        title = next((result.name for result in results if result is not None), model.name)
        extent = (
            count(len(folders), "run") if shown == folders else f"the last {limit} of {len(folders):,} runs"
        )
        click.echo(f"{click.style(printable(title), bold=True)}: {extent}, in {printable(str(model))}")
        rows = [
            _COLUMNS,
            *((*_cells(result), folder.name) for result, folder in zip(results, shown, strict=True)),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = [
                f"{cell:{align}{width}}" for cell, align, width in zip(row, "<<>>><", widths, strict=True)
            ]
            cells[1] = click.style(cells[1], fg=COLOURS.get(row[1].partition(" ")[0]))
            click.echo(f"  {'  '.join(cells).rstrip()}")


def _cells(result: Result | None) -> tuple[str, ...]:
    if result is None:
        return "", "unreadable", "", "", ""
    values = [result.metrics[name].value if result.metrics else None for name in ("lr_plus", "pr_auc_lift")]
    verdict = result.verdict + (
        " (input unchanged)" if result.history and result.history.unchanged_since else ""
    )
    figures = ("" if value is None else number(value) for value in values)
    return (
        f"{result.provenance.time:%Y-%m-%d %H:%M} UTC",
        verdict,
        f"{result.rows:,}" if result.rows else "",
        *figures,
    )
