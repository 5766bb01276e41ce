"""Put the parts together and serve them with waitress."""

import logging
import os
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

import threadpoolctl
import waitress
from flask import Flask

from adaicl_backend.errors import AdaICLError
from adaicl_backend.limits import REQUEST_BYTES
from adaicl_backend.predicting.opening import open_labeller
from adaicl_backend.predicting.row_labeller import Options
from adaicl_backend.project.backend import Backend
from adaicl_backend.runtime.models import Models, cap_notice, configured, device_for
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Settings
from adaicl_backend.storage.claim import claim
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.web.access import check_host
from adaicl_backend.web.labeller import labeller_app
from adaicl_backend.web.routes import create_app

log = logging.getLogger(__name__)

_HTTP_LIBRARIES = ("httpcore", "httpcore2", "httpx", "httpx2", "urllib3")
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
_THREADS = 16  # a webhook holds one while it waits for the queue
_BUFFERED_BYTES = 2 * REQUEST_BYTES  # waitress refuses more at once, but in words of its own


def configure_logging(level: str) -> None:
    """Other libraries stay at warnings: their debug lines can quote tokens."""
    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("adaicl_backend").setLevel(level)
    for name in _HTTP_LIBRARIES:  # a program that hosts us may have turned the root logger up
        logging.getLogger(name).setLevel(logging.WARNING)


def build_backend(settings: Settings) -> Backend:
    from adaicl_core.models.device import why_card_is_unused  # imports torch

    configure_logging(settings.log_level)
    claimed, store = claim(settings.data_dir), Store(settings.data_dir)
    # The learner's matrices are small, and idle BLAS threads spin on the annotator's cores.
    threadpoolctl.ThreadpoolController().select(internal_api="openblas").limit(limits=1)
    log.info("The models run on %s", device_for(settings))
    if reason := why_card_is_unused():
        log.warning("This machine's GPU is not used, because %s", reason)
    if settings.model_url:
        log.warning("%s", cap_notice(settings))
    if settings.chat_url:
        log.warning("Texts and labels will go to the chat model at %s", settings.chat_url)

    def models(settings: Settings) -> Models:
        return Models(*configured(settings))

    settings = for_texts(settings)
    parts = settings, Studio(settings), store, models(settings), claimed
    return Backend(Services(*parts, make_models=models))


def started_app(settings: Settings) -> Flask:
    """The app for another WSGI server. It must run in one process, with several threads."""
    backend = build_backend(settings)
    backend.start()
    return create_app(backend)


def serve(settings: Settings, host: str, port: int) -> NoReturn:
    check_host(settings, host)
    signal.signal(signal.SIGTERM, lambda *_: stop())
    backend = build_backend(settings)
    server = listen(create_app(backend), host, port)
    log.info(
        "Listening on http://%s:%d for Label Studio at %s", host, port, settings.label_studio_url
    )
    backend.start()
    _run(server)
    try:
        backend.finish()
    finally:  # a second Ctrl-C cuts that short
        stop()


def serve_labeller(
    settings: Settings, folder: Path, options: Options, host: str, port: int
) -> NoReturn:
    """It listens only once the models are loaded, so that `/health` means that it can answer."""
    check_host(settings, host)
    signal.signal(signal.SIGTERM, lambda *_: stop())
    configure_logging(settings.log_level)
    labeller = open_labeller(folder, settings, options)
    for note in labeller.notes:
        log.info("%s", note)
    labeller.load()
    server = listen(labeller_app(labeller, settings), host, port)
    log.info("Listening on http://%s:%d. POST texts to /predict.", host, port)
    _run(server)
    stop()


def _run(server: Any) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # waitress then lets requests finish
    server.run()


def stop(status: int = 0) -> NoReturn:
    """Every write is already committed, and tearing Python down under a running model aborts it."""
    log.info("Stopped")
    logging.shutdown()
    sys.stdout.flush()
    os._exit(status)


def listen(app: Flask, host: str, port: int) -> Any:
    try:
        return waitress.create_server(
            app,
            host=host,
            port=port,
            threads=_THREADS,
            max_request_body_size=_BUFFERED_BYTES,
            clear_untrusted_proxy_headers=False,  # the check of callers looks for them
        )
    except (OSError, ValueError) as error:
        raise AdaICLError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port."
        ) from error
