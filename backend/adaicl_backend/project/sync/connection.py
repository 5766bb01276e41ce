"""Whether a project is connected to this very process, and not merely to some AdaICL."""

import logging
import secrets

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.services import Services
from adaicl_backend.studio.ownership import suggestion_version
from adaicl_backend.studio.records import Connection, ProjectInfo
from adaicl_backend.studio.webhook import WEBHOOK_HEADER, webhook_token

log = logging.getLogger(__name__)


class ConnectionCheck:
    """Proves that a project's connection leads to this process.

    Label Studio saves the version that /setup gives it. So until a connection is proven, we give
    one that nobody else has, and look for it there. No caller of ours can put it there.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._proven: tuple[int, str] | None = None
        self._challenge = suggestion_version(0, secrets.token_hex())

    @property
    def challenge(self) -> str | None:
        return None if self._proven else self._challenge

    def connection(self, project: ProjectInfo) -> Connection | None:
        """Asked each time: no event, and no sure change in the project, shows its removal."""
        services, was_proven = self._services, self._proven
        services.store.identify(project.id, project.created_at.isoformat())
        found = services.studio.saved_connection(project.id)
        if not found or (found.id, found.url) != was_proven:
            self._proven = None
            found = self._prove(project, found) if found else None
        if found:
            self._proven = found.id, found.url
            services.store.mark_connected(project.id, project.created_at.isoformat(), found.title)
            if self._proven != was_proven:
                services.store.remember_webhook(project.id, found.webhook_url)
            self._let_webhook_in(project, found)
        if self._proven != was_proven:
            news = f"connected as {found.title!r}" if found else "no longer connected"
            log.info("Project %d: %s", project.id, news)
        return found

    def _prove(self, project: ProjectInfo, saved: Connection) -> Connection | None:
        if saved.model_version == self._challenge:
            return saved
        called = self._services.studio.our_connection(project.id)
        if not called or called.model_version == self._challenge:
            return called
        record = self._services.store.project(project.id)
        if record and record.connected and not called.is_reached:
            reason = called.error_message or "no answer"
            raise AdaICLError(f"Label Studio cannot use the backend at {called.url}: {reason}")
        return None

    def _let_webhook_in(self, project: ProjectInfo, connection: Connection) -> None:
        """Label Studio sends the password with every call but the webhook's."""
        studio = self._services.studio
        if token := webhook_token(self._services.settings):
            for webhook in studio.webhooks(project.id, connection.webhook_url):
                if (webhook.headers or {}).get(WEBHOOK_HEADER) != token:
                    studio.add_webhook_header(webhook, WEBHOOK_HEADER, token)
