"""A loopback proxy before an object store. It delays requests, records them, and makes them fail."""

import re
import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BufferedReader
from typing import Literal, Self
from urllib.parse import unquote

Kind = Literal["get", "put", "list", "delete"]
RELAY_BYTES = 1 << 20


@dataclass(frozen=True)
class Reply:
    """An answer in the store's place."""

    status: int
    body: str

    @staticmethod
    def error(status: int, code: str) -> "Reply":
        return Reply(status, f"<Error><Code>{code}</Code><Message>Injected</Message></Error>")


SLOW_DOWN = Reply.error(503, "SlowDown")

# drop: the connection closes, and the store sees nothing. stall: likewise, once the client has given up.
# lose_reply: the store acts, and then the connection closes. truncate: only half of the reply's body comes.
Fault = Literal["drop", "stall", "lose_reply", "truncate"] | Reply


@dataclass
class Request:
    method: str
    path: str  # "/bucket/key"
    query: str
    headers: dict[str, str]  # Names are in lower case.
    began: float = field(default_factory=time.perf_counter)
    ended: float | None = None  # When the reply began to go out.
    reply_bytes: int = 0
    fault: Fault | None = None

    @property
    def kind(self) -> Kind:
        if self.method == "DELETE" or self.query.rstrip("=") == "delete":
            return "delete"
        if self.method in ("PUT", "POST"):
            return "put"
        return "list" if "list-type=" in self.query else "get"


@dataclass
class Rule:
    fault: Fault
    applies: Callable[[Request], object]
    times: float


def read_head(stream: BufferedReader) -> tuple[bytes, dict[str, str]]:
    """The head of a request or a reply as it came, and its headers."""
    lines = []
    while (line := stream.readline()) != b"\r\n":
        if not line:
            raise ConnectionError("the peer has closed the connection")
        lines.append(line)
    pairs = (line.decode("latin-1").partition(":") for line in lines[1:])
    return b"".join(lines) + b"\r\n", {name.lower(): value.strip() for name, _, value in pairs}


def read_body(stream: BufferedReader, headers: dict[str, str]) -> Iterator[bytes]:
    """In pieces, with any framing of chunks left in."""
    if headers.get("transfer-encoding") == "chunked":
        size = None
        while size != 0:
            line = stream.readline()
            size = int(line.partition(b";")[0] or b"0", 16)
            yield line + stream.read(size + 2)
        return
    left = int(headers.get("content-length", 0))
    while left:
        if not (piece := stream.read1(min(left, RELAY_BYTES))):
            raise ConnectionError("the peer has closed the connection")
        left -= len(piece)
        yield piece


class Proxy:
    def __init__(self, store_port: int, delay_seconds: float = 0, tls: ssl.SSLContext | None = None) -> None:
        self.delay_seconds = delay_seconds  # For each request. It may be changed.
        self.requests: list[Request] = []  # In order of arrival. It may be cleared.
        self._store_port = store_port
        self._tls = tls
        self._rules: list[Rule] = []
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.endpoint = f"{'https' if tls else 'http'}://{self.address}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def counts(self) -> Counter[Kind]:
        return Counter(request.kind for request in list(self.requests))

    def inject(
        self, fault: Fault, when: Callable[[Request], object] = lambda _: True, times: float = 1
    ) -> None:
        """For the next requests that `when` accepts. `times` may be math.inf."""
        with self._lock:
            self._rules.append(Rule(fault, when, times))

    def heal(self) -> None:
        with self._lock:
            self._rules.clear()

    @contextmanager
    def outage(self, fault: Fault = "drop") -> Iterator[None]:
        self.inject(fault, times=float("inf"))
        try:
            yield
        finally:
            self.heal()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._store_port)) as store:
            for each in (client, store):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with (
                self._tls.wrap_socket(client, server_side=True) if self._tls else client as caller,
                caller.makefile("rb") as requests,
                store.makefile("rb") as replies,
            ):
                while self._relay(caller, requests, store, replies):
                    pass

    def _record(self, request: Request) -> None:
        with self._lock:
            self.requests.append(request)
            if rule := next((rule for rule in self._rules if rule.times and rule.applies(request)), None):
                rule.times -= 1
                request.fault = rule.fault

    def _relay(
        self, client: socket.socket, requests: BufferedReader, store: socket.socket, replies: BufferedReader
    ) -> bool:
        """Passes one request on, and its reply back. Returns whether the connection goes on."""
        head, headers = read_head(requests)
        method, target, _ = head.decode("latin-1").split(" ", 2)
        path, _, query = target.partition("?")
        if "expect" in headers:
            time.sleep(self.delay_seconds)  # It is a round trip of its own.
            client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            head = re.sub(rb"(?im)^expect:.*\n", b"", head)
        body = list(read_body(requests, headers))
        request = Request(method, unquote(path), query, headers)
        self._record(request)
        time.sleep(self.delay_seconds)

        fault = request.fault
        if fault == "stall":
            requests.read(1)
        if fault in ("stall", "drop"):
            return False
        if isinstance(fault, Reply):
            text = fault.body.encode()
            client.sendall(b"HTTP/1.1 %d Injected\r\nContent-Length: %d\r\n\r\n" % (fault.status, len(text)))
            client.sendall(b"" if method == "HEAD" else text)
            return True

        for piece in [head, *body]:
            store.sendall(piece)
        head, headers = read_head(replies)
        request.ended = time.perf_counter()
        if fault == "lose_reply":
            return False
        client.sendall(head)
        pieces = read_body(replies, {} if method == "HEAD" else headers)
        if fault == "truncate":
            whole = b"".join(pieces)
            client.sendall(whole[: len(whole) // 2])
            return False
        for piece in pieces:
            request.reply_bytes += len(piece)
            client.sendall(piece)
        return headers.get("connection") != "close"
