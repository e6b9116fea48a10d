"""The S3 client by itself, against MinIO behind a faulty proxy. bucket_driver.cc makes the calls."""

import json
import math
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from s3.proxy import SLOW_DOWN, Proxy, Reply
from s3.store import round_trips

KINDS = ["invalid", "not found", "exists", "unsupported", "busy", "cancelled", "io", "corrupt"]
MIB = 1 << 20
LARGE = random.Random(1).randbytes(33 * MIB)  # Three parts to write, and five pieces to read.
CONFLICT = Reply.error(409, "ConditionalRequestConflict")


class Client:
    def __init__(self, process, file):
        self.process = process
        self.file = file

    def _call(self, fields):
        for field in fields:
            if isinstance(field, bytes):
                self.file.write_bytes(field)
        line = "\t".join(str(self.file if isinstance(field, bytes) else field) for field in fields)
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().removesuffix("\n").split(" ", 1)

    def ok(self, *fields):
        status, text = self._call(fields)
        assert status == "ok", text
        return text

    def fails(self, kind, *fields):
        status, text = self._call(fields)
        assert status == "error", text
        assert KINDS[int(text[0])] == kind, text
        return text[2:]

    def read(self, name, *offset_and_size):
        self.ok("range" if offset_and_size else "read", name, *offset_and_size, b"")
        return self.file.read_bytes()

    def list(self, start):
        return self.ok("list", start).split("\t")[:-1]


@pytest.fixture
def connect(bucket, program, tmp_path):
    """Settings are named without "aws.s3."."""
    with ExitStack() as stack:

        def start(location=f"{bucket.url}/p", **settings):
            pairs = [text for name, value in settings.items() for text in (f"aws.s3.{name}", value)]
            command = [program.with_name("bucket_driver"), location, *pairs]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            return Client(stack.enter_context(process), tmp_path / "contents")

        yield start


@pytest.fixture
def s3(connect):
    return connect()


def finishes_upload(request):
    return request.method == "POST" and "uploadId=" in request.query


def open_uploads(bucket):
    return bucket.minio.request("GET", bucket.name, {"uploads": "", "prefix": "p/large"}).count(b"<Upload>")


def test_objects_are_made_read_listed_and_deleted(s3, bucket):
    odd = "a/b c+d%2F&é=?#<.txt"
    for name, content in [("a/digits", b"0123456789"), ("empty", b""), (odd, b"<Error>no</Error>")]:
        s3.ok("create", name, content)
        assert bucket.get(f"p/{name}") == s3.read(name) == content
        assert s3.fails("exists", "create", name, content) == f"{bucket.url}/p/{name} already exists"
    assert s3.read("a/digits", 7, 3) == b"789"
    for offset, size in [(7, 4), (10, 1)]:
        assert "p/a/digits is cut short" in s3.fails("corrupt", "range", "a/digits", offset, size, b"")
    for call in [("read", "b", b""), ("range", "b", 0, 1, b""), ("range", "b", 0, 9999, b""), ("tag", "b")]:
        assert s3.fails("not found", *call) == f"{bucket.url}/p/b does not exist"
    for name in ["../outside", "a//digits"]:
        s3.fails("invalid", "create", name, b"")

    for key in ["p2/other", "p/folder/", "p/ab"]:
        bucket.put(key, b"")
    assert s3.list("") == [odd, "a/digits", "ab", "empty"]
    assert s3.list("a/d") == ["a/digits"]
    s3.ok("delete_folder", "a/")
    s3.ok("delete_folder", "folder/")
    s3.ok("delete", "empty")
    s3.ok("delete", "empty")
    assert list(bucket.objects()) == ["p/ab", "p2/other"]
    assert s3.ok("counts").split()[:5] == ["13", "6", "4", "4", "0"]


def test_one_of_many_writers_wins_even_with_equal_bytes(s3, bucket):
    first = s3.ok("replace", "head", b"one", "")
    assert s3.ok("tag", "head") == first
    bucket.proxy.delay_seconds = 0.05
    assert s3.ok("race", "head", first, 64) == "1"
    assert s3.ok("race", "new", "", 64) == "1"
    s3.fails("busy", "replace", "head", b"two", first)


def test_large_transfers_run_in_parallel_and_survive_faults(s3, bucket):
    bucket.proxy.inject("lose_reply", lambda request: "partNumber=2" in request.query)
    bucket.proxy.inject(Reply.error(200, "InternalError"), finishes_upload)
    bucket.proxy.inject("lose_reply", finishes_upload)
    s3.ok("create", "large", LARGE)
    bucket.proxy.inject("truncate", times=2)
    assert s3.read("large") == LARGE

    bucket.proxy.requests.clear()
    bucket.proxy.delay_seconds = 0.2
    assert s3.read("large", 5, 32 * MIB + 1) == LARGE[5 : 32 * MIB + 6]
    assert round_trips(bucket.proxy.requests) < len(bucket.proxy.requests) == 5


