"""A server on loopback for the remote's tests: a plain site, or a store with a fault.

Usage: server.py PORT http|https|resp BEHAVIOUR
It serves the folder `site`, and writes a line for each request in `requests`.
"""

import socketserver
import ssl
import sys
import time
from email.utils import formatdate
from pathlib import Path

PORT, PROTOCOL, BEHAVIOUR = int(sys.argv[1]), sys.argv[2], sys.argv[3]


class Handler(socketserver.StreamRequestHandler):
    def read_request(self) -> list[str]:
        """The lines of an HTTP request's head, or the words of a Valkey command."""
        if PROTOCOL == "resp":
            count = int(self.rfile.readline()[1:] or 0)
            sizes = (int(self.rfile.readline()[1:]) for _ in range(count))
            return [self.rfile.read(size + 2)[:-2].decode("latin-1") for size in sizes]
        return list(iter(lambda: self.rfile.readline().decode().strip(), ""))

    def reply(self, status: int, body: bytes, size: int) -> None:
        head = f"${size}" if PROTOCOL == "resp" else f"HTTP/1.1 {status} X\r\nContent-Length: {size}\r\n"
        self.wfile.write(f"{head}\r\n".encode() + body)

    def answer(self, request: list[str]) -> bool:
        if BEHAVIOUR == "silent":
            time.sleep(600)
        elif BEHAVIOUR == "cut":
            self.reply(200, b"OCLSHIMS", 1000)
        elif BEHAVIOUR == "endless":
            self.wfile.write(b"$99999999999\r\n" if PROTOCOL == "resp" else b"HTTP/1.1 200 X\r\n\r\n")
            while True:
                self.wfile.write(b"x" * 4096)
                time.sleep(0.01)
        elif BEHAVIOUR == "swapped":
            now = formatdate(usegmt=True)
            head = f"HTTP/1.1 200 X\r\nDate: {now}\r\nLast-Modified: {now}\r\nContent-Length: 5\r\n\r\nother"
            self.wfile.write(b"$5\r\nother\r\n" if PROTOCOL == "resp" else head.encode())
            return True
        elif BEHAVIOUR == "refusing" and PROTOCOL == "resp":
            self.wfile.write(b"-ERR no\r\n")
        elif BEHAVIOUR == "refusing":
            self.reply(503, b"", 0)
        else:
            time.sleep(0.4 if BEHAVIOUR == "slow" else 0)
            file = Path("site" + request[0].split()[1].split("?")[0])
            body = file.read_bytes() if file.is_file() else b""
            self.reply(200 if body else 404, body, len(body))
            return True
        return False

    def handle(self) -> None:
        while request := self.read_request():
            if request[0] == "CLIENT":
                self.wfile.write(b"+OK\r\n")
                continue
            with open("requests", "a") as requests:
                print(*request, file=requests)
            if not self.answer(request):
                return


socketserver.ThreadingTCPServer.allow_reuse_address = True
with socketserver.ThreadingTCPServer(("127.0.0.1", PORT), Handler) as server:
    if PROTOCOL == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("tls.pem", "tls.key")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
