import json
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

import pytest

from warpfold.compare import main


def samples(name, times, **fields):
    row = {"name": name, "run_name": name, "run_type": "iteration", "time_unit": "us", **fields}
    return [{**row, "real_time": time} for time in times]


@pytest.fixture
def write(tmp_path):
    def write_run(name, rows, encoding="utf-8", **context):
        path = tmp_path / name
        path.write_text(json.dumps({"context": context, "benchmarks": rows}), encoding=encoding)
        return str(path)

    return write_run


def verdicts(out):
    return {line.split()[0]: line.split()[-1] for line in out.splitlines() if line[:3] == "BM_"}


def test_each_difference_is_judged_against_its_noise(write, capsys):
    base = write(
        "base.json",
        samples("BM_fast", [20, 20, 20])
        + samples("BM_slow", [10, 10, 10])
        + samples("BM_noisy", [8, 10, 12])
        + samples("BM_tiny", [10, 10, 10])
        + samples("BM_single", [10])
        + samples("BM_gone", [1]),
    )
    new = write(
        "new.json",
        samples("BM_fast", [10, 10, 10])
        + samples("BM_slow", [10.3, 10.3, 10.3])
        + samples("BM_noisy", [9, 11, 13])
        + samples("BM_tiny", [10.05, 10.05, 10.05])
        + samples("BM_single", [10.3]),
    )
    assert main([base, new]) == 0
    out = capsys.readouterr().out
    assert verdicts(out) == {
        "BM_fast": "FAST",
        "BM_slow": "SLOW",
        "BM_noisy": "SAME",
        "BM_tiny": "SAME",
        "BM_single": "SAME",
        "BM_gone": "MISSING",
    }
    mean = (2 / 1.03 / 1.1 / 1.005 / 1.03) ** (1 / 5)
    assert (
        f"1 faster, 1 slower, 3 unchanged, 1 missing. Speed-up by geometric mean: {mean:.3f}x"
        in out
    )
    assert main([base, new, "--fail-on-regression"]) == 1
    assert main([base, new, "--fail-on-regression", "--threshold=4"]) == 0
    assert main([base, new, "--fail-on-regression", "--filter=fast|gone"]) == 0


def test_a_benchmark_that_now_fails_is_a_regression(write):
    base = write("base.json", samples("BM_a", [1]) + samples("BM_b", [1]))
    new = write("new.json", samples("BM_a", [1]) + samples("BM_b", [0], error_occurred=True))
    assert main([base, new, "--fail-on-regression"]) == 1
    assert main([new, base, "--fail-on-regression"]) == 0


def test_contenders_are_compared_with_the_best_peer_of_any_file(write, capsys):
    ours = write(
        "ours.json",
        samples("BM_a/auto/manual_time", [2]) + samples("BM_b/auto/manual_time", [2]),
        device="H100",
    )
    peers = write(
        "peers.json",
        samples("BM_a/eager", [4])
        + samples("BM_a/compiled", [9])
        + samples("BM_b/eager", [9])
        + samples("BM_b/compiled", [1]),
        device="H200",
    )
    assert main([ours, peers, "--reference=eager,compiled"]) == 0
    out, err = capsys.readouterr()
    assert verdicts(out) == {"BM_a": "FAST", "BM_b": "SLOW"}
    assert "geometric mean: 1.000x" in out
    assert "different devices: H100, H200" in err
    assert main([ours, "--reference=cublas"]) == 1
    assert "there are: auto" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_aggregates_other_units_and_other_encodings(write, capsys, encoding):
    def aggregate(kind, time):
        return samples("BM_a", [time], aggregate_name=kind, time_unit="ms")

    rows = aggregate("mean", 4) + aggregate("median", 3) + aggregate("stddev", 0.2)
    rows += aggregate("cv", 0.05) + [{"name": "BM_a_BigO", "aggregate_name": "BigO"}]
    base = write("base.json", rows, encoding)
    assert main([base, write("new.json", samples("BM_a", [1.5e6], time_unit="ns"))]) == 0
    line = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("BM_a"))
    assert " ".join(line.split()) == "BM_a 3.00 ms 5.0% 1.50 ms - -50.0% 2.00x FAST"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_every_output(write, tmp_path, capsys):
    name = "BM_<img src=x>&`a|b`\033[2J\n\ud800"
    shown = "BM_<img src=x>&`a|b`\\x1b[2J\\n\\ud800"
    context = {"device": "<script>", "ceiling_bytes_per_second": "3e12"}
    run = write("run.json", samples(name, [1, 2], bytes=1e6), **context)
    outputs = {kind: tmp_path / f"out.{kind}" for kind in ["markdown", "html", "svg"]}
    assert main([run, run, *(f"--{kind}={path}" for kind, path in outputs.items())]) == 0

    assert shown in capsys.readouterr().out
    escaped = shown.replace("|", "\\|")
    assert f"| `` {escaped} `` | 1.50 us |" in outputs["markdown"].read_text()
    page = Page(outputs["html"].read_text())
    assert shown in page.texts and "<script>" in page.texts
    assert "ceiling, 3000 GB/s" in page.texts
    assert page.tags.count("svg") == 3 and not {"img", "script", "link"} & set(page.tags)
    assert shown in ElementTree.parse(outputs["svg"]).getroot().itertext()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ('{"benchmarks": [', "not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", 'no "benchmarks" list'),
        ('{"benchmarks": [3]}', "benchmark 0 has no name"),
        ('{"benchmarks": [{"name": "BM_a"}]}', "no number for real_time"),
        (
            '{"benchmarks": [{"name": "BM_a", "real_time": 1, "time_unit": []}]}',
            "unknown time unit",
        ),
        ('{"benchmarks": [{"name": "BM_a", "real_time": NaN}]}', "a time on both sides"),
    ],
    ids=range(8),
)
def test_bad_input_leaves_the_output_alone(write, tmp_path, capsys, text, message):
    bad, page = tmp_path / "bad.json", tmp_path / "page.html"
    bad.write_text(text)
    page.write_text("old")
    assert main([write("good.json", samples("BM_a", [1])), str(bad), f"--html={page}"]) == 1
    assert message in capsys.readouterr().err
    assert page.read_text() == "old"


def test_one_unwritable_output_leaves_the_others_alone(write, tmp_path):
    run, table = write("run.json", samples("BM_a", [1])), tmp_path / "table.md"
    table.write_text("old")
    assert main([run, run, f"--markdown={table}", f"--html={tmp_path}/no/page.html"]) == 1
    assert main([run, run, f"--markdown={table}", f"--html={run}"]) == 1
    assert table.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.json", "table.md"]
