"""What the platforms' strict stand-ins share. Each writes its platform's webhooks, and checks the calls to it.

A call that the real platform would refuse is answered with an error and noted in `refused`, which fails the test.
"""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

ANA, RUI, BOT = "244900000001", "244900000002", "244900000099"
SECRET = "webhook-secret"
VOICE = b"OggS a voice"


@dataclass
class Sent:
    id: str
    chat: str
    text: str
    quotes: str | None
    fields: dict
    at: float = field(default_factory=time.monotonic)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """A client that is killed drops its connections."""


class StandIn:
    """`failures` holds the answers, as (status, body, headers), to the next sends."""

    def __init__(self, now=time.time):
        self.now = now
        self.sent, self.typing, self.refused, self.failures, self.tries, self.downloads = [], [], [], [], [], []
        self.before_send = lambda: None
        self.file, self.loses_answers = VOICE, False
        self._ids = count(9000)
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                url = urlsplit(self.path)
                try:
                    fields = json.loads(raw) if raw else {k: v[0] for k, v in parse_qs(url.query).items()}
                    status, body, *more = stand_in.answer(self.command, url.path, self.headers, fields)
                except (AssertionError, KeyError, ValueError) as error:
                    stand_in.refused.append(f"{self.command} {url.path}: {error!r}")
                    status, body, more = 400, {}, ()
                if status is None:  # the answer is lost on the way
                    self.close_connection = True
                    return
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **(more[0] if more else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def texts(self):
        return [each.text for each in self.sent]

    @property
    def path(self):
        return f"/channels/{self.Channel.kind}"

    @property
    def environment(self):
        return {f"AKIRA_{self.Channel.kind}_{name}".upper(): value for name, value in self.settings.items()}

    def channel(self, **settings):
        return self.Channel(**{**self.settings, **settings})

    def request(self, payload, secret=SECRET):
        """The arguments of a POST."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        return {"content": body, "headers": {"Content-Type": "application/json", **self.signature(body, secret)}}

    def _take(self, chat, text, quotes, fields, accepted):
        assert text.strip()
        assert len(text.encode("utf-16-le")) // 2 <= 4096
        self.tries.append(time.monotonic())
        self.before_send()
        if self.failures:
            return self.failures.pop(0)
        sent = Sent(str(next(self._ids)), str(chat), text, quotes and str(quotes), fields)
        self.sent.append(sent)
        return (None, None) if self.loses_answers else (200, accepted(sent.id))

    def _time(self, ago):
        return int(self.now() - ago)
