"""What the mail server is logged in to with: a password, or an OAuth access token."""

import json
import os
from collections.abc import Callable
from urllib.parse import urlencode
lazy from urllib.error import HTTPError
lazy from urllib.request import urlopen

from liftgate.errors import RunError
from liftgate.schemas.delivery import OAuth, Smtp

Secrets = Callable[[str], str]
"""Looks up a secret by its name."""
_TIMEOUT_SECONDS = 30


def credential(smtp: Smtp, secret: Secrets) -> str:
    if not smtp.user:
        return ""
    password = os.environ.get("LIFTGATE_SMTP_PASSWORD") or (
        smtp.password_block and secret(smtp.password_block)
    )
    if not password:
        raise RunError(
            "the SMTP user has no password. Set LIFTGATE_SMTP_PASSWORD, or password_block under [smtp]"
        )
    return _access_token(smtp.oauth, password) if smtp.oauth else password


def _access_token(oauth: OAuth, client_secret: str) -> str:
    """By the client credentials grant of RFC 6749, section 4.4."""
    form = {"client_id": oauth.client_id, "client_secret": client_secret, "scope": oauth.scope}
    body = urlencode({"grant_type": "client_credentials", **form}).encode()
    try:
        with urlopen(oauth.token_url, body, _TIMEOUT_SECONDS) as answer:
            return str(json.load(answer)["access_token"])
    except HTTPError as error:
        cause = f"answered with status {error.code}"
    except OSError, ValueError, LookupError, TypeError:
        cause = "gave no access token"
    raise RunError(f"token_url {cause}. Check [smtp.oauth], and the client secret")
