"""What reaches the scan must save work without changing an answer."""

import re

import pytest
from conftest import Database


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("pushdown") / "db")
    database.sql("""
        CREATE TABLE facts AS SELECT range AS id, range % 5000 AS k, range % 3 AS d FROM range(300000);
        CREATE TABLE few AS SELECT range * 100 AS id FROM range(3000);
    """)
    return database


def numbers(database, query):
    return [tuple(map(int, row)) for row in database.rows(query)]


def rows_tested(database, query):
    plan = database.sql("EXPLAIN ANALYZE " + query, "--threads", "1").stdout
    return sum(map(int, re.findall(r"Rows: (\d+) tested", plan)))


@pytest.mark.parametrize("join", ["LEFT", "FULL"])
def test_a_top_bound_adds_no_nulls_to_an_outer_join(tables, join):
    query = f"""SELECT facts.id, few.id FROM few {join} JOIN facts ON facts.id = few.id
                ORDER BY facts.id LIMIT 1"""
    assert numbers(tables, query) == [(0, 0)]


def test_a_top_bound_stays_above_a_limit(tables):
    query = "SELECT id FROM (SELECT id, k FROM facts WHERE d = 0 LIMIT 9000) x ORDER BY k, id DESC LIMIT 3"
    assert numbers(tables, query) == [(15000,), (0,), (20001,)]


@pytest.mark.parametrize(("direction", "first"), [("ASC", 0), ("DESC", 299999)])
def test_top_rows_are_looked_for_where_they_are(tables, direction, first):
    query = f"SELECT id FROM facts ORDER BY id {direction} LIMIT 1"
    assert numbers(tables, query) == [(first,)]
    assert 0 < rows_tested(tables, query) < 40000


def test_join_keys_prune_pages(tables):
    query = "SELECT count(*) FROM facts JOIN few ON facts.id = few.id WHERE few.id % 250000 = 100"
    assert numbers(tables, query) == [(2,)]
    assert 3000 < rows_tested(tables, query) < 20000


def test_count_min_and_max_need_no_scan_while_they_are_exact(tmp_path):
    database = Database(tmp_path / "db")
    database.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 9)")
    query = "SELECT count(*), min(v), max(v) FROM t"
    assert (numbers(database, query), rows_tested(database, query)) == ([(2, 1, 9)], 0)
    database.sql("INSERT INTO t VALUES (2, 5)")
    assert numbers(database, query) == [(2, 1, 5)]


def test_an_expression_never_sees_a_replaced_value(tmp_path):
    database = Database(tmp_path / "db")
    database.sql("""
        CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT);
        INSERT INTO t SELECT range, if(range < 100, -9223372036854775807 - 1, 7) FROM range(5000);
        INSERT INTO t SELECT range, 5 FROM range(100);
    """)
    assert numbers(database, "SELECT count(*) FROM t WHERE gcd(v, v) > 0") == [(5000,)]
