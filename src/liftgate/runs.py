"""A run from its settings: how it begins, is judged, and ends without a verdict. The flow and `check` share these."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from liftgate.config.loading import load_settings
from liftgate.config.naming import model_name
from liftgate.config.recipients import earlier_folder, remember, reporting_settings
from liftgate.delivery.folder import is_own, refuse_overwriting, write_reports
from liftgate.errors import InputError, LiftgateError, errors_reworded
from liftgate.history.model import ModelHistory
from liftgate.history.store import new_run_folder, record
from liftgate.history.stored import read_result
from liftgate.result import Result
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Provenance
from liftgate.schemas.values import span_of_dates

# Lazy, since the earlier verdict must be withdrawn before anything slow is imported.
lazy from liftgate.analyses.analysis import StepRunner
lazy from liftgate.analyses.explain.unlabelled import may_await_labels
lazy from liftgate.approved import judge_approved, require_figures
lazy from liftgate.dataset.loading.load import load, sample_tables
lazy from liftgate.dataset.loading.loaded import Loaded, Source
lazy from liftgate.dataset.reading.best import asking_once
lazy from liftgate.dataset.unlabelled import load_with_any_labels
lazy from liftgate.estimators.rescore import load_and_score
lazy from liftgate.execution.dask.source import load_on_dask
lazy from liftgate.history.past import NewPeriods, read_past
lazy from liftgate.pipeline import Approved, call_directly, run_pipeline
lazy from liftgate.sources.storage import keeping_pipes

UNFINISHED = "The run did not finish. It is still going, or it was stopped."


def error_result(settings: Settings, cause: object) -> Result:
    dated = settings.model_dump(mode="json", include={"date", "timezone"}, exclude_defaults=True)
    provenance = Provenance(options=dated)
    return Result(verdict="error", name=model_name(settings), summary=str(cause), provenance=provenance)


def withdraw_verdict(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """Replace the output folder's verdict, so that an earlier pass cannot be taken for this run's.

    Returns as much of the settings as an error needs.
    """
    settings = reporting_settings(config, given)
    inputs = [settings.source, settings.labels, settings.champion, settings.model, settings.reference]
    refuse_overwriting(settings.out, [config, *inputs])
    write_reports(error_result(settings, UNFINISHED), settings.out)
    return settings


def load_and_remember(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """The run's settings. If they are broken, so may be their `out`, and the pass in the last one goes as well."""
    try:
        with errors_reworded():
            settings = load_settings(config, given)
        if not (settings.source or settings.confusion):
            raise InputError("No predictions were named. Give a FILE, or set source in liftgate.toml.")
    except LiftgateError as error:
        earlier = None if given.get("out") else earlier_folder(config)
        if earlier and (earlier / "result.json").exists():
            write_reports(error_result(reporting_settings(config, given), error), earlier)
        raise
    remember(config)
    return settings


def begin(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    with errors_written(withdraw_verdict(config, given)):
        return load_and_remember(config, given)


@contextmanager
def errors_written(settings: Settings) -> Iterator[None]:
    try:
        with errors_reworded():
            yield
    except LiftgateError as error:
        write_reports(error_result(settings, error), settings.out)
        raise


def judge_source(
    settings: Settings, history: ModelHistory, step: StepRunner | None = None, is_kept: bool = False
) -> tuple[Result, NewPeriods]:
    """Run the pipeline on the predictions that the settings name. The history is only read.

    With `is_kept`, it also returns what `keep` is to add to the history.
    """
    step = step or call_directly
    names_file = settings.reference and not span_of_dates(settings.reference)
    approved, approved_rows = step("reference", _approved, settings) if names_file else (None, None)
    past = read_past(history, approved, is_kept)
    # With nothing to go by, a table that shows no labels more likely has them under another name.
    may_lack = past.has_reference and may_await_labels(settings, past)
    named = settings.model_copy(update={"name": model_name(settings)})
    with open_source() as source, asking_once(source, settings):
        read = partial(load_with_any_labels, source.load, settings, may_lack)
        result, pieces = run_pipeline(read, named, past, step, approved_rows)
    return result, NewPeriods(pieces, past.unrecorded)


def _approved(settings: Settings) -> Approved:
    """The result that `reference` names, or that of the predictions which it names."""
    path = Path(os.path.expanduser(str(settings.reference)))  # noqa: PTH111 - which raises for an unknown user
    if path.suffix == ".json" and is_own(path, "result.json"):
        return require_figures(read_result(path))
    with open_source() as source:
        return judge_approved(source.load, settings.model_copy(update={"source": settings.reference}))


def keep(result: Result, files: dict[str, str], settings: Settings, periods: NewPeriods | None) -> Path:
    """Add a run to the history, and return its folder. If its periods cannot be added, a later run reads them there."""
    folder = new_run_folder(settings.out, result, bool(settings.name))
    try:
        if periods:
            periods.add_to(ModelHistory(settings).ledger, folder.name)
    finally:
        record(files, folder)
    return folder


@contextmanager
def open_source() -> Iterator[Source]:
    """The rows that some settings name, which stay readable until the block ends."""
    with keeping_pipes(), ExitStack() as resources:
        yield Source(partial(_load, resources=resources), sample_tables)


def _load(settings: Settings, resources: ExitStack) -> Loaded:
    if settings.dask:
        return load_on_dask(settings, resources)
    if settings.model:
        return load_and_score(settings)
    return load(settings)


def check(settings: Settings) -> Result:
    """The flow's steps up to its files, without Prefect."""
    with errors_written(settings):
        result, _ = judge_source(settings, ModelHistory(settings))
        write_reports(result, settings.out, settings.templates)
        return result
