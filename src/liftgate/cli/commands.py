"""The commands."""

import json
import logging
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from liftgate import runs
from liftgate.cli import completion, terminal
from liftgate.cli.history import show_history
from liftgate.cli.parameters import TopicalCommand, settings_options
from liftgate.config.loading import DEFAULT_CONFIG, load_settings
from liftgate.config.recipients import reporting_settings
from liftgate.delivery.folder import MESSAGE_FILE, is_own
from liftgate.errors import InputError
from liftgate.files import write_atomically
from liftgate.history.stored import read_result
from liftgate.reporting.hub import DEFAULT_TASK, hub_card, is_unedited
from liftgate.reporting.render import render_card
from liftgate.result import DeliveryError, GateError
from liftgate.schemas.declare import flag
from liftgate.schemas.integrations import SavedModel, Tracking
from liftgate.schemas.json_schema import config_schema, result_schema
from liftgate.schemas.options import Locations, Settings, TableOptions
from liftgate.text import printable
lazy from liftgate.cli.demo import write_cases
lazy from liftgate.cli.init import write_config
lazy from liftgate.cli.monitor import run_accept, run_backfill
lazy from liftgate.delivery.notify import sender_of
lazy from liftgate.flows import prefect_api, quality_gate
lazy from liftgate.flows.serve import serve as serve_models
lazy from liftgate.reporting.message import compose

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}
BROKE = 4
_OF_MODEL = Settings.by_topic()[SavedModel.topic]
# A backfill sets the date itself, and promotes no model.
_OF_BACKFILL = [
    name for name in Settings.model_fields if name != "date" and name not in Tracking.model_fields
]
# For the shell to complete. They check nothing: liftgate's own messages say what is wrong with a path.
_PATH, _AS_PATH = click.Path(readable=False), click.Path(readable=False, path_type=Path)
_CONFIG = click.Option(
    ["--config"], metavar="FILE", type=_PATH, help=f"The configuration. [default: {DEFAULT_CONFIG}]"
)
_VERBOSE = click.Option(
    ["--verbose"], is_flag=True, expose_value=False, help="Show Prefect's log and tracebacks."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="liftgate", message="%(package)s %(version)s")
def liftgate() -> None:
    """Is this model really better than guessing, by enough to ship?

    \b
    Exit codes: 0 pass, 1 fail, 2 bad input or configuration,
                3 inconclusive, 4 anything else broke.
    """


def _gate_command(function: Callable[..., int]) -> click.Command:
    params = [
        click.Argument(["source"], metavar="[FILE]", required=False, type=_PATH),
        _CONFIG,
        *settings_options(),
        _VERBOSE,
    ]
    return liftgate.command(cls=TopicalCommand, params=params)(function)


@_gate_command
def run(config: str | None, **given: Any) -> int:
    """Judge predictions as a Prefect flow, which fails unless they pass.

    FILE may also be a folder, a pattern, a URL, or - for standard input. `liftgate --help` gives the exit codes.
    """
    try:
        settings = runs.begin(config, given)
    except InputError:
        settings = reporting_settings(config, given)
        # With people to tell or a version to tag, the flow runs all the same, and does so.
        if not (settings.email or settings.notify or settings.is_tracked):
            raise
    return _run_flow(config, _set(given), settings.out)


def _set(given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if value is not None}


def _run_flow(config: str | None, given: dict[str, Any], out: Path) -> int:
    logging.getLogger("liftgate.progress").info("Loading Prefect")
    try:
        result = quality_gate.for_command(config, given)
    except GateError as stopped:
        result = stopped.result
    except DeliveryError as undelivered:
        terminal.show_result(undelivered.result, out)
        return BROKE
    terminal.show_result(result, out)
    return EXIT_CODES[result.verdict]


@liftgate.command(cls=TopicalCommand, params=[*settings_options(), _VERBOSE])
@click.argument("source", metavar="[FILE]", required=False, type=_PATH)
@click.option(
    "--config",
    "configs",
    metavar="FILE",
    type=_PATH,
    multiple=True,
    help="A model's configuration; repeat it for each.",
)
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port of Prefect's UI. [default: any free one]"
)
def serve(configs: tuple[str, ...], port: int | None, **given: Any) -> int:
    """Run the flow on each model's schedule, until stopped."""
    logging.getLogger("liftgate.progress").info("Loading Prefect")

    def say(text: str) -> None:
        terminal.clear_progress()
        click.echo(text)

    # Until the runner takes it over, a request to stop must unwind as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve_models(configs or [None], _set(given), port, say)
    return 0


@liftgate.command(params=[*settings_options(["out", "name"]), _CONFIG, _VERBOSE])
@click.option(
    "--limit", default=20, show_default=True, type=click.IntRange(0), help="Runs to list, or 0 for all."
)
def history(config: str | None, out: str | None, name: str | None, limit: int) -> int:
    """List past runs, newest first."""
    show_history(load_settings(config, {"out": out}).out, name, limit)
    return 0


@liftgate.command(cls=TopicalCommand, params=[_CONFIG, *settings_options(_OF_BACKFILL), _VERBOSE])
@click.argument("source", metavar="[FILE]", required=False, type=_PATH)
@click.option("--from", "first", metavar="DATE", required=True, help="The first run's date.")
@click.option("--to", "last", metavar="DATE", help="The last run's date. [default: today]")
@click.option("--step", metavar="SPAN", help="The time between runs. [default: 1d, or a shorter --window]")
def backfill(config: str | None, first: str, last: str | None, step: str | None, **given: Any) -> int:
    """Judge a range of past dates, and send at most one mail.

    Each date is judged and kept as by `run --date`. The exit code is the last one's, or 2 if any has no verdict.
    """
    result, folder, unjudged, undelivered = run_backfill(
        config, given, {"from": first, "to": last, "step": step}
    )
    click.echo()
    terminal.show_result(result, folder)
    code = EXIT_CODES["error" if unjudged else result.verdict]
    return code or (BROKE if undelivered else 0)


