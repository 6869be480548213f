"""A local server that answers as GitHub's and GitLab's documentation says they do, for comments."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "secret-token-value"


class Forge(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []
        self.pulls = []
        self.requests = []
        self.user = None  # A workflow's token belongs to no user.
        self.is_read_only = False
        self.faults = []  # For the next request of a method: the status, the headers, and whether it is carried out.

    def add(self, author, body):
        self.comments.append(
            {"id": len(self.comments) + 1, "body": body, "user": {"login": author}, "author": {"username": author}}
        )


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        forge, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        forge.requests.append((self.command, url.path))
        if forge.faults and forge.faults[0][0] == self.command:
            _, status, headers, is_done = forge.faults.pop(0)
            if is_done:
                self.serve(url, body)
            data = {"message": self.headers["Authorization"]}
        else:
            status, data, headers = self.serve(url, body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def serve(self, url, body):
        forge, is_gitlab = self.server, url.path.startswith("/api/v4/")
        path = url.path.removeprefix("/api/v4" if is_gitlab else "/api/v3")
        thread = "/projects/42/merge_requests/7/notes" if is_gitlab else "/repos/o/r/issues/7/comments"
        single = re.fullmatch(rf"{thread if is_gitlab else '/repos/o/r/issues/comments'}/(\d+)", path)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {}
        if (path == "/user" and not forge.user) or (self.command != "GET" and forge.is_read_only):
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len(body.get("body", "")) > 65_536:
            return 422, {}, {}
        if path == "/user":
            return 200, {"username" if is_gitlab else "login": forge.user}, {}
        if (self.command, path) == ("POST", "/repos/o/r/pulls"):
            forge.pulls.append(body)
            return 201, body, {}
        if path == "/repos/o/r/pulls":
            return 200, forge.pulls, {}
        if (self.command, path) == ("GET", thread):
            query = parse_qs(url.query)
            size, page = min(100, int(query["per_page"][0])), int(query["page"][0])
            more = {"X-Next-Page": str(page + 1)} if is_gitlab else {"Link": f'<{forge.url}/next>; rel="next"'}
            return (
                200,
                forge.comments[(page - 1) * size : page * size],
                more if page * size < len(forge.comments) else {},
            )
        if (self.command, path) == ("POST", thread):
            forge.add(forge.user or "github-actions[bot]", body["body"])
            return 201, forge.comments[-1], {}
        if single and self.command == ("PUT" if is_gitlab else "PATCH"):
            forge.comments[int(single[1]) - 1]["body"] = body["body"]
            return 200, {}, {}
        return 404, {}, {}

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Forge() as forge:
        thread = threading.Thread(target=forge.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        try:
            yield forge
        finally:
            forge.shutdown()
            thread.join()