def test_an_upload_in_parts_starts_over_after_a_conflict_and_is_aborted_after_a_failure(s3, bucket):
    content = LARGE[: 16 * MIB + 1]
    bucket.proxy.inject(Reply.error(403, "AccessDenied"), lambda request: "partNumber=2" in request.query)
    assert "403 AccessDenied" in s3.fails("io", "create", "large", content)
    assert (bucket.objects(), open_uploads(bucket)) == ({}, 0)

    bucket.proxy.requests.clear()
    bucket.proxy.inject(CONFLICT, finishes_upload)
    s3.ok("create", "large", content)
    assert sum(request.query.startswith("uploads") for request in bucket.proxy.requests) == 2
    s3.fails("exists", "create", "large", content[::-1])
    assert bucket.get("p/large") == content
    assert open_uploads(bucket) == 0


@pytest.mark.parametrize(
    "fault", ["lose_reply", "drop", SLOW_DOWN, CONFLICT, Reply.error(500, "InternalError")]
)
def test_conditional_writes_outlast_a_fault(s3, bucket, fault):
    bucket.proxy.inject(fault)
    tag = s3.ok("replace", "head", b"one", "")
    bucket.proxy.inject(fault)
    assert s3.ok("replace", "head", b"two", tag) == s3.ok("tag", "head")
    bucket.proxy.inject(fault)
    s3.fails("busy", "replace", "head", b"three", tag)
    assert bucket.get("p/head") == b"two"


def test_a_write_is_not_called_lost_when_that_cannot_be_known(s3, bucket):
    bucket.proxy.inject("lose_reply")
    bucket.proxy.inject(Reply(403, ""), lambda request: request.method == "HEAD")
    s3.fails("io", "create", "a", b"one")


def test_a_stall_times_out(connect, bucket):
    bucket.put("p/a", b"one")
    bucket.proxy.inject("stall")
    s3 = connect(request_timeout_ms="1000")
    assert s3.read("a") == b"one"
    assert s3.ok("counts") == "2 0 0 0 1 3 0"


def test_an_outage_fails_fast_and_ends(s3, bucket):
    with bucket.proxy.outage():
        message = s3.fails("io", "create", "a", b"one")
        assert f"cannot write {bucket.url}/p/a: {bucket.proxy.endpoint} cannot be reached" in message
        bucket.proxy.requests.clear()
        assert "cannot list" in s3.fails("io", "list", "")
        assert bucket.proxy.requests == []
    time.sleep(2)
    s3.ok("create", "a", b"one")


def test_listings_and_deletes_span_pages(s3, bucket):
    names = [f"many/{n:04}" for n in range(1001)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: bucket.put(f"p/{name}", b""), names))
    bucket.proxy.inject(Reply(200, ""))
    bucket.proxy.inject(Reply(200, "<ListBucketResult><Name>"))
    bucket.proxy.inject(SLOW_DOWN, lambda request: "continuation-token" in request.query)
    assert s3.list("many/") == names
    s3.ok("delete_many", *names, "absent")
    assert (bucket.objects(), bucket.proxy.counts()["delete"]) == ({}, 2)


def test_a_batch_delete_repeats_or_reports_each_key_that_failed(s3, bucket):
    def fail_keys(**codes):
        errors = (f"<Error><Key>p/{name}</Key><Code>{code}</Code></Error>" for name, code in codes.items())
        bucket.proxy.inject(Reply(200, f"<DeleteResult>{''.join(errors)}</DeleteResult>"))

    for name in "abc":
        bucket.put(f"p/{name}", b"")
    fail_keys(b="InternalError")
    s3.ok("delete_many", "a", "b", "c")
    assert list(bucket.objects()) == ["p/a", "p/c"]
    fail_keys(a="SlowDown", c="AccessDenied")
    message = s3.fails("io", "delete_many", "a", "c")
    assert f"cannot delete {bucket.url}/p/c and 1 more" in message
    assert "s3:DeleteObject" in message


