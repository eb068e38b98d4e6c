"""A sentence on each part of a result that a short report has no room to show."""

from datetime import time, timedelta

from liftgate.reporting.columns import about_columns
from liftgate.schemas.result import Report
from liftgate.text import brief, moment, number, percent, quoted, rough_percent


def about_rivals(report: Report) -> list[str]:
    found = []
    if champion := report.champion:
        share = percent(champion.flipped)
        found.append(f"The model and its champion, {champion.name}, decide differently on {share} of rows.")
    if ranked := report.candidates:
        found.append(f"Of {len(ranked)} candidates, {ranked[0].name} ranks first.")
    return found


def about_monitor(report: Report) -> list[str]:
    """An alarm speaks for itself, and one period is not yet a history."""
    monitor = report.monitor
    is_news = monitor and monitor.status != "dropped" and (monitor.periods != 1 or monitor.status == "steady")
    return [f"The monitor is {monitor.status}. {monitor.summary}"] if monitor and is_news else []


def about_use(report: Report) -> list[str]:
    found = []
    if report.production and report.production.precision.value is not None:
        precision = report.production.precision
        value, low, high = (percent(share or 0) for share in (precision.value, precision.low, precision.high))
        prevalence = rough_percent(report.production.prevalence)
        found.append(
            f"With {prevalence} positives in production, expect a precision of {value} ({low} to {high})."
        )
    if costs := [(row.cost, row.flagged) for row in report.cutoffs if row.cost is not None]:
        cost, flagged = min(costs)
        found.append(
            f"The cheapest cutoff tried flags {percent(flagged)} of rows and costs {brief(cost)} a row."
        )
    if report.calibration:
        prior = {name: number(value or 0) for name, value in report.calibration.prior.items()}
        ours = {name: number(report.metrics[name].value or 0) for name in prior}
        found.append(
            f"As probabilities, the scores have a Brier score of {ours['brier']} and a log loss of {ours['log_loss']}. "
            f"Always answering the base rate gets {prior['brier']} and {prior['log_loss']}; lower is better."
        )
    return found


def about_period(report: Report) -> list[str]:
    if not report.provenance.period:
        return []
    start, end = report.provenance.period
    # With no column of times, nothing shows that the source gave the rows that it was asked for.
    lead = (
        "The rows are those" if "time" in report.provenance.columns else "The source was asked for the rows"
    )
    if start.time() != time() or end.time() != time():
        return [f"{lead} from {moment(start)} to {moment(end)}."]
    first, last = (f"{day.day} {day:%b %Y}" for day in (start, end - timedelta(1)))
    return [f"{lead} of {first}." if first == last else f"{lead} of {first} to {last}."]


def about_source(report: Report) -> list[str]:
    origin = report.provenance
    sheet = [f"The rows are from the sheet {quoted(origin.sheet)}."] if origin.sheet else []
    return [*sheet, about_columns(origin)] if origin.columns else sheet


def asides(report: Report) -> list[str]:
    groups = [group for column in report.slices.values() for group in column.values()]
    # Weak ones are among the notes.
    even = (
        [f"No slice stands out as weak, among {len(groups):,}."]
        if groups and not any(g.weak for g in groups)
        else []
    )
    about_rows = about_source(report) + about_period(report)
    return about_monitor(report) + about_rows + about_rivals(report) + even + about_use(report)
