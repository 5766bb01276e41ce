"""Turn what Label Studio says of a backend that it cannot use into the cause and the fix."""

import shlex

from adaicl_backend.studio.client import StudioError
from adaicl_backend.studio.records import Connection

SHELL_PASSWORD_FIX = "Set BASIC_AUTH_USER and BASIC_AUTH_PASS in this shell to the backend's own."
_REACH_FIX = (
    "Run `adaicl serve`, and use an address by which Label Studio reaches it. For a local or "
    "private address, start Label Studio with ML_BLOCK_LOCAL_IP=false and "
    "SSRF_PROTECTION_ENABLED=false."
)
# Label Studio passes on no status code, only these words.
_SETUP_LACKS_PASSWORD = "401 Client Error"
_HEALTH_LACKS_PASSWORD = "authentication parameters were either not provided or are incorrect"
_SETUP_REFUSED = "Client Error"
_SETUP_FAILED = "ER"  # the state of a connection whose /health answers


def explain_refusal(error: StudioError, url: str) -> str:
    """Why Label Studio would not save a connection to `url`."""
    said = str(error)
    if _SETUP_LACKS_PASSWORD in said or _HEALTH_LACKS_PASSWORD in said:
        return f"The backend at {url} needs its password. {SHELL_PASSWORD_FIX}"
    return said if _SETUP_REFUSED in said else f"{said}\n{_REACH_FIX}"


def explain_fault(project_id: int, connection: Connection) -> str:
    """Why a saved connection does not work."""
    if connection.state != _SETUP_FAILED:  # any error message is then left from an earlier fault
        return f"no answer from {connection.url}. {_REACH_FIX}"
    said = connection.error_message or "its /setup failed"
    if _SETUP_LACKS_PASSWORD in said:
        return (
            "the backend has a password, and the connection has none or an old one. With the "
            "backend's BASIC_AUTH_USER and BASIC_AUTH_PASS set, run "
            f"`adaicl connect {project_id} --url {shlex.quote(connection.url)}`."
        )
    return said
