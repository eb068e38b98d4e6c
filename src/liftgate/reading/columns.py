"""Which row is the header, and which column plays which role."""

import re
from collections.abc import Sequence

from liftgate.errors import InputError
from liftgate.schemas.options import Columns
from liftgate.text import listing, quoted, suggestion

USUAL_NAMES = {
    "label": ("y_true", "label", "target", "truth", "actual", "true_label", "ground_truth", "y_test"),
    "score": (
        *("y_score", "score", "probability", "proba", "prob", "y_prob", "y_proba", "y_pred_proba"),
        *("predicted_probability", "prediction_score", "anomaly_score", "outlier_score"),
    ),
    "prediction": ("y_pred", "prediction", "predicted", "pred", "predicted_label", "prediction_label"),
}
HEADER_SEARCH_ROWS = 100
NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?%?\s*")
MAX_COLUMNS = 50_000

Wanted = dict[str, str | None]
"""Each role to find, with the name that the user gave its column, or None to go by the usual names."""


def wanted_columns(options: Columns, labels_apart: bool = False) -> list[Wanted]:
    """What to find among the predictions, and then among the labels if they are apart."""
    named = {"id": options.id, "time": options.time}
    wanted = {"label": options.label, "score": options.score, "prediction": options.prediction}
    wanted = {role: name for role, name in wanted.items() if name != "" or role == "label"}
    wanted |= {role: name for role, name in named.items() if name}
    if not labels_apart:
        return [wanted]
    if not options.id:
        raise InputError(
            "Labels are matched to predictions by id, never by position. Name its column with --id."
        )
    label = wanted.pop("label")
    return [wanted, {"label": label, "id": options.id}]


def same_columns(first: dict[str, str], second: dict[str, str]) -> bool:
    return first.keys() == second.keys() and all(
        _key(name) == _key(second[role]) for role, name in first.items()
    )


def _key(name: str) -> str:
    return re.sub(r"""[\s_\-"'\ufeff\u200b]+""", "", name).casefold()


def _keys(role: str, given: str | None) -> set[str]:
    return set(map(_key, [given] if given else USUAL_NAMES[role]))


def has_usual_name(name: str, role: str) -> bool:
    return _key(name) in _keys(role, None)


def best_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[int, int]:
    """The most roles that one row names, and the first such row. Those above it are titles."""
    refuse_many_columns(max(map(len, rows), default=0))
    roles = [_keys(role, given) for role, given in wanted.items()]
    named = [sum(not keys.isdisjoint(cells) for keys in roles) for cells in (set(map(_key, r)) for r in rows)]
    if any(named):
        # The first that could be a header: a later, wider one must not turn the rows before it into titles.
        return max(named), next(place for place, found in enumerate(named) if found >= min(max(named), 2))
    # With no name to go by, titles are the rows that are narrower than most.
    widths = [sum(1 for cell in row if cell.strip()) for row in rows]
    usual = max(filter(None, widths), key=widths.count, default=0)
    return 0, next((place for place, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2))), 0)


def refuse_rows_above(rows: Sequence[Sequence[str]], place: int, wanted: Wanted) -> None:
    """What stands above the header is skipped as titles, so none of it may be a row of the table."""
    header = rows[place]
    found = {
        role: i
        for role, given in wanted.items()
        for i, name in enumerate(header)
        if _key(name) in _keys(role, given)
    }
    column = found.get("label", found.get("prediction"))
    above, below = (
        [row for row in part if len(row) == len(header)] for part in (rows[:place], rows[place + 1 :])
    )
    if column is not None and below:
        is_data = not ({row[column] for row in below} - {""}).isdisjoint(row[column] for row in above)
    else:
        is_data = any(all(row) and NUMBER.fullmatch(row[i]) for row in above for i in found.values())
    if is_data:
        raise InputError(
            f"there are rows of data above the header, which is row {place + 1}. Move it to the top."
        )


def find_columns(header: list[str], wanted: Wanted) -> dict[str, int]:
    """Each role's place in the header. Score or prediction may be absent, but not both."""
    refuse_many_columns(len(header))
    places: dict[str, int] = {}
    # Named columns go first, so that `--score prediction` keeps that column from being found twice.
    for role, given in sorted(wanted.items(), key=lambda item: not item[1]):
        keys = _keys(role, given)
        matches = [i for i, name in enumerate(header) if _key(name) in keys]
        if given:
            matches = [i for i in matches if header[i] == given] or matches
        else:
            matches = [i for i in matches if i not in places.values()]
        if len(matches) > 1:
            raise _ambiguity(role, [header[i] for i in matches])
        if matches and matches[0] in places.values():
            other = next(name for name, place in places.items() if place == matches[0])
            raise InputError(f"--{other} and --{role} both name {quoted(header[matches[0]])}. Change one.")
        if matches:
            places[role] = matches[0]
        elif given:
            hint = suggestion(given, header) or " Check its spelling."
            raise _not_found(f"there is no column {quoted(given)} for --{role}.{hint}", header)
        elif role == "label":
            raise _not_found(
                f"no {'other ' * bool(places)}column has a usual name for the labels. Name it with --label.",
                header,
                role,
            )
    if wanted.keys() != {"label", "id"} and not places.keys() & {"score", "prediction"}:
        raise _not_found(
            "no column has a usual name for scores or predictions. Name one with --score or --prediction.",
            header,
            "score" if "score" in wanted else "prediction",
        )
    return {role: places[role] for role in wanted if role in places}


def refuse_many_columns(found: int) -> None:
    if found > MAX_COLUMNS:
        raise InputError(
            f"it has more than {MAX_COLUMNS:,} columns. Export one row for each prediction, and fewer columns."
        )


def _ambiguity(role: str, names: list[str]) -> InputError:
    if len(set(names)) < len(names):
        return InputError(f"the column name {quoted(names[0])} is repeated. Give each column its own name.")
    return InputError(f"{listing(names)} could each be the {role}. Choose one with --{role}.", option=role)


def _not_found(message: str, header: list[str], option: str | None = None) -> InputError:
    # A file with no header has a data row in its place, so the names count as a sample.
    return InputError(message, f"The columns are {listing(header, 30)}.", option)
