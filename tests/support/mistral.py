"""A stand-in for Mistral's API on loopback. It checks each chat request with Mistral's own validator."""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import MistralRequestValidatorV3, ValidationMode

USAGE = {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
DIMENSIONS = 64


@dataclass
class Failure:
    status: int
    headers: dict = field(default_factory=dict)


@dataclass
class BreakOff:
    """Sends `text` and then closes, abruptly or as if all were well."""

    text: str
    cleanly: bool = False


@dataclass
class CallTool:
    name: str
    arguments: dict | str
    """Text is sent as it is, so that it can be broken JSON."""


class Mistral:
    """Answers with what `script` holds, in order, and after that with `answer`.

    An answer is text, a Failure, a BreakOff, a CallTool, or a function of the request that gives one of these.
    """

    def __init__(self):
        self.answer = "Ok."
        self.finish_reason = "stop"
        self.usage = USAGE
        self.script = []
        self.requests = []
        self.embedded = []
        self.refused = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"api": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        return {"MISTRAL_API_KEY": "test-key", "MISTRAL_BASE_URL": self.url}

    @property
    def prompts(self):
        return ["\n".join(str(message.get("content")) for message in each["messages"]) for each in self.requests]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            return self._embed(request)
        try:
            parsed = ChatCompletionRequest(
                model=request["model"], messages=request["messages"], tools=request.get("tools")
            )
            MistralRequestValidatorV3(ValidationMode.serving).validate_request(parsed)
        except Exception as error:
            self.api.refused.append(error)
            return self._json(400, {"message": str(error)})
        self.api.requests.append(request)
        answer = self.api.script.pop(0) if self.api.script else self.api.answer
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Failure):
            return self._json(answer.status, {"message": "failed on demand"}, answer.headers)
        try:
            return self._stream(answer) if request.get("stream") else self._whole(answer)
        except ConnectionError:
            self.close_connection = True

    def _embed(self, request):
        self.api.embedded += request["input"]
        data = [{"index": n, "embedding": _bag_of_words(text)} for n, text in enumerate(request["input"])]
        self._json(200, {"data": data, "model": request["model"]})

    def _whole(self, answer):
        if isinstance(answer, BreakOff):
            self.close_connection = True
            return
        choice = {"index": 0, "message": _message(answer), "finish_reason": self.api.finish_reason}
        self._json(200, {"id": "c", "model": "stand-in", "choices": [choice], "usage": self.api.usage})

    def _stream(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        text = answer.text if isinstance(answer, BreakOff) else answer
        for piece in [text] if isinstance(text, CallTool) else re.findall(r"\s*\S+", text):
            self._event({"choices": [{"index": 0, "delta": _message(piece), "finish_reason": None}]})
        if not isinstance(answer, BreakOff):
            last = {"index": 0, "delta": {"content": ""}, "finish_reason": self.api.finish_reason}
            self._event({"model": "stand-in", "choices": [last], "usage": self.api.usage})
            self._chunk(b"data: [DONE]\n\n")
        elif not answer.cleanly:
            self.close_connection = True
            return
        self._chunk(b"")

    def _event(self, event):
        self._chunk(f"data: {json.dumps(event)}\n\n".encode())

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def _message(answer):
    if not isinstance(answer, CallTool):
        return {"role": "assistant", "content": answer}
    arguments = answer.arguments if isinstance(answer.arguments, str) else json.dumps(answer.arguments)
    call = {"id": "a1b2c3d4e", "index": 0, "function": {"name": answer.name, "arguments": arguments}}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


def _bag_of_words(text):
    vector = [0.01] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector
