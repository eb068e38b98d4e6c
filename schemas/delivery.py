"""The options that say who hears of a run, and when runs happen."""

from email.utils import getaddresses
from re import fullmatch
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from liftgate.schemas.declare import Strict, option
from liftgate.schemas.values import Duration, OneOrMore


def _address(text: str) -> str:
    found = getaddresses([text])
    if (
        len(found) != 1
        or not text.isprintable()
        or not fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", found[0][1])
    ):
        raise ValueError("it should be one address, such as ann@example.com")
    if not found[0][1].isascii():
        raise ValueError("it should be an address in ASCII letters")
    return text


Address = Annotated[str, AfterValidator(_address)]


class OAuth(Strict):
    """An application that logs in with an access token. The SMTP password is then its client secret."""

    token_url: str = Field(pattern=r"^https://[^\s@?#]+$")
    client_id: str
    scope: str = "https://outlook.office365.com/.default"


class Smtp(Strict):
    """The mail server. LIFTGATE_SMTP_HOST and so on override each key."""

    host: str | None = Field(None, pattern=r"^([\w.-]+|[0-9a-fA-F:]+)$")
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str | None = None
    sender: Address | None = Field(None, alias="from")
    password_block: str | None = None
    oauth: OAuth | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_password(cls, values: Any) -> Any:
        if isinstance(values, dict) and "password" in values:
            raise ValueError(
                "a password does not belong in the configuration. Set LIFTGATE_SMTP_PASSWORD, or name a Prefect "
                "Secret block with password_block"
            )
        return values

    @model_validator(mode="after")
    def _never_in_the_clear(self) -> Self:
        if self.user and self.security == "none":
            raise ValueError(
                "a login with security none would send the password in the clear. Use starttls or tls"
            )
        return self


class Delivery(Strict):
    topic = "Mail and chat"

    email: Annotated[list[Address], OneOrMore] = option(
        [], "Mail the report here; repeat it for each.", "ADDRESS", True
    )
    notify: Annotated[list[str], OneOrMore] = option(
        [], "An Apprise URL for Slack, Teams or a webhook; repeat it for each.", "URL", True
    )
    notify_on: Literal["always", "failure", "change"] = option(
        "always",
        "Send for every run, for an alarm or anything but a pass, or when the verdict or an alarm changes.",
        "always|failure|change",
    )
    smtp: Smtp = Field(
        default_factory=Smtp, description="The mail server: its host, port, security and user."
    )


class Schedule(Strict):
    topic = "Schedule"

    cron: str | None = option(
        None, "When `serve` runs the gate, in --timezone: 0 7 * * * is 07:00 daily.", "CRON"
    )
    interval: Duration | None = option(None, "How often `serve` runs the gate, in place of --cron.", "SPAN")
    time_limit: Duration = option(
        "6h", "When a scheduled run is given up, so that the next can start.", "SPAN", validate_default=True
    )
