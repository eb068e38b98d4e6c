"""The ROC and PR charts, for the card and for mail."""

from dataclasses import dataclass, replace

from liftgate.reporting.plots import Mark, Point
from liftgate.schemas.result import Bin, Confusion, Curve, Report
from liftgate.text import brief, number, rough_percent


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    x_label: str
    y_label: str
    curve: Curve | None
    area: str
    no_skill: tuple[float, float]
    """The height of the guessing line at each side."""
    no_skill_label: str
    point: Point | None
    point_label: str
    gate_slope: float | None = None
    """On ROC axes, points above a line of this slope meet the LR+ threshold."""
    top: float = 1.0
    right: float = 1.0
    rival: Curve | None = None
    bins: tuple[Bin, ...] = ()

    @property
    def x_ticks(self) -> list[str]:
        return _percentages(self.right)

    @property
    def y_ticks(self) -> list[str]:
        return _percentages(self.top)

    @property
    def marks(self) -> list[Mark]:
        """From the back to the front."""
        guess = [(0, self.no_skill[0]), (self.right, self.no_skill[1])]
        marks = [Mark("line", guess, "muted", 1.5, (4, 3), label=self.no_skill_label)]
        if slope := self.gate_slope:
            end = min(1, 1 / slope)
            gate: list[Point] = [(0, 0), (end, end * slope)]
            marks.append(Mark("line", gate, "pass", 1.5, (1, 2.5), label=f"LR+ of {brief(slope)}"))
            if not self.curve:
                marks.append(Mark("area", [*gate, (end, 1), (0, 1)], "pass", opacity=0.1))
        if self.rival:
            marks.append(Mark("line", _points(self.rival), "rival", 1.75, label="Champion"))
        if self.curve:
            line = _points(self.curve)
            marks.append(Mark("area", [(line[0][0], 0), *line, (line[-1][0], 0)], "accent", opacity=0.1))
            marks.append(Mark("line", line, "accent", 2.25, label="Model"))
        if self.bins:
            ends = [(one.score, end) for one in self.bins for end in (one.low, min(one.high, self.top))]
            marks.append(Mark("bars", ends, "accent", 3, opacity=0.4))
            shares = [(one.score, one.observed) for one in self.bins]
            marks.append(Mark("dots", shares, "ink", 7, label=self.point_label))
        if self.point:
            marks.append(Mark("dots", [self.point], "panel", 15))
            marks.append(Mark("dots", [self.point], "ink", 11, label=self.point_label))
        return marks


def _percentages(end: float) -> list[str]:
    return [f"{end * step * 25:g}%" for step in range(5)]


def _points(curve: Curve) -> list[Point]:
    return list(zip(curve.x, curve.y, strict=True))


def charts(report: Report) -> list[Chart]:
    """The charts that this result supports, with the leading one first."""
    cells = report.confusion
    if cells is None or not (cells.tp + cells.fn and cells.fp + cells.tn):
        return []
    rivals = report.champion.curves if report.champion else {}
    drawn = [replace(_roc(report, cells), rival=rivals.get("roc"))]
    if pr := report.curves.get("pr"):
        drawn.insert(0 if report.curve == "pr" else 1, _pr(pr, rivals.get("pr"), cells, "positives"))
    if rare := report.curves.get("pr_negatives"):
        drawn.insert(
            0,
            _pr(
                rare,
                rivals.get("pr_negatives"),
                Confusion(tp=cells.tn, fn=cells.fp, fp=cells.fn, tn=cells.tp),
                "negatives",
            ),
        )
    return drawn


def _roc(report: Report, cells: Confusion) -> Chart:
    curve = report.curves.get("roc")
    point = cells.fp / (cells.fp + cells.tn), cells.tp / (cells.tp + cells.fn)
    return Chart(
        name="roc",
        title="ROC curve" if curve else "The predictions on ROC axes",
        x_label="Negatives flagged (FPR)",
        y_label="Positives found (recall)",
        curve=curve,
        area=f"ROC-AUC {number(curve.area)}" if curve else "",
        no_skill=(0, 1),
        no_skill_label="Guessing",
        point=point,
        point_label=f"Flags {rough_percent(point[1])} of positives, {rough_percent(point[0])} of negatives",
        gate_slope=next((rule.threshold for rule in report.default_rules if rule.metric == "lr_plus"), None),
    )


def _pr(curve: Curve, rival: Curve | None, cells: Confusion, kind: str) -> Chart:
    prevalence = (cells.tp + cells.fn) / (cells.tp + cells.fn + cells.fp + cells.tn)
    point, label = None, ""
    if cells.tp + cells.fp:
        point = cells.tp / (cells.tp + cells.fn), cells.tp / (cells.tp + cells.fp)
        label = f"Finds {rough_percent(point[0])} at {rough_percent(point[1])} precision"
    highest = max(*curve.y, *(rival.y if rival else ()), point[1] if point else 0)
    return Chart(
        name="pr" if kind == "positives" else "pr_negatives",
        title="Precision-recall curve" + (" of the negatives" if kind == "negatives" else ""),
        x_label=f"{kind.capitalize()} found (recall)",
        y_label="Precision",
        curve=curve,
        area=f"PR-AUC {number(curve.area)}",
        no_skill=(prevalence, prevalence),
        no_skill_label=f"Guessing: {rough_percent(prevalence)}",
        point=point,
        point_label=label,
        top=_round_top(highest),
        rival=rival,
    )


def _round_top(highest: float) -> float:
    return next(top for top in (0.04, 0.2, 0.4, 1.0) if top >= min(highest, 1))


def advice_charts(report: Report) -> list[Chart]:
    """The gains curve, and for probabilities the reliability diagram."""
    gate = next(row for row in report.cutoffs if row.is_gate)
    gains = Chart(
        name="gains",
        title="Gains",
        x_label="Rows flagged",
        y_label="Positives found",
        curve=report.curves["gains"],
        area="",
        no_skill=(0, 1),
        no_skill_label="Guessing",
        point=(gate.flagged, gate.recall),
        point_label=f"Finds {rough_percent(gate.recall)} in {rough_percent(gate.flagged)} of rows",
    )
    if report.calibration is None:
        return [gains]
    top = _round_top(max(max(one.score, one.observed) for one in report.calibration.bins))
    reliability = Chart(
        name="reliability",
        title="Reliability",
        x_label="Mean score",
        y_label="Share that are positive",
        curve=None,
        area="",
        no_skill=(0, top),
        no_skill_label="Calibrated",
        point=None,
        point_label="About a tenth of rows",
        top=top,
        right=top,
        bins=tuple(report.calibration.bins),
    )
    return [gains, reliability]
