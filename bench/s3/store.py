"""A bucket as the benchmark's engines see it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from s3.minio import Minio
from s3.proxy import Proxy, Request


@dataclass(frozen=True)
class Store:
    minio: Minio
    proxy: Proxy
    bucket: str

    @staticmethod
    @contextmanager
    def open(minio: Minio, bucket: str, delay_seconds: float) -> Iterator["Store"]:
        minio.make_bucket(bucket)
        with Proxy(minio.port, delay_seconds) as proxy:
            store = Store(minio, proxy, bucket)
            store.use()
            yield store

    def use(self) -> None:
        """What Lechwe opens from now on goes through this store's proxy."""
        for variable in [each for each in os.environ if each.startswith("AWS_")]:
            del os.environ[variable]
        os.environ.update(self.minio.variables(self.proxy.endpoint))

    def url(self, path: str) -> str:
        return f"s3://{self.bucket}/{path}"

    def take_requests(self) -> list[Request]:
        """Those since the last call."""
        taken = self.proxy.requests[:]
        del self.proxy.requests[: len(taken)]
        return taken


def round_trips(requests: list[Request]) -> int:
    """The longest run of requests of which each began after the one before was answered."""
    count, free_at = 0, 0.0
    for ended, began in sorted((each.ended, each.began) for each in requests if each.ended):
        if began >= free_at:
            count, free_at = count + 1, ended
    return count
