"""A directory written in any released format opens, whole. The directories under formats/ never change."""

import shutil

import pytest
from conftest import ROOT, Database

CONTENTS = """
    SELECT * FROM every ORDER BY id;
    SELECT * FROM other.events ORDER BY n;
    SELECT id FROM every WHERE id = 500;
    SHOW CREATE TABLE every;
"""


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/formats").iterdir()), ids=lambda folder: folder.name)
def test_an_earlier_directory_behaves_like_a_new_one(folder, db, tmp_path):
    db.sql((folder / "make.sql").read_text())
    earlier = Database(shutil.copytree(folder / "db", tmp_path / "earlier"))
    assert len(db.rows(CONTENTS)) == 911
    assert earlier.rows(CONTENTS) == db.rows(CONTENTS)

    # Finding the rows to replace needs the stored buckets, key indexes and Bloom filters.
    change = "INSERT INTO every (id, l) SELECT range * 7, 'again' FROM range(200);"
    assert earlier.rows(change + CONTENTS) == db.rows(change + CONTENTS)
