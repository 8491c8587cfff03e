"""A web server on loopback that stands in for an app or a provider."""

import json
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GOOD_KEYS = "good-orchard-key-1", "good-orchard-key-2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        site.requests.append((self.path, {k.lower(): v for k, v in self.headers.items()}))
        names = "Authorization", "x-api-key", "x-goog-api-key"
        key = "".join(self.headers.get(name, "") for name in names).removeprefix("Bearer ")
        if site.redirect:
            self.reply(307, Location=site.redirect)
        elif path == "/trickle":
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n")
                while not site.closed.wait(0.02):
                    self.wfile.write(b"x")
        elif not path.startswith("/v1/"):
            self.reply(site.status, b"<html>")
        elif key not in GOOD_KEYS:
            self.reply(401, json.dumps({"error": {"message": f"{key} is wrong"}}).encode())
        else:
            self.reply(200, json.dumps({"data": [{"id": "small"}, {"id": "large"}]}).encode())

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_words):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.status, self.redirect, self.closed = [], 200, "", threading.Event()
        self.url = f"http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_error):
        self.closed.set()
        self.shutdown()
        self.server_close()