def test_errors_give_the_fix_and_no_secret(connect, bucket):
    access, secret = bucket.minio.access_key, bucket.minio.secret_key
    assert "create the bucket" in connect("s3://no-such-bucket").fails("io", "read", "a", b"")
    s3 = connect(access_key=access, secret_key="wrong")
    assert "check the secret key" in s3.fails("io", "create", "a", b"one")
    s3.fails("invalid", "configure", "aws.s3.access_key", access)
    s3.ok("configure", "aws.s3.access_key", access, "aws.s3.secret_key", secret)
    s3.ok("create", "a", b"one")
    bucket.proxy.inject(Reply(400, f"<Error><Code>Bad</Code><Message>{access}/2025 is</Message></Error>"))
    assert s3.fails("io", "tag", "a").endswith("answered 400 Bad")
    bucket.proxy.inject(Reply.error(301, "PermanentRedirect"))
    assert "aws.s3.region" in s3.fails("io", "tag", "a")


def test_exported_keys_go_to_no_other_endpoint(connect, bucket):
    connect(endpoint=f"{bucket.proxy.endpoint}/").ok("list", "")
    with Proxy(bucket.minio.port) as other:
        assert "only to its own endpoint" in connect(endpoint=other.endpoint).fails("io", "list", "")


def test_unsound_settings_are_refused_by_name(connect, s3):
    for setting, value, says in [
        ("aws.s3.endpont", "hunter2", "there is no setting"),
        ("aws.s3.enable_partitioned_prefix", "true", "not supported"),
        ("aws.s3.num_partitioned_prefix", "32", "not supported"),
        ("aws.s3.endpoint", "http://me:hunter2@127.0.0.1", "must be a URL"),
        ("aws.s3.enable_ssl", "true", "must begin with https://"),
        ("aws.s3.region", "hunter2/", "name of a region"),
        ("aws.s3.use_instance_profile", "hunter2", "true or false"),
        ("aws.s3.secret_key", "hunter2", "set together"),
        ("aws.s3.external_id", "hunter2", "needs aws.s3.iam_role_arn"),
        ("aws.s3.request_timeout_ms", "1000s", "whole number"),
    ]:
        message = s3.fails("invalid", "configure", setting, value)
        assert setting in message and says in message and "hunter2" not in message
    both = ["aws.s3.use_instance_profile", "true", "aws.s3.access_key", "me"]
    assert "choose one" in s3.fails("invalid", "configure", *both)
    for location in ["s3://", "gs://b", "s3://me:hunter2@b/p", "s3://b/../c"]:
        assert "hunter2" not in connect(location).fails("invalid", "list", "")


@pytest.fixture
def metadata_requests(bucket, monkeypatch):
    """What a stand-in for the instance metadata was asked. It alone has keys, and no region is set."""
    paths = []
    keys = {"AccessKeyId": bucket.minio.access_key, "SecretAccessKey": bucket.minio.secret_key}
    role = json.dumps({**keys, "Code": "Success", "Token": "", "Expiration": "2100-01-01T00:00:00Z"})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(role.encode() if self.path.endswith("/role") else b"role")

        do_PUT = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        for variable in ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION", "EC2_METADATA_DISABLED"]:
            monkeypatch.delenv(f"AWS_{variable}")
        yield paths
        server.shutdown()


def test_instance_metadata_is_not_asked_unless_chosen(
    connect, bucket, metadata_requests, tmp_path, monkeypatch
):
    assert "no keys were found" in connect().fails("io", "list", "")
    keys = {"access_key": bucket.minio.access_key, "secret_key": bucket.minio.secret_key}
    connect(**keys, iam_role_arn="arn:aws:iam::123456789012:role/r", external_id="ours").ok("list", "")
    assert "x-amz-security-token" in bucket.proxy.requests[-1].headers
    bucket.proxy.inject(Reply.error(403, "AccessDenied"), lambda request: request.path == "/", math.inf)
    assert "could not be assumed" in connect(**keys, iam_role_arn="arn:aws:iam::1:role/r").fails(
        "io", "list", ""
    )

    profile = tmp_path / "credentials"
    profile.write_text(
        "[ours]\naws_access_key_id={access_key}\naws_secret_access_key={secret_key}\n".format(**keys)
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(profile))
    monkeypatch.setenv("AWS_PROFILE", "ours")
    connect().ok("list", "")
    assert metadata_requests == []


@pytest.mark.parametrize("choice", ["use_instance_profile", "use_aws_sdk_default_behavior", "variable"])
def test_instance_metadata_gives_keys_when_chosen(connect, metadata_requests, monkeypatch, choice):
    if choice == "variable":
        monkeypatch.setenv("LECHWE_AWS_SDK_DEFAULT_BEHAVIOR", "true")
    connect(**{} if choice == "variable" else {choice: "true"}).ok("list", "")
    assert "/latest/meta-data/iam/security-credentials/role" in metadata_requests
