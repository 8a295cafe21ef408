"""A sampler's stand-in on loopback, which edits the schedule on its way to the client."""
import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn:
    """`edit(page)` changes a page of GET /schedule in place. It may be replaced at any time.
    `edit_order(order)` does the same to the body of a request for rounds."""

    def __init__(self, sampler, edit=None):
        self.edit = edit
        self.edit_order = None
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def forward(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.path.endswith("/rounds"):
                    body = edited(body, stand_in.edit_order)
                connection = http.client.HTTPConnection("127.0.0.1", sampler.port)
                connection.request(self.command, self.path, body or None,
                                   {"Content-Type": self.headers.get("Content-Type", "")})
                reply = connection.getresponse()
                body = reply.read()
                connection.close()
                if reply.status == 200 and self.path.split("?")[0].endswith("/schedule"):
                    body = edited(body, stand_in.edit)
                self.send_response(reply.status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_PUT = do_POST = do_PATCH = forward

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def edited(body, edit):
    if edit is None:
        return body
    document = json.loads(body)
    edit(document)
    return json.dumps(document).encode()
