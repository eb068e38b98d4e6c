"""Every option, declared once for the command line, liftgate.toml and Python."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from liftgate.schemas.conditions import Conditions
from liftgate.schemas.declare import Strict, option
from liftgate.schemas.delivery import Delivery, Schedule
from liftgate.schemas.formulas import MetricSpec
from liftgate.schemas.integrations import SavedModel, Tracking, is_registered
from liftgate.schemas.labels import class_key, spelling
from liftgate.schemas.roles import base_of, kind_of
from liftgate.schemas.rules import RuleSpec
from liftgate.schemas.values import (
    Amount,
    Cells,
    ClassCodes,
    ClassName,
    Duration,
    Edges,
    Grades,
    Location,
    Moment,
    OneOrMore,
    Parameters,
    Period,
    ReferenceText,
    Title,
    Zone,
)

Prose = Annotated[str, Field(max_length=5000)]


def _fixed_folder(path: Path) -> Path:
    if re.match(r"[\w+]{2,}:/", path.as_posix()) or "\0" in str(path):
        raise ValueError("it should be a folder on this machine, or on storage that is mounted here")
    if re.search(r"\{\w+(:.*)?\}", str(path)):
        raise ValueError(
            "it should be one fixed folder, with no dates or variables: runs/ in it keeps every run"
        )
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("it should not start with ~ and the name of no user") from None


class CardSections(Strict):
    """What only the model's owners can say. The card lists the missing ones and invents none."""

    details: Prose = Field("", title="Model details")
    intended_use: Prose = Field("", title="Intended use")
    out_of_scope: Prose = Field("", title="Out-of-scope use")
    factors: Prose = Field("", title="Factors")
    training_data: Prose = Field("", title="Training data")
    evaluation_data: Prose = Field("", title="Evaluation data")
    ethical_considerations: Prose = Field("", title="Ethical considerations")
    caveats: Prose = Field("", title="Caveats")


