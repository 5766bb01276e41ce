"""The token that lets Label Studio's webhook in, since it cannot send the password."""

import hmac

from adaicl_backend.settings import Settings

WEBHOOK_HEADER = "X-AdaICL-Token"


def webhook_token(settings: Settings) -> str | None:
    """Label Studio shows a webhook's headers to its users, so they do not hold the password."""
    if not (auth := settings.basic_auth):
        return None
    return hmac.new(":".join(auth).encode(), b"webhook", "sha256").hexdigest()
