"""The contents of result.json, from which every report is drawn."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, model_validator
from pydantic.json_schema import SkipJsonSchema

from liftgate.schemas.options import CardSections, Expectations

FORMAT = 1
REPORT_FILES = ("card.html", "summary.md", "junit.xml", "result.json", "email.eml")
FLAG_NAMES = ("not flagged", "flagged")
NO_CLASS = "(no class)"
"""In a confusion matrix, the predictions that are none of the classes."""

Status = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: list[Status] = ["fail", "inconclusive", "pass"]
Verdict = Literal["pass", "fail", "inconclusive", "error"]
FlagSource = Literal[
    "cutoff", "flag_rate", "prediction", "two_values", "half", "as_many_as_positives", "highest"
]
Level = Literal["alarm", "warning", "info"]
RuleKind = Literal["default", "champion", "configured", "drop", "drift", "labels"]
SegmentKind = Literal["fall", "behind_champion", "wrong", "weak", "hard"]
Need = Literal["positives", "negatives", "flagged", "unflagged"]
# Strict JSON has no infinity.
Number = Annotated[
    float, PlainSerializer(lambda x: str(x) if math.isinf(x) else x, float | Literal["inf", "-inf"], "json")
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Confusion(Record):
    """Rows, or with weights their totals, scaled to add up to the number of rows."""

    tp: int | float
    fn: int | float
    fp: int | float
    tn: int | float


class Estimate(Record):
    """A metric's value and interval, or the reason that it has none."""

    value: Number | None = None
    low: Number | None = None
    high: Number | None = None
    se: float | None = None
    no_skill: float | None = None
    method: str | None = None
    reason: str | None = None
    lacks: Need | None = None
    """The kind of row for want of which it is undefined. Code goes by this, and never by `reason`."""


class Finding(Record):
    """Something that a reader should know. Programs go by its code, since its words may change."""

    code: str
    level: Level
    text: str
    action: str = ""
    """What to do about it, if anything."""

    def __str__(self) -> str:
        return f"{self.text} {self.action}".rstrip()


class OwnMetric(Record):
    """What a report needs to show a metric that the user defined."""

    label: str
    meaning: str
    higher_is_better: bool
    formula: str | None
    """None for a Python function."""
    is_share: ClassVar[bool] = False
    is_ratio: ClassVar[bool] = False
    needs_probabilities: ClassVar[bool] = False


class Rule(Record):
    """One rule and how the model fared against it."""

    metric: str
    threshold: float
    status: Status
    reason: str
    kind: RuleKind = "configured"
    """Built in, against guessing or the champion; from the user's `rules`; from `max_drop` or `max_drift`; or
    the one that a run with no labels can never pass."""
    bound: Literal["min", "max"] = "min"
    severity: Literal["block", "warn"] = "block"
    against: str | None = None
    """What the threshold is measured from: a dummy, "champion", "last_pass" or "reference"."""
    of_class: str | None = None
    of_slice: str | None = None
    estimate: Estimate = Estimate()
    """What was held to the threshold. Against the champion, that is the difference."""
    rows_needed: int | None = None
    settled_by: str | None = None
    """For a rule that would pass but for an assumption, the option that settles it."""


class Decisions(Record):
    """How rows came to be flagged."""

    source: FlagSource
    cutoff: float | None = None
    reason: str


class Curve(Record):
    """A curve thinned for drawing. `area` is exact."""

    x: list[float]
    y: list[float]
    area: float


class Group(Record):
    """The figures of a class against the rest, or of a slice."""

    rows: int
    positives: int | None
    confusion: Confusion | None
    metrics: dict[str, Estimate]
    weak: str | None = None
    """The metric by which a slice is worse than the whole, by more than chance would make any of them."""


class Champion(Record):
    name: str
    decisions: Decisions
    confusion: Confusion
    metrics: dict[str, Estimate]
    difference: dict[str, Estimate]
    flipped: float
    """The share of rows that one model flags and the other does not."""
    curves: dict[str, Curve]


class Candidate(Record):
    name: str
    accuracy: float | None
    lr_plus: Estimate
    in_running: bool
    """Whether its accuracy is within two points of the best."""


class CutoffRow(Record):
    cutoff: float | None
    is_gate: bool
    flagged: float
    lr_plus: Estimate
    precision: float | None
    recall: float
    cost: float | None


class Bin(Record):
    rows: float
    score: float
    observed: float
    low: float
    high: float


class Calibration(Record):
    bins: list[Bin]
    prior: dict[str, float | None]
    """The losses of the dummy that always answers the share of positives."""


class Production(Record):
    prevalence: float
    precision: Estimate


class ScoreSketch(Record):
    """The share of rows at or under each of some scores, turned so that higher means positive."""

    scores: list[float]
    shares: list[float]
    positives: list[float] = []
    """The share of all rows that are positive and at or under each. A result of version 0.2 lacks them."""


class Standing(Record):
    value: Number
    low: Number
    high: Number
    threshold: float
    status: Status


class PastRun(Record):
    time: datetime
    verdict: Verdict
    rules: dict[str, Standing]