class Expectations(Strict):
    """What the predictions must be like before they are judged at all."""

    topic = "Checks on the data"

    min_rows: int = option(1, "The fewest rows that may be judged.", "N", ge=1)
    allowed_labels: Annotated[list[ClassName], OneOrMore] | None = option(
        None,
        "A label that may occur; repeat it for each. Any other is an error.",
        "CLASS",
        True,
        min_length=1,
    )
    min_score: Amount | None = option(None, "The lowest score that may occur.", "SCORE")
    max_score: Amount | None = option(None, "The highest score that may occur.", "SCORE")
    max_age: Duration | None = option(None, "How old the newest row's --time may be, such as 36h.", "SPAN")
    date: Moment | None = option(None, "The run's date or time, to judge as of then. By default now.", "DATE")
    timezone: Zone = option("UTC", "The zone of the run's date, and of times that name none.", "ZONE")

    def now(self) -> datetime:
        """The run's time, in its zone."""
        moment, zone = self.date or datetime.now(UTC), ZoneInfo(self.timezone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def judged_at(self, clock: datetime) -> datetime:
        """The time that a run made at `clock` judges. That day's date alone means the present."""
        today = datetime.combine(clock.astimezone(ZoneInfo(self.timezone)), datetime.min.time())
        return clock if self.date in (None, today) else self.now()


class Meaning(Strict):
    """Which class is positive, which way the scores point, and what counts as missing."""

    topic = "What the values mean"

    positive: ClassName | None = option(
        None, "The label of the class to find. Not needed for 0/1, true/false or yes/no.", "CLASS"
    )
    predicted_positive: ClassName | None = option(
        None, "The prediction that flags a row, where it differs from the label: -1 for outliers.", "CLASS"
    )
    lower_is_positive: bool = option(False, "Low scores mean positive, as in scikit-learn's detectors.")
    score_is_confidence: bool | None = option(
        None, "The score is the confidence in the predicted class, as PyCaret writes it."
    )
    logits: bool | None = option(None, "The classes' scores are logits, and rank by their softmax.")
    classes: ClassCodes | None = option(
        None,
        "The classes that codes 0, 1, 2 or a vector's entries stand for, or CODE=NAME pairs.",
        "NAMES",
        True,
    )
    grades: Grades = option(
        [], "The order of scores that are words, lowest first: low,medium,high.", "WORDS", True
    )
    allow_infinite: bool = option(False, "Scores of inf and -inf rank above and below all others.")
    drop_missing: bool = option(False, "Leave out rows with a missing value, and count them on the card.")
    missing: Annotated[list[ClassName], OneOrMore] = option(
        [],
        "A value that stands for none, or score=VALUE among the scores; repeat it for each.",
        "VALUE",
        True,
    )
    na_is_class: bool = option(False, "Labels such as NA or unknown name a class, not a missing value.")
    exact_labels: bool | None = option(
        None, "Spellings that differ, as a and A or 1 and 1,000 do, are different classes and slices."
    )
    independent: bool = option(False, "Rows that look like copies of each other are separate observations.")
    allow_unlabelled: bool = option(
        False, "Leave out rows whose label has not arrived, and show the coverage."
    )
    allow_extra_labels: bool = option(False, "Leave out --labels that have no prediction, and count them.")


class Gate(Strict):
    """Which rows are flagged, and what a pass takes."""

    topic = "Cutoff and rules"

    cutoff: Amount | None = option(None, "Flag the rows whose score reaches this value.", "SCORE")
    flag_rate: Amount | None = option(
        None, "Flag this share of rows, those with the strongest scores.", "SHARE", gt=0, lt=1
    )
    min_lr: Amount = option(2.0, "The least likelihood ratio (LR+) that passes.", "RATIO", ge=0)
    min_lift: Amount | None = option(
        None, "The least PR-AUC lift that passes. By default 2 / (1 + share of positives).", "RATIO", ge=0
    )
    confidence: Amount = option(0.95, "The level of every interval.", "LEVEL", ge=0.5, le=0.999)
    evidence: Literal["interval", "estimate"] = option(
        "interval", "What must clear a threshold. Estimates alone let lucky models pass.", "interval|estimate"
    )
    metrics: list[MetricSpec] = Field(
        [], max_length=50, description="Metrics of your own, each with a name and a formula."
    )
    rules: list[RuleSpec] = Field(
        [], description="Rules of your own, each with a metric and its min, max or over."
    )
    min_slice_rows: int = option(30, "A rule on a smaller slice is inconclusive.", "N", ge=1)
    champion_margin: Amount | None = option(
        None,
        "How far ROC-AUC may fall below the champion's: by default 0.01. With rare positives, PR-AUC and 5% of it.",
        "AREA",
        ge=0,
        le=1,
    )


class Presentation(Strict):
    """What the card says beyond the verdict."""

    topic = "The card"

    name: Title | None = option(None, "The model's name on the card.", "TEXT", max_length=200)
    pr_below: Amount = option(
        0.2, "The PR curve leads when the rarer class is under this share of rows.", "SHARE", ge=0, le=1
    )
    prevalence: Amount | None = option(
        None, "The share of positives in production, to forecast precision.", "SHARE", gt=0, lt=1
    )
    cost_fp: Amount | None = option(None, "The cost of a false alarm, for the cutoff table.", "COST", ge=0)
    cost_fn: Amount | None = option(
        None, "The cost of a missed positive, for the cutoff table.", "COST", ge=0
    )
    card: CardSections = Field(
        default_factory=CardSections, description="The card's own sections, such as intended_use."
    )


class Options(Presentation, Expectations, Gate, Meaning):
    """What the values mean and how they are judged."""

    @property
    def key_of(self) -> Callable[[str], str]:
        """From a class or a slice as it is written to the key that all of its spellings share."""
        return spelling if self.exact_labels else class_key

    def missing_marks(self, role: str) -> set[str]:
        """The keys of the values that --missing names for a role.

        A score may well be -1, 0 or 99, so such a number marks scores only where it is written as score=-1.
        """
        own, marks = base_of(role).removeprefix("champion_"), set()
        for text in self.missing:
            for_role, _, value = (
                text.partition("=") if re.match("(label|prediction|score)=", text) else ("", "", text)
            )
            key = class_key(value)
            could_be_real = (
                kind_of(role) == "number"
                and re.fullmatch(r"-?[\d.,]+", key)
                and not re.fullmatch(r"-(99+|100+)", key)
            )
            if for_role == own or not (for_role or could_be_real):
                marks.add(key)
        return marks

    def given(self, names: Iterable[str]) -> list[str]:
        """Those of these options that have a value, or are switched on. 0 is a value."""
        values = {name: getattr(self, name) for name in names}
        return [
            name for name, value in values.items() if value is not None and value is not False and value != []
        ]

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.cutoff is not None and self.flag_rate is not None:
            raise ValueError("--cutoff and --flag-rate both say where to cut. Keep one of them")
        if (self.cost_fp is None) != (self.cost_fn is None):
            raise ValueError("--cost-fp and --cost-fn are weighed against each other. Give both")
        if self.logits and self.lower_is_positive:
            raise ValueError("--logits and --lower-is-positive contradict each other. Keep one")
        if self.score_is_confidence and self.lower_is_positive:
            raise ValueError("--score-is-confidence and --lower-is-positive contradict each other. Keep one")
        return self


class ColumnRoles(Strict):
    """Which column is which, and how its values are written."""

    topic = "Columns"

    label: str | None = option(None, "The column of true labels.", "COLUMN")
    score: str | None = option(
        None, 'The column of scores, a pattern such as proba_* for many classes, or "" for none.', "COLUMN"
    )
    prediction: str | None = option(None, 'The column of predicted labels, or "" for none.', "COLUMN")
    id: str | None = option(None, "The column of row ids, which must be unique. It joins --labels.", "COLUMN")
    by_position: bool = option(False, "Pair --labels with the predictions row by row, where there is no id.")
    where: Conditions = option(
        [],
        "Judge only the rows with this value, or with != without it; repeat it for each.",
        "COLUMN=VALUE",
        True,
    )
    time: str | None = option(None, "The column of each row's date or time.", "COLUMN")
    time_format: str | None = option(None, "How times are written, where unclear: %d/%m/%Y.", "FORMAT")
    weight: str | None = option(None, 'The column of sample weights, or "" for none.', "COLUMN")
    count: str | None = option(
        None, "The column that says how many identical rows each one stands for.", "COLUMN"
    )
    cluster: str | None = option(None, "The column that groups rows which are not independent.", "COLUMN")
    confusion: Cells | None = option(
        None, "Judge a confusion matrix in place of rows.", "tp=N,fn=N,fp=N,tn=N"
    )
    decimal: Literal[".", ","] | None = option(
        None, "The decimal mark, for numbers such as 1,234 that could be read either way.", ".|,"
    )


class Comparisons(Strict):
    """The groups of rows, and the models, that are set side by side."""

    topic = "Slices and other models"

    slice: Annotated[list[str], OneOrMore] = option(
        [], "A column to slice by, or A*B to cross two; repeat it for each.", "COLUMN", True
    )
    bins: Edges = option(
        {},
        "Where to cut a numeric slice, as age=18,40,65; store=none keeps each value.",
        "COLUMN=EDGES",
        True,
    )
    every: Period | None = option(
        None, "Slice --time into windows: hour, day, week, month, quarter or year.", "PERIOD"
    )
    champion_score: str | None = option(None, "The column of the champion's scores.", "COLUMN")
    champion_prediction: str | None = option(None, "The column of the champion's predicted labels.", "COLUMN")
    candidate: Annotated[list[str], OneOrMore] = option(
        [], "Another model's scores to rank; repeat it for each.", "COLUMN", True
    )


class Explaining(Strict):
    """What is looked into when the model fails, or its rows change."""

    topic = "Weak segments and drift"

    explain: Annotated[list[str], OneOrMore] = option(
        [],
        "A column to search for weak segments and drift, or * for all; repeat it for each.",
        "COLUMN",
        True,
    )
    max_drift: Amount | None = option(
        None,
        "The furthest that the scores, or such a column, may drift from the reference.",
        "SHARE",
        gt=0,
        lt=1,
    )
    mistakes: int | None = option(
        None,
        "List the N worst mistakes of each kind by --id, in mistakes.csv.",
        "N",
        ge=1,
        le=1_000_000,
    )


class Columns(Explaining, Comparisons, ColumnRoles):
    """Every option that names a column."""


class Monitoring(Strict):
    """What a deployed model is held to."""

    topic = "The monitor"

    reference: ReferenceText | None = option(
        None,
        "What a fall is measured from: dates, or the approved predictions. By default the first 30 periods.",
        "FIRST..LAST|FILE",
    )
    max_drop: Amount | None = option(
        None,
        "Fail a real drop of more than this share since the reference or the last pass.",
        "SHARE",
        ge=0,
        lt=1,
    )


class Locations(Strict):
    """Where the predictions are, and where the reports go."""

    topic = "Sources and output"

    source: Location | None = option(None, "The predictions.", "FILE")
    query: Location | None = option(
        None, "The SELECT, or a .sql file, when the source is a database URL.", "SQL"
    )
    labels: Location | None = option(None, "The labels, where they are apart from the predictions.", "FILE")
    labels_query: Location | None = option(None, "The SELECT, or a .sql file, that gives the labels.", "SQL")
    champion: Location | None = option(
        None, "The champion's predictions, where they are apart. --id joins them.", "FILE"
    )
    param: Parameters = option(
        {}, "A value to bind to :NAME in a query; repeat it for each.", "NAME=VALUE", True
    )
    window: Duration = option(
        "1d", "The span from {start} to {end} in a path or query.", "SPAN", validate_default=True
    )
    sheet: str | None = option(None, "The sheet of a workbook, where several could be meant.", "NAME")
    header: bool | None = option(None, "The first row names the columns. Needed only if it could be data.")
    out: Annotated[Path, AfterValidator(_fixed_folder)] = option(
        Path("liftgate-out"), "The folder for the reports. Give each model its own.", "DIR"
    )


class Dates(Strict):
    """What `backfill` and `accept` are given beside the settings."""

    first: Moment | None = Field(None, alias="from")
    last: Moment | None = Field(None, alias="to")
    step: Duration | None = None
    since: Moment | None = None


class TableOptions(Monitoring, Options, Columns):
    """All that judging a table in memory needs."""


class Settings(Tracking, Schedule, Delivery, SavedModel, TableOptions, Locations):
    """All that a run needs."""

    topic = "Running"

    dask: str | None = option(None, "Judge on Dask: a scheduler's address, or local.", "ADDRESS|local")
    templates: Path | None = option(
        None, "A folder of templates that override blocks of the card or mail.", "DIR"
    )

    @model_validator(mode="after")
    def _require_one_version(self) -> Self:
        if self.model and self.mlflow_version:
            raise ValueError(
                "--model and --mlflow-version could be two different models. Load the version itself, with "
                "--model models:/NAME/NUMBER"
            )
        if self.mlflow_alias and not (self.mlflow_version or is_registered(self.model or "")):
            how = "--model models:/NAME/NUMBER" if self.model else "--mlflow-version"
            raise ValueError(f"--mlflow-alias needs the version to point at. Name it with {how}")
        return self
