"""Set the chat model's budget of requests."""

from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.settings import MOST_CHAT_REQUESTS
from adaicl_backend.web.dashboard.site import Site, back


def register(site: Site) -> None:
    @site.post("/chat")
    def chat_budget(project_id: int) -> ResponseReturnValue:
        budget = request.form.get("budget", type=int)
        if budget is None or not 0 <= budget <= MOST_CHAT_REQUESTS:
            wanted = f"The budget must be a whole number from 0 to {MOST_CHAT_REQUESTS:,}."
            abort(HTTPStatus.BAD_REQUEST, wanted)
        site.session(project_id)  # refuses a project that is not read yet
        site.project(project_id).set_chat_budget(budget)
        return back(project_id, "results", "models")


def values(site: Site, session: Session) -> Json:
    """What chat.html has as `chat`."""
    url = site.services.settings.chat_url
    return {"host": url and url.host, "most": MOST_CHAT_REQUESTS}
