"""The commands, and the exit code that each outcome gets."""

import contextlib
import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from liftgate import runs
from liftgate.cli import terminal
from liftgate.cli.options import settings_options
from liftgate.config import DEFAULT_CONFIG, output_folder
from liftgate.delivery.folder import read_result, write_atomically, write_reports
from liftgate.errors import InputError, LiftgateError
from liftgate.reporting.render import render_card
from liftgate.result import GateError, Result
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


class _GateCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A mistyped command line is bad configuration too, and must not leave an earlier pass behind."""
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            places: list[click.Parameter] = [click.Option(["--out"]), click.Option(["--config"])]
            found = click.Command(None, params=places).make_context(
                None, args, resilient_parsing=True, ignore_unknown_options=True, help_option_names=[]
            )
            out = output_folder(found.params["config"], found.params)
            write_reports(runs.error_result("model", error.format_message()), out)
            raise


def _gate_command(function: Callable[..., int]) -> click.Command:
    params = [
        click.Argument(["source"], metavar="[FILE]", required=False),
        click.Option(["--config"], metavar="FILE", help=f"The configuration. [default: {DEFAULT_CONFIG}]"),
        *settings_options(),
        _VERBOSE,
    ]
    return liftgate.command(cls=_GateCommand, params=params)(function)


@_gate_command
def run(config: str | None, **given: Any) -> int:
    """Judge predictions as a Prefect flow, which fails unless they pass."""
    settings = runs.begin(config, given)
    result = _run_flow(config, {key: value for key, value in given.items() if value is not None})
    terminal.show_result(result, settings.out)
    return EXIT_CODES[result.verdict]


def _run_flow(config: str | None, given: dict[str, Any]) -> Result:
    logging.getLogger("liftgate.progress").info("Loading Prefect")
    from liftgate.flows import quality_gate

    try:
        result: Result = quality_gate(config=config, **given)
    except GateError as stopped:
        return stopped.result
    return result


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
            terminal.show_result(_run_flow(str(config), {}), config.parent)
            click.echo()
    click.echo("Each folder holds its predictions and its configuration. To judge one again:")
    click.echo(f"  liftgate check --config {printable(str(configs[0]))}")
    return 0


@liftgate.command(params=[*settings_options(), _VERBOSE])
@click.argument("source", metavar="FILE")
@click.option(
    "--config", metavar="FILE", default=DEFAULT_CONFIG, show_default=True, type=Path, help="What to write."
)
@click.option("--force", is_flag=True, help="Replace the configuration if it exists.")
def init(config: Path, force: bool, **given: Any) -> int:
    """Look at FILE and write a short liftgate.toml for it."""
    from liftgate.cli.init import write_config

    write_config(config, force, {key: value for key, value in given.items() if value is not None})
    return 0


@liftgate.command(params=[_VERBOSE])
@click.argument("result", metavar="[RESULT]", required=False, type=Path)
@click.option("--out", metavar="PATH", type=Path, help="A folder or an .html file. [default: beside RESULT]")
def render(result: Path | None, out: Path | None) -> int:
    """Rebuild the card from a result.json."""
    path = result or output_folder(None, {})
    path = path / "result.json" if path.is_dir() or not result else path
    # A card beside a result.json must stay that result's own.
    card = out or path.with_name("card.html" if path.name == "result.json" else f"{path.stem}.html")
    card = card if card.suffix == ".html" else card / "card.html"
    write_atomically({card: render_card(read_result(path))})
    click.echo(f"Card: {printable(str(card))}")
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
        with runs.errors_reworded():
            code = _dispatch()
    except LiftgateError as error:
        terminal.show_error(error, verbose)
        code = EXIT_CODES["error"] if isinstance(error, InputError) else BROKE
    except BaseException:
        # Python and Click both exit 1 for these, which would read as a failed model.
        terminal.clear_progress()
        click.echo("Stopped before a verdict.", err=True)
        code = BROKE
    gc.freeze()
    sys.exit(code)


def _dispatch() -> int:
    try:
        with liftgate.make_context("liftgate", sys.argv[1:]) as context:
            return int(liftgate.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        shown = io.StringIO()
        error.show(shown)
        click.echo(redacted(shown.getvalue()), err=True, nl=False)
        return EXIT_CODES["error"]
