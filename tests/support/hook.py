"""A webhook on loopback that notes what it is sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

HANG_UP = 0


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.answers.pop(0) if self.server.answers else 200
        self.server.keys.append(self.headers["Idempotency-Key"])
        if status == 200:
            self.server.payloads.append(payload)
        if status != HANG_UP:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After", "30" if status == 429 else "")
            self.end_headers()

    def log_message(self, *_):
        pass


class Hook(HTTPServer):
    """Answers with the statuses in `answers`, and then with 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.payloads, self.keys = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/s3cret"

    @property
    def headlines(self):
        return [payload["text"].splitlines()[0] for payload in self.payloads]


@contextmanager
def serving_hook():
    with Hook() as hook:
        threading.Thread(target=hook.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield hook
        finally:
            hook.shutdown()
