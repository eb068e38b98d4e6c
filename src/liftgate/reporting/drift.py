"""Drift, and the split of a fall, in words."""

import math

from liftgate.reporting.alarms import in_a_sentence
from liftgate.reporting.segments import figure, values_of
from liftgate.schemas.result import FLAG_NAMES, Drift, Mix, OneOf, Range, Share
from liftgate.statistics.metrics import METRICS
from liftgate.text import listing, number, quoted, rough_percent

FLAG_RATE = "flag_rate"
"""The key of the model's decisions among the columns."""


def moved_columns(drift: dict[str, Drift]) -> list[str]:
    """The furthest first, with the model's own outputs last, since they only follow."""
    moved = [name for name, one in drift.items() if one.moved]
    return sorted(moved, key=lambda name: (drift[name].of != "column", -drift[name].distance))


def subject_of(name: str, drift: Drift) -> str:
    return {"column": quoted(name), "scores": "the scores", "flags": "the model's decisions"}[drift.of]


def change_of(drift: Drift) -> str:
    """Such as this: It is missing in 30% of rows, up from 2%."""
    change = drift.change
    if change is None:
        return (
            "Many rare values have changed their shares."
            if drift.bins
            else "It has changed between numbers and text."
        )
    if (
        drift.of == "flags"
        and isinstance(change.where, OneOf)
        and set(change.where.values) <= set(FLAG_NAMES)
    ):
        if change.where.values[:1] != [FLAG_NAMES[True]]:
            change = change.model_copy(update={"before": 1 - change.before, "after": 1 - change.after})
        return f"The model flags {_move(change)}."
    lead = {"column": "It is", "scores": "They are", "flags": "The model predicts"}[drift.of]
    values = values_of(change.where)
    if drift.is_new and isinstance(change.where, OneOf):
        values = f"{values}, which is new," if change.where.values else "a new or rare value"
    return f"{lead} {values} in {_move(change)}."


def label_of(share: Share) -> str:
    """A bin's name in a chart."""
    where = share.where
    if isinstance(where, Range):
        return values_of(where).removeprefix("from ").replace(" to under ", " to ")
    return (where.values[0] or "(missing)")[:40] if where.values else "(others)"


def _move(change: Share) -> str:
    direction = "up" if change.after > change.before else "down"
    return f"{rough_percent(change.after)} of rows, {direction} from {rough_percent(change.before)}"


def about_drift(name: str, drift: Drift) -> str:
    lead = {"column": f"{quoted(name)} has drifted. ", "scores": "The scores have drifted. ", "flags": ""}[
        drift.of
    ]
    return lead + change_of(drift)


def about_mix(mix: Mix) -> str:
    before, after, like = (
        _figure(mix.metric, value or 0) for value in (mix.before, mix.after, mix.on_like_rows.value)
    )
    fall = f"the fall in {in_a_sentence(METRICS[mix.metric].label)}, from {before} to {after},"
    if not mix.columns:
        return f"None of {fall} is a change in the mix of these columns. The model does worse on like rows."
    tenths = round(mix.share * 10)
    share = {0: "Little", 10: "Nearly all"}.get(tenths, f"About {tenths}0%")
    # The reference has a margin of its own, which is taken to be as wide.
    value, high = mix.on_like_rows.value or 0, mix.on_like_rows.high or 1
    is_worse = mix.before - value > math.sqrt(2) * (high - value)
    rest = (
        ""
        if tenths == 10
        else f" The rest {'is the model doing worse on like rows' if is_worse else 'may be chance'}."
    )
    return (
        f"{share} of {fall} is a change in the mix of {listing(mix.columns, 4)}: "
        f"with the reference's mix it would be {like}.{rest}"
    )


def _figure(metric: str, value: float) -> str:
    return figure(metric, value) if METRICS[metric].is_share else number(value)