class History(Record):
    """This run among the same model's earlier ones."""

    earlier_runs: int
    change: str
    unchanged_since: datetime | None
    """When the very same predictions were first judged, if the last run had them too."""
    trend: list[PastRun]
    """The latest runs, oldest first and ending with this one."""


class Subject(Record):
    """One figure of all the rows, of a slice or of a class."""

    metric: str
    slice: dict[str, str] | None = None
    of_class: str | None = None


class Alarm(Subject):
    """A fall from the reference. A period is named by its start."""

    since: str
    """The period in which the fall most likely began."""
    raised: str
    before: float
    after: float
    """The worst level at which it has stayed."""
    latest: float
    """Its last level before any recovery. That is `after`, unless it has clearly improved."""
    low: float
    high: float
    """The interval of `latest`."""
    explains: float | None = None
    """For a slice, about how much of the same figure's fall on all the rows is its own."""
    recovered: str | None = None


class Track(Subject):
    """A figure in each of the monitor's `shown` periods, with its interval."""

    reference: float | None
    values: list[float | None]
    low: list[float | None]
    high: list[float | None]


class MonitorReference(Record):
    periods: int
    is_automatic: bool = True
    """False where the user named it."""
    first: str | None = None
    last: str | None = None
    source: str | None = None
    """The predictions on which the model was approved, in place of periods."""


class Monitor(Record):
    """Whether the model has got worse since its reference."""

    status: Literal["learning", "steady", "dropped"]
    summary: str
    headline: str | None = None
    """The leading alarm, in few enough words for a mail's subject."""
    alarms: list[Alarm] = []
    """Those that stand, the gravest first."""
    recovered: list[Alarm] = []
    """The latest of those that have ended, newest first."""
    reference: MonitorReference
    periods: int
    until: datetime | None = None
    """The end of the latest period that this run judged, by the clock of the run's time zone."""
    shown: list[str] = Field([], repr=False)
    tracks: list[Track] = Field([], repr=False)


class OneOf(Record):
    """The rows that have one of these values. None is a missing value, and an empty list stands for the rare ones."""

    column: str
    values: list[str | None]


class Range(Record):
    """The rows from `low` up to `high`, which is left out. Dates are text, and None is an open end."""

    column: str
    low: float | str | None
    high: float | str | None


class Segment(Record):
    """Rows on which the model is shown to do worse."""

    kind: SegmentKind
    where: list[OneOf | Range]
    rows: int
    positives: int | None
    metrics: dict[str, Estimate]
    """Less the luck that helped the search to find it."""
    against: dict[str, float | None]
    """The same figures on the other rows, for the champion, or before the fall."""
    odds_ratio: float | None = None
    """How many times the odds of a positive are what the same scores mean elsewhere, if that is clearly not 1."""
    cost: float
    """How much of the overall ROC-AUC, or with many classes accuracy, these rows take away."""


class Histogram(Record):
    """All that is kept of a column. Its counts are weighted, if the rows are."""

    kind: Literal["number", "category"]
    edges: list[float] = []
    names: list[str] = []
    counts: list[float]
    """One more than the edges, or than the names. The last is then for all the rare values."""
    unnamed: dict[str, float] = {}
    """The counts of the commonest rare values, by a digest of each. History keeps them, and a result does not."""
    missing: float = 0
    size: float
    """The effective sample size."""
    positives: list[float] = []
    negatives: list[float] = []
    """For scores, the labelled rows of each bin."""


class Share(Record):
    """The share of rows that some values have, in the reference and now."""

    where: OneOf | Range
    before: float
    after: float


class Drift(Record):
    """How far a column's values are from the reference's."""

    distance: float
    """The largest change in the share of rows that any range, or any set of categories, has."""
    low: float
    high: float
    moved: bool
    of: Literal["column", "scores", "flags"] = "column"
    change: Share | None = None
    """What moved. None also where that is many rare values, or numbers have become text, or the reverse."""
    is_new: bool = False
    """Whether the values that moved were rare or absent in the reference."""
    bins: list[Share] = Field([], repr=False)


class Mix(Record):
    """A fall, split by weighting the later rows so that they are like the reference's."""

    metric: str
    before: float
    after: float
    on_like_rows: Estimate
    columns: list[str]
    """Those whose mix has changed."""
    share: float
    """How much of the fall is that change."""


class EstimatedPeriod(Record):
    """A period's ROC-AUC as its scores alone suggest, and once its labels are in, as they show."""

    period: str
    rows: int
    estimated: Estimate
    actual: float | None = None


class Mistake(Record):
    """One row that the model got wrong."""

    mistake: Literal["missed", "false alarm", "wrong class"]
    id: int | str
    label: str
    prediction: str | None
    score: float | None


class Origin(Record):
    """Where a table came from, with nothing that may be a secret."""

    source: str | None = None
    sha256: str | None = None
    parts: int = 1
    sheet: str | None = None
    query: str | None = None
    parameters: dict[str, str] = {}


