"""An OpenAI-compatible server on loopback that replays recorded answers under a rate limit."""

import json
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from adaicl_backend.json_type import Json


class Response(NamedTuple):
    """What the server sends. Code 0 closes the connection without a word."""

    code: int
    body: Any = None
    headers: dict[str, str] = {}  # noqa: RUF012 (never changed)


def completion(content: Any, **choice: Any) -> Response:
    return Response(200, {"choices": [{"message": {"content": content}} | choice]})


def refusal(code: int, message: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(code, {"error": {"message": message}}, named)


def asked_text(body: Json) -> str:
    """The prompt's last text, which is the one to be labelled."""
    return str(re.findall(r"<text>\n(.*?)\n</text>", body["messages"][-1]["content"], re.S)[-1])


class Replay(ThreadingHTTPServer):
    """`respond` is given the text and the request's body, for each request within the limit."""

    def __init__(self, respond: Callable[[str, Json], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.respond = f"http://127.0.0.1:{self.server_port}/v1", respond
        self.requests_a_second: int | None = None
        self.seen: list[Json] = []  # the bodies of all requests
        self.paid = Counter[str]()  # by text
        self.limited = 0
        self._lock, self._in_second = threading.Lock(), Counter[int]()

    @property
    def duplicates(self) -> int:
        return self.paid.total() - len(self.paid)

    def answer(self, body: Json) -> Response:
        with self._lock:
            self.seen.append(body)
            self._in_second[second := int(time.monotonic())] += 1
            if self.requests_a_second and self._in_second[second] > self.requests_a_second:
                self.limited += 1
                return refusal(429, "Rate limit reached", retry_after="1")
        response = self.respond(text := asked_text(body), body)
        if response.code in (0, 200):
            with self._lock:
                self.paid[text] += 1
        return response

    def handle_error(self, *_: Any) -> None:
        """A client that was killed, or gave up, has closed its connection."""


class _Handler(BaseHTTPRequestHandler):
    server: Replay

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        code, body, headers = self.server.answer(asked)
        if code:
            content = json.dumps(body).encode()
            self.send_response(code)
            for name, value in (headers | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def replaying(respond: Callable[[str, Json], Response]) -> Iterator[Replay]:
    with Replay(respond) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
