"""The include check, on small trees under the project's own meson.build."""

import shutil

import pytest

from checks.includes import IncludeRules
from lab.paths import ROOT


@pytest.fixture
def violations(tmp_path):
    """What the check says of the first of these files."""

    def check(files):
        shutil.copy(ROOT / "meson.build", tmp_path)
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        return list(IncludeRules(tmp_path).violations(next(iter(files))))

    return check


@pytest.mark.parametrize(
    ("folder", "included"),
    [
        ("sql/types", "sql/types"),
        ("sql/dataflow", "storage/store"),
        ("sql/binder", "sql/catalog"),
        ("wire/formats", "sql/types"),
        ("wire/kafka", "storage/runtime"),
        ("server/session", "server/coordinator"),
        ("server/connectors", "wire/kafka"),
        ("tests/sql", "server/session"),
    ],
)
def test_an_include_that_points_down_passes(violations, folder, included):
    files = {f"{folder}/a.cc": f'#include "{included}/b.h"\n', f"{included}/b.h": ""}
    assert violations(files) == []


@pytest.mark.parametrize(
    ("folder", "included"),
    [
        ("storage/store", "sql/types"),
        ("storage/runtime", "storage/store"),
        ("sql/expr", "sql/plan"),
        ("sql/dataflow", "sql/query"),
        ("sql/query", "wire/postgres"),
        ("wire/formats", "sql/expr"),
        ("wire/kafka", "storage/store"),
        ("wire/postgres", "server/session"),
        ("server/coordinator", "server/session"),
        ("server/cli", "tests/sql"),
    ],
)
@pytest.mark.parametrize("spelling", ['#include "{}"', "#  include <{}>"])
def test_an_include_that_points_up_is_caught(violations, folder, included, spelling):
    files = {f"{folder}/a.cc": "\n" + spelling.format(f"{included}/b.h"), f"{included}/b.h": ""}
    assert violations(files) == [f"{folder}/a.cc:2: {folder} may not include {included}/b.h"]


@pytest.mark.parametrize("path", ["../plan/b.h", "sql/expr/../plan/b.h"])
def test_a_relative_path_cannot_slip_past(violations, path):
    [violation] = violations({"sql/expr/a.cc": f'#include "{path}"', "sql/plan/b.h": ""})
    assert "not a path from the root" in violation


def test_a_heavy_library_stays_in_its_folder(violations):
    headers = {
        "storage/store/outer.h": '#include "storage/store/inner.h"',
        "storage/store/inner.h": "#include <rocksdb/db.h>",
    }
    use = '#include "storage/store/outer.h"'
    assert violations({"storage/store/a.cc": use, **headers}) == []
    [violation] = violations({"sql/query/a.cc": use, **headers})
    assert "brings in <rocksdb/db.h>" in violation


def test_libpq_is_for_tests_only(violations):
    [violation] = violations({"server/session/a.cc": "#include <libpq-fe.h>"})
    assert "for tests only" in violation


def test_a_folder_needs_a_place_in_the_order(violations):
    [violation] = violations({"sql/misc/a.cc": ""})
    assert "not listed in meson.build" in violation
