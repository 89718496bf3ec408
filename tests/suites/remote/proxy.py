"""A proxy on loopback that injects faults between oclshim and a store.

Usage: proxy.py PORT http|https|resp [STORE_PORT]

With no store behind it, it is a web site that serves the folder `site`, or an empty Valkey.
It appends each request's head, on one line, to the file `requests`.

The file `faults-PORT` is read for every request. Each of its lines is `FAULT TIMES PATTERN`: the first
TIMES requests that match the regular expression get the fault, or all of them if TIMES is `*`.

    503, 403:Code   that status, with an S3 error code; for Valkey, any error such as LOADING
    drop            the connection is closed
    silent          no answer comes
    cut, endless    the answer is shorter than it says, or never ends
    swapped         the answer is another object
    slow            the answer takes 250 ms
    throttled       429 for a second write to one name within a second, as on R2
    unconditional   a conditional write is said to have succeeded even if it failed
"""

import http.client
import io
import re
import socket
import socketserver
import ssl
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

PORT, PROTOCOL = int(sys.argv[1]), sys.argv[2]
STORE_PORT = int(sys.argv[3]) if len(sys.argv) > 3 else None

lock = threading.Lock()
times_used: Counter[str] = Counter()
last_written: dict[str, float] = {}


def fault_for(request: str) -> str:
    rules = Path(f"faults-{PORT}")
    with lock:
        with open("requests", "a") as requests:
            print(request, file=requests)
        for rule in rules.read_text().splitlines() if rules.exists() else []:
            fault, times, pattern = rule.split(" ", 2)
            if re.search(pattern, request, re.IGNORECASE) and (times == "*" or times_used[rule] < int(times)):
                times_used[rule] += 1
                return fault
    return ""


def is_throttled(path: str) -> bool:
    with lock:
        is_too_soon = time.monotonic() < last_written.get(path, 0) + 1
        if not is_too_soon:
            last_written[path] = time.monotonic()
        return is_too_soon


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        try:
            while self.serve_one():
                pass
        except OSError:
            pass

    def serve_one(self) -> bool:
        """False ends the connection."""
        raise NotImplementedError

    def breaks_connection(self, fault: str, head: bytes) -> bool:
        """`head` announces an answer of many bytes."""
        time.sleep({"silent": 600, "slow": 0.25}.get(fault, 0))
        if fault in ("cut", "endless"):
            self.wfile.write(head + b"OCLSHIMS")
        while fault == "endless":
            self.wfile.write(b"x" * 4096)
            time.sleep(0.01)
        return fault in ("drop", "silent", "cut")


class Http(Handler):
    def reply(self, status: int, body: bytes, headers: list[tuple[str, str]]) -> None:
        kept = [
            f"{name}: {value}" for name, value in headers if not re.match("(?i)content-l|transfer-", name)
        ]
        head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *kept, "", ""]
        self.wfile.write("\r\n".join(head).encode() + body)

    def serve_one(self) -> bool:
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if not lines:
            return False
        method, target, _ = lines[0].split()
        path = re.sub("^http://[^/]*", "", target)
        headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines[1:])}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        fault = fault_for(" ".join(lines))
        if self.breaks_connection(fault, b"HTTP/1.1 200 X\r\nContent-Length: 99999999999\r\n\r\n"):
            return False
        if fault == "throttled" and is_throttled(path):
            fault = "429:TooManyRequests"
        if fault[:3].isdigit():
            # Servers do repeat a request's secrets in their errors.
            text = f"<Error><Code>{fault[4:]}</Code><Message>{' '.join(lines)}</Message></Error>"
            region = [("x-amz-bucket-region", "eu-west-3")] if fault.startswith("301") else []
            self.reply(int(fault[:3]), text.encode(), region)
        elif fault == "swapped":
            self.reply(200, b"other", [])
        elif STORE_PORT:
            store = http.client.HTTPConnection("127.0.0.1", STORE_PORT)
            store.request(method, path, body, headers)
            answer = store.getresponse()
            is_hidden = fault == "unconditional" and answer.status == 412
            self.reply(200 if is_hidden else answer.status, answer.read(), answer.getheaders())
        else:
            file = Path("site" + unquote(path.split("?")[0]))
            self.reply(*((200, file.read_bytes()) if file.is_file() else (404, b"")), [])
        return True


def read_value(stream: io.BufferedIOBase) -> bytes:
    """One value of Valkey's protocol, as it was sent."""
    line = stream.readline()
    if line[:1] == b"*":
        return line + b"".join(read_value(stream) for _ in range(int(line[1:])))
    return line + stream.read(int(line[1:]) + 2) if line[:1] == b"$" and line[1:2] != b"-" else line


class Valkey(Handler):
    def setup(self) -> None:
        super().setup()
        self.store = (
            socket.create_connection(("127.0.0.1", STORE_PORT)).makefile("rwb") if STORE_PORT else None
        )

    def serve_one(self) -> bool:
        command = read_value(self.rfile)
        if not command:
            return False
        words = [word.decode("latin-1") for word in command.split(b"\r\n")[2:5:2]]
        fault = "" if words[0] in ("AUTH", "CLIENT") else fault_for(" ".join(words))
        if self.breaks_connection(fault, b"$99999999999\r\n"):
            return False
        if fault == "swapped":
            self.wfile.write(b"$5\r\nother\r\n")
        elif fault.isupper():
            self.wfile.write(f"-{fault} injected\r\n".encode())
        elif self.store:
            self.store.write(command)
            self.store.flush()
            self.wfile.write(read_value(self.store))
        else:
            self.wfile.write(b"$-1\r\n" if words[0] == "GET" else b"+OK\r\n")
        return True


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer.request_queue_size = 64
with socketserver.ThreadingTCPServer(("127.0.0.1", PORT), Valkey if PROTOCOL == "resp" else Http) as server:
    if PROTOCOL == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("tls.pem", "tls.key")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
