"""The commands, and the exit code that each outcome gets."""

import contextlib
import difflib
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from liftgate import runs
from liftgate.cli import terminal
from liftgate.cli.history import show_history
from liftgate.cli.options import settings_options
from liftgate.config import DEFAULT_CONFIG, load_settings, salvaged_settings
from liftgate.delivery.folder import read_result, write_atomically, write_reports
from liftgate.errors import InputError, LiftgateError, errors_reworded
from liftgate.reporting.render import render_card
from liftgate.result import DeliveryError, GateError
from liftgate.schemas.options import Locations, TableOptions
from liftgate.text import printable, redacted

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}
BROKE = 4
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
        click.Argument(["source"], metavar="[FILE]", required=False),
        click.Option(["--config"], metavar="FILE", help=f"The configuration. [default: {DEFAULT_CONFIG}]"),
        *settings_options(),
        _VERBOSE,
    ]
    return liftgate.command(params=params)(function)


@_gate_command
def run(config: str | None, **given: Any) -> int:
    """Judge predictions as a Prefect flow, which fails unless they pass."""
    try:
        settings = runs.begin(config, given)
    except InputError:
        settings = salvaged_settings(config, given)
        # With people to tell, the flow runs all the same, and tells them.
        if not (settings.email or settings.notify):
            raise
    return _run_flow(config, _set(given), settings.out)


def _set(given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if value is not None}


def _run_flow(config: str | None, given: dict[str, Any], out: Path) -> int:
    logging.getLogger("liftgate.progress").info("Loading Prefect")
    from liftgate.flows import quality_gate

    try:
        result = quality_gate(config=config, **given)
    except GateError as stopped:
        result = stopped.result
    except DeliveryError as undelivered:
        terminal.show_result(undelivered.result, out)
        return BROKE
    terminal.show_result(result, out)
    return EXIT_CODES[result.verdict]


@liftgate.command(params=[*settings_options(), _VERBOSE])
@click.argument("source", metavar="[FILE]", required=False)
@click.option(
    "--config", "configs", metavar="FILE", multiple=True, help="A model's configuration; repeat it for each."
)
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port of Prefect's UI. [default: any free one]"
)
def serve(configs: tuple[str, ...], port: int | None, **given: Any) -> int:
    """Run the flow on each model's schedule, until stopped."""
    logging.getLogger("liftgate.progress").info("Loading Prefect")
    from liftgate.flows.serve import serve

    def say(text: str) -> None:
        terminal.clear_progress()
        click.echo(text)

    # Until the runner takes it over, a request to stop must unwind as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve(configs or [None], _set(given), port, say)
    return 0


@liftgate.command(params=[*settings_options(["out", "name"]), _VERBOSE])
@click.option("--config", metavar="FILE", help=f"The configuration. [default: {DEFAULT_CONFIG}]")
@click.option(
    "--limit", default=20, show_default=True, type=click.IntRange(0), help="Runs to list, or 0 for all."
)
def history(config: str | None, out: str | None, name: str | None, limit: int) -> int:
    """List past runs, newest first."""
    show_history(load_settings(config, {"out": out}).out, name, limit)
    return 0


@_gate_command
def check(config: str | None, **given: Any) -> int:
    """The same verdict and files without Prefect, for a quick look or CI."""
    settings = runs.begin(config, given)
    result = runs.check(settings)
    terminal.show_result(result, settings.out)
    return EXIT_CODES[result.verdict]


@liftgate.command(params=[_VERBOSE])
@click.option(
    "--out", metavar="DIR", default="liftgate-demo", show_default=True, type=Path, help="Where to write."
)
def demo(out: Path) -> int:
    """Run the flow on three built-in examples."""
    logging.getLogger("liftgate.progress").info("Training the example models")
    from liftgate.demo import write_cases
    from liftgate.flows import prefect_api

    configs = write_cases(out)
    with prefect_api():
        for config in configs:
            _run_flow(str(config), {}, config.parent)
            click.echo()
    click.echo("Each folder holds its predictions and its configuration. To judge one again:")
    click.echo(f"  liftgate check --config {printable(str(configs[0]))}")
    return 0


