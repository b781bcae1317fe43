"""A table has no room for a checksum, so that is kept in an extended attribute of the file."""

import os

import pytest

import sparqlmine
from tests.support.graphs import CITIES


def test_a_table_that_was_edited_in_place_is_kept_though_its_layout_is_ours(tmp_path):
    rules, path = sparqlmine.mine(CITIES, min_head_size=5), tmp_path / "rules.tsv"
    rules.save(path)
    if not hasattr(os, "listxattr") or "user.sparqlmine" not in os.listxattr(path):
        (tmp_path / "probe").touch()
        with pytest.raises((AttributeError, OSError)):
            os.setxattr(tmp_path / "probe", "user.probe", b"1")
        pytest.skip("this file system has no extended attributes")
    rules.save(path)
    shortened = b"".join(path.read_bytes().splitlines(keepends=True)[:-1])
    path.write_bytes(shortened)
    with pytest.raises(sparqlmine.UsageError, match="would be lost"):
        rules.save(path)
    assert path.read_bytes() == shortened
