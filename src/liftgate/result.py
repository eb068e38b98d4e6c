"""The result that users hold."""

from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from liftgate.config.parsing import parse
from liftgate.config.python import as_keywords, python_errors
from liftgate.delivery.mlflow import mlflow_errors, track
from liftgate.errors import InputError, LiftgateError, RunError
from liftgate.reporting.asides import about_monitor, about_source
from liftgate.reporting.hub import DEFAULT_TASK, hub_card
from liftgate.reporting.render import render, render_card, render_files
from liftgate.reporting.selection import shown_rules, status_word
from liftgate.schemas.integrations import Tracking
from liftgate.schemas.result import Report
from liftgate.text import count
lazy from liftgate.reporting.figures import figures_of
lazy from liftgate.reporting.frames import frame_of

_MLFLOW_PARAMETERS = {name: name.removeprefix("mlflow_") for name in Tracking.model_fields}
TableName = Literal[
    "metrics",
    "rules",
    "findings",
    "alarms",
    "segments",
    "drift",
    "estimated",
    "mistakes",
    "confusion",
    "classes",
    "slices",
    "champion",
    "candidates",
    "cutoffs",
    "calibration",
]


class Result(Report):
    """A verdict with all the figures behind it. Its attributes are the keys of result.json.

    Examples
    --------
    >>> import liftgate
    >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
    >>> result
    <liftgate.Result 'Churn': pass>
    >>> bool(result), round(result.metrics["lr_plus"].low, 1)
    (True, 9.8)
    >>> [(rule.metric, rule.status) for rule in result.rules]
    [('lr_plus', 'pass'), ('pr_auc_lift', 'pass')]
    """

    def to_dict(self) -> dict[str, Any]:
        """The contents of result.json, as strict JSON holds them: infinity is "inf".

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> result.to_dict()["confusion"]
        {'tp': 90, 'fn': 10, 'fp': 10, 'tn': 190}
        """
        return self.model_dump(mode="json")

    def to_html(self, templates: str | Path | None = None) -> str:
        """The model card, as one self-contained page.

        Parameters
        ----------
        templates : str or Path, optional
            A folder of templates that override blocks of the card.

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> "<title>Pass: Churn" in result.to_html()
        True
        """
        return render_card(self, Path(templates) if templates else None)

    def to_frame(self, table: TableName = "metrics") -> pd.DataFrame:
        """One of the result's tables, as a pandas DataFrame.

        Parameters
        ----------
        table : str, default "metrics"
            Which table. One that this result lacks is empty.

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> result.to_frame("confusion").loc["positive"].to_dict()
        {'flagged': 90, 'not flagged': 10}
        """
        return frame_of(self, table)

    def figures(self) -> dict[str, Figure]:
        """The charts as matplotlib figures, by name, the leading one first.

        They are those among "roc", "pr", "pr_negatives", "gains" and "reliability" that the result has, and
        then the monitor's: "monitor", "monitor_2" and so on.

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> list(result.figures())
        ['roc']
        """
        return figures_of(self)

    def to_huggingface(self, task: str = DEFAULT_TASK, dataset: str | None = None) -> str:
        """A README.md for the Hugging Face Hub, with the metrics in its model-index.

        Parameters
        ----------
        task : str, default "tabular-classification"
            The Hub's id of the task.
        dataset : str, optional
            The Hub's id of the dataset that the model was judged on. By default it is called private.

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> "pipeline_tag: text-classification" in result.to_huggingface("text-classification")
        True
        """
        return hub_card(self, task, dataset)

    def log_to_mlflow(
        self,
        *,
        run: str | None = None,
        experiment: str | None = None,
        version: str | None = None,
        alias: str | None = None,
    ) -> str | None:
        """Log the metrics and the reports to MLflow, by default to the active run.

        Parameters
        ----------
        run : str, optional
            The id of a run to log to.
        experiment : str, optional
            An experiment in which to start a run.
        version : str, optional
            A registered version, such as "churn/3", to tag with the verdict.
        alias : str, optional
            An alias to point at that version, on a pass alone.

        Returns
        -------
        str or None
            The id of the run that was logged to.

        Examples
        --------
        >>> import liftgate
        >>> result = liftgate.evaluate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn")
        >>> import mlflow
        >>> run = result.log_to_mlflow(experiment="churn")
        >>> mlflow.get_run(run).data.tags["liftgate.verdict"]
        'pass'
        """
        with python_errors(_MLFLOW_PARAMETERS), mlflow_errors("find the active run") as mlflow:
            if not (run or experiment) and mlflow.active_run():
                run = mlflow.active_run().info.run_id
            given = {"run": run, "experiment": experiment, "version": version, "alias": alias}
            where = parse(Tracking, {f"mlflow_{key}": value for key, value in given.items()})
            if not where.is_tracked:
                raise InputError("There is no active MLflow run. Start one, or pass run= or experiment=.")
            return track(self, render_files(self), where)

    def assert_pass(self) -> None:
        """For a test: fail with the verdict and its reasons, unless it is a pass.

        Examples
        --------
        >>> import liftgate
        >>> liftgate.evaluate(confusion="tp=50,fn=50,fp=100,tn=100", name="Coin").assert_pass()
        Traceback (most recent call last):
        AssertionError: Verdict for Coin: fail. ...
        """
        __tracebackhide__ = True
        if self.verdict != "pass":
            raise AssertionError(str(self))

    def raise_for_verdict(self) -> None:
        """Raise GateError, whose `result` is this one, unless the verdict is a pass.

        Examples
        --------
        >>> import liftgate
        >>> liftgate.evaluate(confusion="tp=50,fn=50,fp=100,tn=100", name="Coin").raise_for_verdict()
        Traceback (most recent call last):
        liftgate.result.GateError: Verdict for Coin: fail. ...
        """
        if self.verdict != "pass":
            raise GateError(self)

    def __bool__(self) -> bool:
        """True for a pass alone, so that `if result:` cannot ship a failed model."""
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"<liftgate.Result {self.name!r}: {self.verdict}{', in alarm' if self.alarm_findings else ''}>"

    def _repr_html_(self) -> str:
        return render("notebook.html.j2", self, as_keywords=as_keywords)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        rules, more = shown_rules(self)
        lines = [f"ALARM: {as_keywords(str(finding))}" for finding in self.alarm_findings]
        lines.append(f"Verdict for {self.name}: {self.verdict}. {self.summary}")
        lines += [f"  {status_word(rule)}: {as_keywords(rule.reason)}" for rule in rules]
        if more:
            lines.append(f"  {more}")
        if self.rows and self.decisions:
            lines.append(f"  note: Judged on {count(self.rows, 'row')}. {self.decisions.reason}")
        notes = [*self.recoveries, *about_monitor(self), *self.remarks, *about_source(self)]
        return "\n".join([*lines, *(f"  note: {as_keywords(note)}" for note in notes)])


class GateError(LiftgateError):
    """The model did not pass. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(str(result))
        self.result = result

    def __reduce__(self) -> tuple[type["GateError"], tuple[Result]]:
        return GateError, (self.result,)


class DeliveryError(RunError):
    """The model passed, but a report could not be kept or sent. `result` holds the pass."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[type["DeliveryError"], tuple[str, Result]]:
        return DeliveryError, (str(self), self.result)
