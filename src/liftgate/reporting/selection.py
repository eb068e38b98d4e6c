"""Which of many rules, classes and slices a report shows. result.json and junit.xml have them all."""

from collections import Counter

from liftgate.schemas.result import WORST_FIRST, Finding, Group, Report, Rule
from liftgate.text import count, joined

_MOST_RULES = 10
_MOST_SLICE_ROWS = 48
_MOST_CLASSES = 20


def shown_rules(report: Report) -> tuple[list[Rule], str]:
    """All the rules, or the worst few and a sentence on the rest."""
    if len(report.rules) <= _MOST_RULES:
        return report.rules, ""
    ranked = sorted(
        report.rules, key=lambda r: (r.status == "pass", r.severity == "warn", WORST_FIRST.index(r.status))
    )
    shown = max(sum(rule.status != "pass" for rule in ranked[:_MOST_RULES]), 4)
    rest = Counter(map(status_word, ranked[shown:]))
    parts = joined([f"{size:,} {status}" for status, size in rest.items()])
    return ranked[:shown], f"There are {count(rest.total(), 'more rule')} in result.json: {parts}."


def in_place_of_figures(report: Report) -> list[Finding]:
    """What leads the card of a run that has no labels."""
    codes = ("drift", "output_drift", "estimated_drop", "estimate") if report.awaits_labels else ()
    return [finding for finding in report.findings if finding.code in codes]


def status_word(rule: Rule) -> str:
    return "warning" if rule.severity == "warn" and rule.status != "pass" else rule.status


def breaches(report: Report) -> list[Rule]:
    """The rules that only warn and are not met, those that fail first."""
    found = [rule for rule in report.rules if status_word(rule) == "warning"]
    return sorted(found, key=lambda rule: rule.status != "fail")


def rule_title(rule: Rule) -> str:
    """What a rule is about, without its threshold."""
    parts = {"against": rule.against, "of": rule.of_class, "where": rule.of_slice}
    return " ".join([rule.metric, *(f"{word} {part[:200]}" for word, part in parts.items() if part)])


def junit_names(report: Report) -> list[str]:
    """A name for each rule. GitLab shows only the first test of each name."""
    names, uses = [], Counter[str]()
    for rule in report.rules:
        name = rule_title(rule)
        # A threshold that is worked out from the rows would rename the test in every run.
        if rule.kind == "configured" and not rule.against:
            name += f" {rule.bound} {rule.threshold:g}"
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def headline(report: Report) -> str:
    """The metric by which slices are ranked."""
    return "accuracy" if report.classes else "roc_auc"


def shown_slices(report: Report) -> dict[str, list[tuple[str, Group]]]:
    """The weakest slices of each column, but the latest windows in order of time, unless the monitor draws them."""

    def weakness(entry: tuple[str, Group]) -> tuple[bool, float]:
        value = entry[1].metrics[headline(report)].value
        return not entry[1].weak, 2.0 if value is None else value

    listed = [column for column in report.slices if not (report.monitor and column == report.windows)]
    columns = sorted(listed, key=lambda column: not any(g.weak for g in report.slices[column].values()))[:12]
    each = min(_MOST_SLICE_ROWS // max(len(columns), 1), 15)
    entries = {column: list(report.slices[column].items()) for column in columns}
    return {
        column: found[-each:] if column == report.windows else sorted(found, key=weakness)[:each]
        for column, found in entries.items()
    }


def shown_classes(report: Report) -> list[tuple[str, Group]]:
    return sorted(report.classes.items(), key=lambda entry: entry[1].metrics["lr_plus"].low or 0)[
        :_MOST_CLASSES
    ]


def worst_confusions(report: Report) -> list[tuple[str, str, float]]:
    wrong = [
        (truth, guess, size)
        for truth, row in report.matrix.items()
        for guess, size in row.items()
        if guess != truth
    ]
    return sorted(wrong, key=lambda cell: -cell[2])[:10]
