"""The ceiling on drift, and the rule that rows without labels can never meet."""

from liftgate.analyses.explain.drift import Drifted
from liftgate.reporting.drift import subject_of
from liftgate.schemas.result import WORST_FIRST, Drift, Estimate, Rule, Status
from liftgate.text import brief, number

NO_LABELS = Rule(
    kind="labels",
    metric="labels",
    threshold=1,
    status="inconclusive",
    reason="No row has a label yet. The rules need them, and an estimate never passes one.",
)
_OUTCOMES = {
    "pass": "is shown to be at most",
    "fail": "is over",
    "inconclusive": "is not shown to be at most",
}


def drift_rule(drifted: Drifted | None, ceiling: float) -> Rule:
    """One rule, on whichever has drifted furthest. It passes only if all are shown to be under the ceiling."""
    drift: dict[str, Drift] = drifted.section.fields.get("drift", {}) if drifted else {}
    unmeasured = drifted.unmeasured if drifted else None
    rule = Rule(
        kind="drift", metric="drift", threshold=ceiling, bound="max", status="inconclusive", reason=""
    )
    name = min(
        drift,
        key=lambda one: (WORST_FIRST.index(_status(drift[one], ceiling)), -drift[one].distance),
        default=None,
    )
    if name is None or (unmeasured and _status(drift[name], ceiling) != "fail"):
        return rule.model_copy(
            update={"reason": unmeasured or "There is nothing whose drift can be measured."}
        )
    own, status = drift[name], _status(drift[name], ceiling)
    reason = (
        f"The largest drift is that of {subject_of(name, own)}: {number(own.distance)} "
        f"({number(own.low)} to {number(own.high)}). It {_OUTCOMES[status]} {brief(ceiling)}."
    )
    if status == "inconclusive":
        reason += " More rows would narrow that, here and in the reference."
    estimate = Estimate(value=own.distance, low=own.low, high=own.high)
    return rule.model_copy(update={"status": status, "reason": reason, "estimate": estimate})


def _status(drift: Drift, ceiling: float) -> Status:
    """Chance alone makes a distance more than 0, so one that it could explain does not fail."""
    if drift.high <= ceiling:
        return "pass"
    return "fail" if drift.distance > ceiling and drift.low > 0 else "inconclusive"
