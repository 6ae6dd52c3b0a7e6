"""A service on a free loopback port that stands in for a machine or a webhook's receiver."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.campaigns import right_label


@dataclass
class Call:
    path: str
    headers: Any
    raw: bytes
    time: float

    @property
    def body(self):
        return json.loads(self.raw)


def answer_rightly(call):
    return 200, {"label": right_label(call.body)}


class MockService(ThreadingHTTPServer):
    """`reply(call)` returns a status, a body as bytes or JSON, and optionally headers."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, reply=answer_rightly, seconds=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.seconds = reply, seconds
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Callers are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        service = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        call = Call(self.path, self.headers, raw, time.time())
        with service.lock:
            service.calls.append(call)
            service.in_flight += 1
            service.most_in_flight = max(service.most_in_flight, service.in_flight)
        time.sleep(service.seconds)
        status, body, *headers = service.reply(call)
        with service.lock:
            service.in_flight -= 1
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **dict(*headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
