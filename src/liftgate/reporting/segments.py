"""A segment in words."""

from liftgate.reporting.alarms import day, in_a_sentence
from liftgate.schemas.result import OneOf, Range, Segment
from liftgate.statistics.metrics import METRICS
from liftgate.text import count, number, printable, quoted, rough_percent, score_text

_MOST_VALUES = 4
TITLES = {
    "fall": "The fall is here",
    "behind_champion": "Worse than the champion",
    "wrong": "The model is wrong here",
    "weak": "The model does worse here",
    "hard": "These rows are hard",
}
HELD_TO = dict.fromkeys(TITLES, "elsewhere") | {"fall": "before", "behind_champion": "for the champion"}
_LEADS = {
    "fall": "The fall is where {}",
    "behind_champion": "The model is worse than its champion where {}",
    "wrong": "The model is wrong where {}",
    "weak": "The model does worse where {}",
    "hard": "The model says little, though it does not mislead, where {}",
}


def _end(end: float | str) -> str:
    if isinstance(end, str):
        return day(end)
    text = f"{end:,.12g}" if abs(end) >= 10_000 else score_text(end, 12)
    return (text if len(text) < 12 or abs(end) >= 10_000 else score_text(end, 6)).replace("-", "−")


def values_of(where: OneOf | Range) -> str:
    """Such as "61 or more", or "missing"."""
    if isinstance(where, OneOf):
        texts = ["missing" if value is None else quoted(value, 40) for value in where.values[:_MOST_VALUES]]
        more = [f"{len(where.values) - _MOST_VALUES} others"] if len(where.values) > _MOST_VALUES else []
        return " or ".join([*texts, *more]) or "a rare value"
    is_date = isinstance(where.low or where.high, str)
    if where.low is None:
        return "known" if where.high is None else f"{'before' if is_date else 'under'} {_end(where.high)}"
    if where.high is None:
        return f"{_end(where.low)} or {'later' if is_date else 'more'}"
    return f"from {_end(where.low)} to {'before' if is_date else 'under'} {_end(where.high)}"


def where_of(segment: Segment) -> str:
    return " and ".join(f"{printable(one.column[:60])} is {values_of(one)}" for one in segment.where)


def figure(metric: str, value: float) -> str:
    return rough_percent(value) if METRICS[metric].is_share else number(value, 2)


def telling_metrics(segment: Segment) -> list[str]:
    """Those that are clearly worse in the segment, or else the one that is furthest behind."""
    known = {
        name: (estimate, against)
        for name, estimate in segment.metrics.items()
        if estimate.value is not None and (against := segment.against.get(name)) is not None
    }
    worse = [name for name, (estimate, against) in known.items() if (estimate.high or 0) < against]
    return worse or sorted(known, key=lambda name: (known[name][0].value or 0) - known[name][1])[:1]


def about_segment(segment: Segment) -> str:
    def compared(name: str, is_first: bool) -> str:
        ours, theirs = (
            figure(name, value or 0) for value in (segment.metrics[name].value, segment.against[name])
        )
        label = in_a_sentence(METRICS[name].label)
        return (
            f"{label} is {ours}, against {theirs} {HELD_TO[segment.kind]}"
            if is_first
            else f"{label} {ours}, against {theirs}"
        )

    figures = "; ".join(compared(name, not place) for place, name in enumerate(telling_metrics(segment)))
    told = f"{_LEADS[segment.kind].format(where_of(segment))} ({count(segment.rows, 'row')}): {figures}."
    if segment.odds_ratio is None:
        return told
    ratio = segment.odds_ratio
    times, side = max(ratio, 1 / max(ratio, 1e-9)), "higher" if ratio > 1 else "lower"
    odds = f"far {side}" if times > 100 else f"{times:.1f} times {side}"
    return f"{told} The odds of a positive are {odds} there than the scores say."
