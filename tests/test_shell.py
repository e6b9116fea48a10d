"""The shell, on a pseudo-terminal."""

import os
import stat
import time

import pexpect
import pytest

# DuckDB, which other tests import, starts threads. The child does nothing but start the program.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of forkpty:DeprecationWarning")

PROMPT = "default> "
CONTINUE = "      -> "
UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
BACKSPACE, CTRL_C, CTRL_D, CTRL_E, CTRL_R = "\x7f", "\x03", "\x04", "\x05", "\x12"


class Shell:
    def __init__(self, command, environment):
        self.terminal = pexpect.spawn(command[0], command[1:], env=environment, encoding="utf-8", timeout=60)
        self.terminal.delaybeforesend = None
        self.type("")

    def type(self, keys, until=PROMPT):
        """Returns what the terminal gets up to `until` at the start of a line."""
        self.terminal.send(keys)
        self.terminal.expect_exact("\n" + until)
        return self.terminal.before.replace("\r", "")

    def leave(self, keys="exit\r"):
        self.terminal.send(keys)
        self.terminal.expect(pexpect.EOF)
        return self.terminal.wait()


@pytest.fixture
def open_shell(program, db, tmp_path):
    shells = []

    def open_shell(*options, **variables):
        environment = {**os.environ, "HOME": str(tmp_path), "TERM": "xterm", "LC_ALL": "C"}
        environment.pop("LECHWE_HISTORY", None)
        shells.append(Shell([str(program), "sql", str(db.path), *options], environment | variables))
        return shells[-1]

    yield open_shell
    for shell in shells:
        shell.terminal.close(force=True)


@pytest.fixture
def shell(open_shell):
    return open_shell()


def test_reports_each_statement_and_survives_errors(shell, db):
    assert shell.type("CREATE TABLE t (n INT);\r").endswith("\nOK")
    assert shell.type("INSERT INTO t VALUES (1), (2);\r").endswith("\nOK, 2 rows")
    assert "\nError: " in shell.type("SELECT * FROM missing; DROP TABLE t;\r")
    assert shell.type("SELECT sum(n) AS s FROM t;\r").endswith("\n| s |\n+---+\n| 3 |\n+---+\n1 row")
    assert shell.leave() == 0
    assert db.rows("SELECT count(*) FROM t") == [("2",)]


@pytest.mark.parametrize("keys", ["exit\r", " QUIT; \r", "\\q\r", CTRL_D])
def test_ways_to_leave(shell, keys):
    assert "Ctrl-R" in shell.type("help\r")
    assert shell.leave(keys) == 0


def test_leaving_within_a_statement_does_not_run_it(shell, db):
    shell.type("CREATE TABLE t (n INT)\r", until=CONTINUE)
    assert shell.leave(CTRL_D) == 1
    assert db.rows("SHOW TABLES") == []


def test_prompt_names_the_database(shell):
    shell.type("CREATE DATABASE shop; USE shop;\r", until="shop> ")
    assert "| shop " in shell.type("SELECT database();\r", until="shop> ")


def test_a_statement_spans_lines_and_keeps_tabs(shell):
    shell.type("SELECT 'a;\r", until=CONTINUE)
    shell.type("exit\r", until=CONTINUE)
    assert "| a;\\nexit\\n\\tb |" in shell.type("\tb' AS s;\r")


def test_up_reopens_the_earlier_lines(shell):
    shell.type("SELECT 10\r", until=CONTINUE)
    shell.type("+ 200\r", until=CONTINUE)
    shell.type("+ 3" + UP)
    assert "| 2103 |" in shell.type(f"{UP}{UP}{CTRL_E}0{DOWN}{CTRL_E}0{DOWN} AS n;\r")


def test_history_recalls_whole_statements_in_the_next_shell(open_shell, tmp_path):
    first = open_shell()
    first.type("SELECT '日本' AS a,\r", until=CONTINUE)
    first.type("6 * 7 AS b;\r")
    first.type("SELECT 1000 + 1;\r")
    first.leave()
    assert stat.S_IMODE((tmp_path / ".lechwe_history").stat().st_mode) == 0o600

    second = open_shell()
    assert "| 日本 | 42 |" in second.type(f"{UP}{UP}\r")
    assert " 1002 |" in second.type(f"{CTRL_R}1000{CTRL_E}{LEFT}{BACKSPACE}2\r")


def test_two_shells_keep_each_others_history(open_shell, tmp_path):
    first, second = open_shell(), open_shell("--read-only")
    first.type("SELECT 111;\r")
    second.type("SELECT 222;\r")
    first.type("SELECT 333;\r")
    saved = (tmp_path / ".lechwe_history").read_text()
    assert all(number in saved for number in ["111", "222", "333"])


def test_history_file_keeps_no_credentials(shell, tmp_path):
    shell.type("ALTER STORAGE VOLUME v SET ('aws.s3.secret_key' =\r", until=CONTINUE)
    assert "Unknown storage volume" in shell.type("'open sesame');\r")
    assert "Unknown storage volume" in shell.type(UP + "\r")
    shell.type("SELEKT * FROM FILES('AWS.S3.SECERT_KEY' = 'open sesame');\r")
    shell.type("SELECT 111;\r")
    saved = (tmp_path / ".lechwe_history").read_text()
    assert "111" in saved and "sesame" not in saved


def test_history_file_can_be_turned_off_or_fail(open_shell, tmp_path):
    os.mkfifo(tmp_path / "not-a-file")
    for off in ["", str(tmp_path / "not-a-file")]:
        shell = open_shell(LECHWE_HISTORY=off)
        assert "History" not in shell.type("SELECT 1;\r")
        shell.leave()
    assert not (tmp_path / ".lechwe_history").exists()

    shell = open_shell(LECHWE_HISTORY=str(tmp_path / "missing/history"))
    assert "History is not saved" in shell.type("SELECT 6 * 7;\r")
    again = shell.type(UP + "\r")
    assert " 42 |" in again and "History" not in again


def test_ctrl_c_drops_what_is_being_typed(shell):
    shell.type("SELECT 'open\r", until=CONTINUE)
    assert "Error" not in shell.type("quote';" + CTRL_C)
    assert " 42 |" in shell.type("SELECT 6 * 7;\r")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 8",
        "SELECT * FROM range(1000000000000000)",
    ],
)
def test_ctrl_c_cancels_the_query_and_the_rest_of_the_line(shell, query):
    shell.type(f"SELECT 1; {query}; CREATE TABLE never (n INT);\r", until="1 row")
    time.sleep(0.2)  # Lets the query get going.
    shell.type(CTRL_C)
    assert shell.type("SHOW TABLES;\r").endswith("\n0 rows")


@pytest.mark.parametrize("name", ["table", "tsv", "csv", "json"])
def test_data_cannot_command_the_terminal(open_shell, db, name):
    text = "<\x1b]0;title\x07\x9b\r\u202e>"
    db.sql(f"CREATE TABLE t (`\x1bc` STRING, s STRING); INSERT INTO t VALUES ('{text}', '{text}')")
    shell = open_shell("--format", name)
    for statement in ["SELECT * FROM t;", "SELECT * FROM t\\G", "SELECT error(s) FROM t;"]:
        printed = shell.type(statement + "\r").split("\n", 1)[1]
        assert "title" in printed
        assert not set(printed) & set("\x1b\x07\x9b\u202e")