@liftgate.command(params=[*settings_options([*Locations.model_fields, *TableOptions.model_fields]), _VERBOSE])
@click.argument("source", metavar="FILE")
@click.option(
    "--config", metavar="FILE", default=DEFAULT_CONFIG, show_default=True, type=Path, help="What to write."
)
@click.option("--force", is_flag=True, help="Replace the configuration if it exists.")
def init(config: Path, force: bool, **given: Any) -> int:
    """Look at FILE and write a short liftgate.toml for it."""
    from liftgate.cli.init import write_config

    write_config(config, force, _set(given))
    return 0


@liftgate.command(params=[*settings_options(["templates"]), _VERBOSE])
@click.argument("result", metavar="[RESULT]", required=False, type=Path)
@click.option(
    "--out", metavar="PATH", type=Path, help="A folder, or an .html or .eml file. [default: beside RESULT]"
)
@click.option("--config", metavar="FILE", help=f"The configuration. [default: {DEFAULT_CONFIG}]")
def render(result: Path | None, out: Path | None, config: str | None, templates: str | None) -> int:
    """Rebuild the card from a result.json, or preview its mail."""
    settings = load_settings(config, {"templates": templates})
    path = result or settings.out
    path = path / "result.json" if path.is_dir() or not result else path
    # A card beside a result.json must stay that result's own.
    target = out or path.with_name("card.html" if path.name == "result.json" else f"{path.stem}.html")
    if target.suffix == ".eml":
        from liftgate.delivery.notify import sender_of
        from liftgate.reporting.message import compose

        text = (
            compose(read_result(path), sender_of(settings), settings.email, settings.templates)
            .as_bytes()
            .decode()
        )
    else:
        target = target if target.suffix == ".html" else target / "card.html"
        text = render_card(read_result(path), settings.templates)
    write_atomically({target: text})
    click.echo(f"Wrote {printable(str(target))}")
    return 0


def main() -> NoReturn:
    verbose = "--verbose" in sys.argv
    # A short run is mostly imports, whose objects all survive: searching them for garbage is wasted time.
    gc.set_threshold(1_000_000)
    # Prefect reads these when it is imported. They are set here, and never for a program that imports liftgate.
    os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
    os.environ["PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY"] = "false"
    if not verbose:
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    terminal.show_progress()
    try:
        with errors_reworded():
            code = _dispatch()
    except LiftgateError as error:
        terminal.show_error(error, verbose)
        code = EXIT_CODES["error"] if isinstance(error, InputError) else BROKE
    except BaseException:
        # Python and Click both exit 1 for these, which would read as a failed model.
        terminal.clear_progress()
        click.echo("Stopped before a verdict.", err=True)
        code = BROKE
    terminal.show_notices()
    gc.freeze()
    sys.exit(code)


def _dispatch() -> int:
    try:
        with liftgate.make_context("liftgate", sys.argv[1:]) as context:
            return int(liftgate.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        _withdraw_after_typo(error)
        shown = io.StringIO()
        error.show(shown)
        click.echo(redacted(shown.getvalue()), err=True, nl=False)
        return EXIT_CODES["error"]


def _withdraw_after_typo(error: click.UsageError) -> None:
    """A mistyped command line is bad configuration too, and must not leave an earlier pass behind."""
    command = error.ctx and error.ctx.command
    if command not in (run, check, liftgate, None) or not sys.argv[1:]:
        return
    args = sys.argv[1:]
    if isinstance(error, click.NoSuchOption):
        meant = difflib.get_close_matches(error.option_name, ["--out", "--config"], n=1, cutoff=0.7)
        args = [arg.replace(error.option_name, meant[0], 1) for arg in args] if meant else args
    places: list[click.Parameter] = [click.Option(["--out"]), click.Option(["--config"])]
    found = click.Command(None, params=places).make_context(
        None, args, resilient_parsing=True, ignore_unknown_options=True, help_option_names=[]
    )
    settings = salvaged_settings(found.params["config"], found.params)
    if command is not liftgate or settings.out.exists():
        write_reports(runs.error_result(runs.model_name(settings), error.format_message()), settings.out)
