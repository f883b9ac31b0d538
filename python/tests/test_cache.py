"""The disk cache."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from warpfold import _core, programs

SOURCE = """
func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = arith.addf %x, %x : tensor<64xf32>
  return %y : tensor<64xf32>
}"""
REQUEST = programs.Request(SOURCE, "sm_90", simulator_only=True)


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Makes `tmp_path` the cache, and tells whether a request has to be compiled."""
    monkeypatch.setenv("WARPFOLD_CACHE_DIR", str(tmp_path))
    real, calls = _core.compile, []
    monkeypatch.setattr(_core, "compile", lambda **options: calls.append(1) or real(**options))

    def ask(**changes):
        calls.clear()
        assert programs.compile_program(replace(REQUEST, **changes)).function == "f"
        return bool(calls)

    return ask


def test_key_holds_program_options_target_and_compiler(compiles, monkeypatch):
    assert compiles() and not compiles()
    assert compiles(source=SOURCE.replace("addf", "mulf"))
    assert compiles(target="gfx942") and compiles(strategy="warp-reduction")
    assert not compiles()
    monkeypatch.setattr("warpfold.cache._compiler", lambda: "another")
    assert compiles()


@pytest.mark.parametrize(
    "damage", [lambda d: d[:-9], lambda d: d[:200] + b"?" + d[201:], bytes.lower]
)
def test_a_damaged_entry_is_replaced(compiles, tmp_path, damage):
    compiles()
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert compiles() and not compiles()


def test_the_least_recently_used_entry_goes_first(compiles, tmp_path, monkeypatch):
    compiles(), compiles(overlap=False)
    for entry in tmp_path.iterdir():
        os.utime(entry, (1, 1))
    limit = int(max(entry.stat().st_size for entry in tmp_path.iterdir()) * 2.5)
    monkeypatch.setenv("WARPFOLD_CACHE_BYTES", str(limit))
    assert not compiles() and compiles(batch_invariant=True)
    assert not compiles() and compiles(overlap=False)
    assert sum(entry.stat().st_size for entry in tmp_path.iterdir()) <= limit


def test_only_what_a_killed_writer_left_is_cleared(compiles, tmp_path):
    for name in ("half.warpfold-unfinished", "notes.txt"):
        (tmp_path / name).write_text("x")
        os.utime(tmp_path / name, (1, 1))
    assert compiles()
    assert sorted(entry.suffix for entry in tmp_path.iterdir()) == [".txt", ".warpfold"]


def test_an_unusable_folder_is_no_error(compiles, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WARPFOLD_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert compiles() and compiles()


def test_processes_share_one_entry(compiles, tmp_path):
    code = f"import warpfold; warpfold.compile({SOURCE!r}, target='sm_90')"
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(list(tmp_path.iterdir())) == 1 and not compiles()
