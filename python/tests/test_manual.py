"""The manual's snippets and the examples, each of which checks its own result."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SNIPPETS = {
    f"{page.stem}-{index}": code
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
    for index, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
    )
}


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet(name, tmp_path, monkeypatch):
    if (
        "torch.cuda.graph" in SNIPPETS[name]
        and not pytest.importorskip("torch").cuda.is_available()
    ):
        pytest.skip("needs a GPU")
    monkeypatch.chdir(ROOT)
    (tmp_path / "snippet.py").write_text(SNIPPETS[name])
    runpy.run_path(str(tmp_path / "snippet.py"))


@pytest.mark.parametrize("name", ["gradient", "sampling"])
def test_example(name):
    runpy.run_path(str(ROOT / f"examples/python/{name}.py"), run_name="__main__")


def test_tensor_parallel_example():
    command = [sys.executable, ROOT / "examples/python/tensor_parallel.py", "--ranks=2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("matches the whole MLP") == 2
