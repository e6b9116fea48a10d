"""A MinIO server on loopback, and enough of an S3 client to look into its buckets."""

import hashlib
import hmac
import http.client
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_plus, urlencode
from xml.etree import ElementTree

REGION = "us-east-1"


@dataclass(frozen=True)
class Minio:
    port: int
    access_key: str
    secret_key: str

    def variables(self, endpoint: str) -> dict[str, str]:
        """What leads the AWS SDK here through `endpoint`, and nowhere else."""
        return {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def make_bucket(self, name: str) -> None:
        """Unless it exists."""
        if f"<Name>{name}</Name>".encode() not in self.request("GET", ""):
            self.request("PUT", name)

    def _signed_headers(self, method: str, path: str, query: str) -> dict[str, str]:
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        payload = "UNSIGNED-PAYLOAD"
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": payload, "x-amz-date": now}
        names = ";".join(headers)
        lines = [method, path, query, *(f"{n}:{v}" for n, v in headers.items()), "", names, payload]
        scope = f"{now[:8]}/{REGION}/s3/aws4_request"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256('\n'.join(lines).encode()).hexdigest()}"
        key = f"AWS4{self.secret_key}".encode()
        for part in [*scope.split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        proof = f"Credential={self.access_key}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        return {**headers, "authorization": f"AWS4-HMAC-SHA256 {proof}"}

    def request(
        self, method: str, path: str, query: dict[str, str] | None = None, body: bytes = b""
    ) -> bytes:
        """`path` is "bucket" or "bucket/key"."""
        path, text = quote(f"/{path}"), urlencode(sorted((query or {}).items()), quote_via=quote)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, f"{path}?{text}", body, self._signed_headers(method, path, text))
            reply = connection.getresponse()
            content = reply.read()
        if reply.status >= 300:
            raise OSError(f"MinIO answered {method} {path} with {reply.status}: {content!r}")
        return content

    def objects(self, bucket: str, prefix: str = "") -> dict[str, int]:
        """Each key's size."""
        sizes = {}
        query = {"list-type": "2", "prefix": prefix, "encoding-type": "url"}
        while True:
            page = ElementTree.fromstring(self.request("GET", bucket, query))
            for entry in page.iterfind("{*}Contents"):
                sizes[unquote_plus(entry.findtext("{*}Key", ""))] = int(entry.findtext("{*}Size", ""))
            if not (token := page.findtext("{*}NextContinuationToken")):
                return sizes
            query["continuation-token"] = token

    def is_ready(self) -> bool:
        try:
            self.request("GET", "")
        except OSError:
            return False
        return True


@contextmanager
def run_minio(folder: Path) -> Iterator[Minio]:
    """Keeps its buckets and its log in `folder`."""
    program = Path(os.environ["LECHWE_CACHE"], "servers/bin/minio")
    if not program.exists():
        raise FileNotFoundError(f"There is no {program}: ./dev test and ./dev bench s3 install it")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        minio = Minio(unused.getsockname()[1], secrets.token_hex(10), secrets.token_hex(20))
    folder.mkdir(parents=True, exist_ok=True)
    variables = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": minio.access_key,
        "MINIO_ROOT_PASSWORD": minio.secret_key,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command = [str(program), "server", "--quiet", f"--address=127.0.0.1:{minio.port}", str(folder / "data")]
    log = folder / "minio.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=variables, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not minio.is_ready():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"MinIO did not start: {log.read_text()}")
                time.sleep(0.05)
            yield minio
        finally:
            server.kill()
