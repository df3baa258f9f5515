"""The benchmarks run on a tiny text, and their output has its shape. No time is judged."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.benchmarks import rivals, texts
from tests.benchmarks.jobs import JOBS
from tests.formats.support import PROSE


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "tea & prose.txt"
    path.write_bytes((PROSE * 3).encode())
    return path


def benchmark(*arguments, status=0):
    command = [sys.executable, "-m", "tests.benchmarks", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def cells(output, name):
    """What follows the name in each line that starts with it."""
    return [rest.split() for rest in re.findall(rf"(?m)^{re.escape(name)}  +(.*)", output)]


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (b"a\n\nb\n\f\nc\n", ["a\n\nb", "c"]),
        (b"\xef\xbb\xbfa\r\nb\r\n \r\nc\r\n\r\n", ["a\nb", "c"]),
    ],
)
def test_documents_end_at_form_feeds_or_else_at_blank_lines(text, saved, expected):
    text.write_bytes(saved)
    assert texts.read_documents(text) == expected


def test_a_rival_with_wrong_codes_does_not_count():
    speeds = {"tiktoken": 10, "toktok": 100, "bpetok": 30}
    assert [rivals.ratio(speeds, wrong) for wrong in ([], ["toktok"], ["bpetok"])] == [0.3, 3, 0]


def test_a_race_marks_a_result_that_ever_differs_and_drops_slow_rivals():
    outcomes = {
        "tiktoken": [(9, "right")],
        "toktok": [(1, "right"), (1, "wrong")],
        "fastokens": [(3, "right")],
        "bpetok": [(5, "right"), (4, "right")],
    }
    best, wrong = rivals.race(lambda name: outcomes[name].pop(0), list(outcomes), passes=2)
    assert (best, wrong) == ({"tiktoken": 9, "toktok": 1, "fastokens": 3, "bpetok": 4}, ["toktok"])


def test_a_summary_has_the_geometric_mean_the_worst_ratio_and_the_losses():
    rated = [{"encoding": "e", "text": t, "ratio": r} for t, r in enumerate([8, None, 0.5])]
    assert rivals.summary(rated) == {"mean": pytest.approx(2), "worst": 0.5, "loses": ["e 2"]}


def test_rivals_keeps_figures_that_chart_draws(vocab_dir, text, tmp_path):
    figures, chart = tmp_path / "figures.json", tmp_path / "chart.svg"
    options = "--encodings", "r50k_base", "--threads", 1, "--passes", 1, "--json", figures
    output = benchmark("rivals", text, "--jobs", "documents", *options)
    kept = json.loads(figures.read_bytes())
    [cell] = kept["tables"][0]["cells"]
    assert {"bpetok", "tiktoken", "tokenizers"} <= set(cell["speeds"])
    assert (cell["text"], cell["wrong"]) == (text.stem, [])
    assert ("toktok is not installed" in output) == ("toktok" not in kept["versions"])

    benchmark("chart", figures, chart, "--encoding", "r50k_base")
    svg = ElementTree.parse(chart)
    assert len(svg.findall("{*}rect")) == 2 * len(cell["speeds"])  # a bar and a key for each
    assert text.stem in [label.text for label in svg.findall("{*}text")]
    assert "no figures for cl100k_base" in benchmark("chart", figures, chart, status=1)


@pytest.mark.slow
def test_every_job_of_rivals_runs_and_agrees(vocab_dir, text):
    output = benchmark("rivals", text, "--encodings", "r50k_base", "--threads", 1, "--passes", 1)
    assert "!" not in output
    assert [len(cells(output, job)) for job in JOBS] == [1] * 8


def test_methods_times_the_chosen_rows_beside_the_rivals(vocab_dir, text):
    only = "^(encode|folding|decode|json CLIP-style|command info)$"
    output = benchmark("methods", text, "--only", only)
    [encode] = cells(output, "encode")
    assert len(encode) == 9  # two times with their units, MB/s and four ratios
    assert "-" not in encode
    assert cells(output, "folding")[0][-2:] == ["of", "encode"]
    assert cells(output, "json CLIP-style")
    assert cells(output, "command info")
    assert not cells(output, "count")


@pytest.mark.slow
def test_every_row_of_methods_runs(vocab_dir, text):
    output = benchmark("methods", text, "--megabytes", 0.01)
    assert len(re.findall(r"(?m)^\S.*  [\d.]+ [um]?s ", output)) > 100


def test_memory_has_a_row_for_each_input(text):
    output = benchmark("memory", text, "--megabytes", 0.1, "--threads", 2, "--encoding", "mini")
    for name in ("batch", "one string", "distinct words"):
        [[threads, size, codes, allocated, *_]] = cells(output, name)
        assert (threads, size) == ("2", "0.1")
        assert float(allocated) >= float(codes) > 0
    assert cells(output, "short text")


def test_packing_has_a_row_for_each_source(text):
    output = benchmark("packing", text, "--megabytes", 0.1, "--encoding", "mini")
    for name in ("in memory", "JSON Lines", "plain text"):
        assert [len(row) for row in cells(output, name)] == [3]


def test_scaling_has_each_run_with_folding_off_and_on():
    output = benchmark("scaling", "--megabytes", 0.001, "--encoding", "mini")
    for name in ("one letter", "spaces", "digits", "Han"):
        assert [(row[0], len(row)) for row in cells(output, name)] == [("off", 10), ("on", 10)]


def test_a_file_with_no_text_is_named(text):
    text.write_bytes(b"\n\n")
    assert f"{text} holds no text" in benchmark("methods", text, status=1)
