"""The tasks that follow a verdict. Each only calls a step that works without Prefect."""

from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.blocks.system import Secret
from prefect.settings import get_current_settings

from liftgate import runs
from liftgate.delivery import mlflow
from liftgate.delivery import notify as messages
from liftgate.delivery.folder import write_reports
from liftgate.errors import LiftgateError, RunError
from liftgate.history import trend
from liftgate.history.model import ModelHistory
from liftgate.history.past import NewPeriods
from liftgate.reporting.render import render_summary
from liftgate.result import DeliveryError, Result
from liftgate.schemas.options import Settings
from liftgate.tasks.private import private_task
from liftgate.text import slug


@private_task
def compare(result: Result, history: ModelHistory) -> Result:
    """Set the result beside the model's earlier ones."""
    return trend.compare(result, history)


@private_task
def render(result: Result, settings: Settings) -> dict[str, str]:
    """Write the card, the summary, the JUnit file and result.json."""
    return write_reports(result, settings.out, settings.templates)


@private_task
def record(
    result: Result, files: dict[str, str], settings: Settings, periods: NewPeriods | None = None
) -> Path:
    """Keep the run and its periods in the model's history."""
    return runs.keep(result, files, settings, periods)


@private_task
def notify(result: Result, settings: Settings, run: Path | None) -> None:
    """Mail the report, and post to chat and webhooks."""
    messages.notify(result, settings, run, secret_block)


def secret_block(name: str) -> str:
    # With no API, Prefect would start a server of its own that has no password.
    if not get_current_settings().api.url:
        raise RunError("the password is in a Secret block, and Prefect is not running")
    try:
        block: Any = Secret.load(name)
    except ValueError:
        raise RunError(
            "Prefect has no Secret block of that name. Save one, or check password_block"
        ) from None
    except Exception:  # Whatever its client meets.
        raise RunError("the password is in a Secret block, and Prefect cannot be asked for it") from None
    return str(block.get())


@private_task
def publish(result: Result) -> None:
    """Leave the summary in Prefect as a Markdown artifact."""
    key = slug(f"liftgate {result.name}")
    create_markdown_artifact(render_summary(result), key, f"liftgate verdict: {result.verdict}")


@private_task
def track(result: Result, files: dict[str, str], settings: Settings, may_promote: bool) -> None:
    """Log the result to MLflow, tag the registered version, and on a pass move its alias."""
    mlflow.track(result, files, settings, settings.model, may_promote)


@private_task
def gate(result: Result, error: LiftgateError | None, undelivered: list[str]) -> None:
    """Fail the flow unless the verdict is "pass" and every report went where it should."""
    if error:
        raise error
    result.raise_for_verdict()
    if undelivered:
        raise DeliveryError("\n".join(undelivered), result)
