"""The parts that a column can play. One that there may be many of carries a name: slice:region."""

from collections.abc import Iterable
from typing import Literal

from liftgate.schemas.declare import flag

Kind = Literal["class", "number", "id", "raw"]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("label", "prediction", "champion_prediction", "champion_label"), "class"),
    **dict.fromkeys(("score", "champion_score", "candidate", "weight", "count"), "number"),
    **dict.fromkeys(("id", "cluster"), "id"),
}
# These gate nothing by themselves, so a gap in one must not take a row from the gate.
NEVER_DROPS = ("slice", "explain", "candidate", "watched", "champion_label")
CLASS_ROLES = tuple(role for role, kind in _KINDS.items() if kind == "class")


def base_of(role: str) -> str:
    return role.partition(":")[0]


def kind_of(role: str) -> Kind:
    """Times and slices stay raw until all their rows are in, since only then can they be read rightly."""
    return _KINDS.get(base_of(role), "raw")


def option_of(role: str) -> str:
    return flag(base_of(role))


def named(roles: Iterable[str], base: str) -> dict[str, str]:
    """The roles of one base, by their names."""
    return {role.partition(":")[2]: role for role in roles if role.startswith(f"{base}:")}