class Provenance(Origin):
    labels: Origin | None = None
    champion: Origin | None = None
    model: Origin | None = None
    """The saved model that made the predictions."""
    period: tuple[datetime, datetime] | None = None
    """The start and the end of the window, where the source names both."""
    columns: dict[str, str] = {}
    scores_are: Literal["confidences", "logits", "grades"] | None = None
    """What the scores had to be worked out from."""
    rows_excluded: int = 0
    """By --where."""
    rows_dropped: int = 0
    rows_unlabelled: int = 0
    labels_unmatched: int = 0
    options: dict[str, Any] = {}
    versions: dict[str, str] = {}
    time: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    """When the run was made."""

    @property
    def judged_at(self) -> datetime:
        """The time that the run judged, by which runs are dated and put in order."""
        if "date" not in self.options:
            return self.time
        given = {key: self.options[key] for key in self.options.keys() & {"date", "timezone"}}
        return Expectations.model_validate(given).judged_at(self.time).astimezone(UTC)


class Report(Record):
    """One run's figures. With the verdict "error", or with no labels, it has no metrics, and `summary` says why."""

    format: int = FORMAT
    verdict: Verdict
    name: str
    summary: str
    rows: int | None = None
    positives: int | None = None
    coverage: float | None = None
    positive_class: str | None = None
    confidence: float | None = None
    curve: Literal["roc", "pr"] | None = None
    curve_reason: str | None = None
    decisions: Decisions | None = None
    confusion: Confusion | None = None
    metrics: dict[str, Estimate] = {}
    own_metrics: dict[str, OwnMetric] = {}
    baselines: dict[str, dict[str, Number | None]] = {}
    baseline_reasons: dict[str, str] = {}
    rules: list[Rule] = []
    rows_needed: int | None = None
    findings: list[Finding] = []
    notes: list[str] = []
    """The findings in words. A result of version 0.2 has these alone."""
    card: CardSections = Field(default_factory=CardSections)
    provenance: Provenance = Field(default_factory=Provenance)
    effective_rows: dict[str, float] | None = None
    classes: dict[str, Group] = {}
    matrix: dict[str, dict[str, int | float]] = {}
    slices: dict[str, dict[str, Group]] = {}
    windows: str | None = None
    champion: Champion | None = None
    candidates: list[Candidate] = []
    cutoffs: list[CutoffRow] = []
    calibration: Calibration | None = None
    production: Production | None = None
    history: History | None = None
    monitor: Monitor | None = None
    segments: list[Segment] = []
    drift: dict[str, Drift] = {}
    drift_of: str | None = None
    """Which rows were set beside which reference, in words."""
    mix: Mix | None = None
    estimated: dict[str, Estimate] = {}
    """For the rows that have no label yet. No rule may use them."""
    estimated_periods: list[EstimatedPeriod] = Field([], repr=False)
    mistakes: SkipJsonSchema[list[Mistake] | None] = Field(None, exclude=True, repr=False)
    """They are rows, so they are never written with the rest."""
    profile: dict[str, Histogram] = Field({}, repr=False)
    """By role, so that this result can be a later run's reference."""
    scores: ScoreSketch | None = None
    curves: dict[Literal["roc", "pr", "pr_negatives", "gains"], Curve] = {}

    def with_findings(self, more: Iterable[Finding]) -> Self:
        """A copy with these findings added: the gravest first, and otherwise in the order in which they came."""
        findings = sorted([*self.findings, *more], key=lambda finding: get_args(Level).index(finding.level))
        return self.model_copy(update={"findings": findings, "notes": list(map(str, findings))})

    @property
    def alarm_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == "alarm"]

    @property
    def recoveries(self) -> list[str]:
        return [finding.text for finding in self.findings if finding.code == "recovered"]

    @property
    def remarks(self) -> list[str]:
        """The notes other than alarms and recoveries, which reports put first and apart."""
        return [note for note in self.notes[len(self.alarm_findings) :] if note not in self.recoveries]

    @property
    def awaits_labels(self) -> bool:
        return any(rule.kind == "labels" for rule in self.rules)

    @property
    def default_rules(self) -> list[Rule]:
        """The two rules that every class must meet."""
        return [rule for rule in self.rules if rule.kind == "default"]

    @property
    def gated_metrics(self) -> list[str]:
        """The metrics of the default rules."""
        return list(dict.fromkeys(rule.metric for rule in self.default_rules))

    @property
    def predicted_classes(self) -> list[str]:
        """The columns of `matrix`."""
        has_strays = any(NO_CLASS in row for row in self.matrix.values())
        return [*self.matrix, NO_CLASS] if has_strays else list(self.matrix)

    @model_validator(mode="after")
    def _require_figures(self) -> Self:
        has_figures = self.rules and (self.confusion or self.classes) and self.metrics and self.decisions
        if not (has_figures or self.verdict == "error" or (self.awaits_labels and self.verdict != "pass")):
            raise ValueError("it has a verdict but not the figures behind it")
        if self.verdict != "error" and not (self.rows and 0 <= (self.positives or 0) <= self.rows):
            raise ValueError("it has a verdict but no rows")
        return self