@liftgate.command(params=[*settings_options(["out", "name"]), _CONFIG, _VERBOSE])
@click.option("--since", metavar="DATE", help="When the change began. [default: after the latest period]")
def accept(config: str | None, since: str | None, **given: Any) -> int:
    """Start a new reference, after a change that was meant."""
    run_accept(config, given, since)
    return 0


@_gate_command
def check(config: str | None, **given: Any) -> int:
    """The same verdict and files without Prefect, for a quick look or CI.

    FILE is as for `run`. It keeps no history and sends nothing, so it ignores the options for mail, a
    schedule and MLflow.
    """
    # A cancelled CI job must unwind as Ctrl-C does, so that no temporary copy of the rows is left.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = runs.begin(config, given)
    result = runs.check(settings)
    terminal.show_result(result, settings.out)
    if unused := [flag(name) for name in ("email", "notify", *Tracking.model_fields) if given[name]]:
        logging.getLogger("liftgate.notices").warning(
            "check sends nothing, so %s had no effect. Use liftgate run.", unused[0]
        )
    return EXIT_CODES[result.verdict]


@liftgate.command(params=[_VERBOSE])
@click.option(
    "--out", metavar="DIR", default="liftgate-demo", show_default=True, type=_AS_PATH, help="Where to write."
)
def demo(out: Path) -> int:
    """Run the flow on four built-in examples."""
    logging.getLogger("liftgate.progress").info("Training the example models")
    configs = write_cases(out)
    with prefect_api():
        for config in configs:
            _run_flow(str(config), {}, config.parent)
            click.echo()
    click.echo("Each folder holds its predictions and its configuration. To judge one again:")
    click.echo(f"  liftgate check --config {printable(str(configs[0]))}")
    return 0


@liftgate.command(
    cls=TopicalCommand,
    params=[*settings_options([*Locations.model_fields, *TableOptions.model_fields, *_OF_MODEL]), _VERBOSE],
)
@click.argument("source", metavar="FILE", type=_PATH)
@click.option(
    "--config",
    metavar="FILE",
    default=DEFAULT_CONFIG,
    show_default=True,
    type=_AS_PATH,
    help="What to write.",
)
@click.option("--force", is_flag=True, help="Replace the configuration if it exists.")
def init(config: Path, force: bool, **given: Any) -> int:
    """Look at FILE and write a short liftgate.toml for it."""
    write_config(config, force, _set(given))
    return 0


@liftgate.command(params=[*settings_options(["templates"]), _CONFIG, _VERBOSE])
@click.argument("result", metavar="[RESULT]", required=False, type=_AS_PATH)
@click.option(
    "--out",
    metavar="PATH",
    type=_AS_PATH,
    help="A folder, or an .html, .eml or .md file. [default: beside RESULT]",
)
@click.option(
    "--task", metavar="TASK", default=DEFAULT_TASK, show_default=True, help="For .md: the Hugging Face task."
)
@click.option(
    "--dataset", metavar="ID", help="For .md: the Hugging Face dataset that the model was judged on."
)
def render(
    result: Path | None,
    out: Path | None,
    config: str | None,
    templates: str | None,
    task: str,
    dataset: str | None,
) -> int:
    """Rebuild the card from a result.json, as a page, a mail or a Hugging Face README."""
    settings = load_settings(config, {"templates": templates})
    path = result or settings.out
    path = path / "result.json" if path.is_dir() or not result else path
    # A card beside a result.json must stay that result's own.
    target = out or path.with_name("card.html" if path.name == "result.json" else f"{path.stem}.html")
    if target.suffix == ".eml":
        text = (
            compose(read_result(path), sender_of(settings), settings.email, settings.templates)
            .as_bytes()
            .decode()
        )
    elif target.suffix == ".md":
        if target.is_file() and not is_unedited(target.read_text("utf-8", "replace")):
            raise InputError(
                f"{printable(str(target))} exists, and has text that liftgate did not write. Name another file."
            )
        text = hub_card(read_result(path), task, dataset, settings.templates)
    else:
        target = target if target.suffix == ".html" else target / "card.html"
        text = render_card(read_result(path), settings.templates)
    kind = {".eml": MESSAGE_FILE, ".html": "card.html"}.get(target.suffix)
    if kind and target.is_file() and not is_own(target, kind):
        raise InputError(
            f"{printable(str(target))} exists, and liftgate did not write it. Name another file."
        )
    write_atomically({target: text})
    click.echo(f"Wrote {printable(str(target))}")
    return 0


@liftgate.command()
@click.argument("file", type=click.Choice(["config", "result"]))
def schema(file: str) -> int:
    """Print the JSON Schema of liftgate.toml or of result.json."""
    with terminal.reader_may_leave():
        click.echo(json.dumps(config_schema() if file == "config" else result_schema(), indent=1))
    return 0


@liftgate.command("completion")
@click.argument("shell", type=click.Choice(completion.SHELLS))
def completion_script(shell: str) -> int:
    """Print the script that completes commands in a shell.

    \b
    bash:  eval "$(liftgate completion bash)"
    zsh:   eval "$(liftgate completion zsh)"
    fish:  liftgate completion fish | source
    """
    click.echo(completion.script(liftgate, shell))
    return 0
