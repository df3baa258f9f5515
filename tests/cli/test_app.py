"""What all commands share: help, errors, locales, pipes and signals."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import bpetok
from bpetok.cli.app import PANELS

COMMAND = [sys.executable, "-m", "bpetok"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


def test_help_lists_every_command_and_each_has_its_own(run):
    overview = run("").out
    for command in (command.__name__ for panel in PANELS.values() for command in panel):
        assert f" {command} " in overview
        assert f"Usage: bpetok {command}" in run(f"{command} --help").out
    assert run("--version") == (0, f"bpetok {bpetok.__version__}\n", "")


def test_help_imports_neither_numpy_nor_numba():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    modules = {row.split("|")[-1].strip() for row in imports.splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "numba", "regex", "fsspec"}


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("nonsense", 2, "nonsense"),
        ("encode", 2, "TOKENIZER"),
        ("encode small.json --nonsense", 2, "bpetok encode --help"),
        ("chunk small.json --max-tokens many", 2, "--max-tokens"),
        ("encode small.json --pattern a --pretokenizer bert", 2, "not both"),
        ("train a.txt -o out.json", 2, "--vocab-size"),
        ("encode ./missing.json", 1, "missing.json"),
        ("encode small.json missing.txt", 1, "missing.txt: No such file"),
        ("encode small.json \x1b[2J.txt", 1, r"\x1b[2J.txt"),
        ("encode small.json .", 1, "is a folder"),
        ("encode small.json --encoding utf-9", 1, "utf-9"),
        ("encode small.json --pattern (", 1, "("),
        ("words nonsense", 1, '"whitespace"'),
        ("convert small.json out --to nonsense", 1, "tiktoken"),
        ("show small.json a --html missing/page.html", 1, "page.html"),
        ("train small.json --num-merges 1 -o missing/out.json", 1, "missing: No such folder"),
        ("train small.json --vocab-size 9999 -o out --to nonsense", 1, "--to is"),
        ("train small.json --vocab-size 9999 -o .", 1, "This is a folder"),
        ("train small.json --vocab-size 9999 -o new/", 1, "This is a folder"),
        ("train small.json --vocab-size 9999 -o -", 2, "not a local file"),
        ("train small.json --vocab-size 9 -o out", 1, "--vocab-size is 9"),
        ("train small.json --num-merges 9 -o out --bigrams 9 --mixed x", 1, "--mixed is"),
        ("convert small.json small.json --to gpt2", 1, "This is a file"),
        ("pack small.json small.json -o memory://out.bin", 2, "not a local file"),
        ("pack small.json small.json -o new/", 1, "cannot be named"),
        ("encode small.json hello", 1, "standard input"),
        ("compare - -t small.json -t ./small.json", 1, "is a pipe"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(run, line, status, cause):
    result = run(line)
    assert (result.status, result.out) == (status, "")
    assert result.err.startswith("error: ")
    assert result.err.removesuffix("\n").isprintable()
    assert cause in result.err


@pytest.mark.parametrize("command", ["pack small.json -", "train - --num-merges 1"])
def test_an_outputs_name_may_start_with_a_tilde(run, command):
    assert run(f"{command} -o ~draft.bin", stdin="ox").status == 0
    assert Path("~draft.bin").exists()


@pytest.mark.parametrize("error", [EOFError("cut"), BrokenPipeError("cut"), RuntimeError("a\ncut")])
def test_a_failure_inside_a_library_is_one_line_too(run, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(bpetok, "load", fail)
    status, _, err = run("info small.json")
    assert (status, err.strip().count("\n")) == (1, 0)
    assert "cut" in err


@posix_only
def test_a_c_locale_changes_nothing():
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    Path("龍 é.txt").write_bytes("é".encode())
    for arguments, start in [
        (["show", "small.json", "é"], "é\n195 169\n"),
        (["count", "small.json", "龍 é.txt"], "2 龍 é.txt\n"),
    ]:
        result = subprocess.run(COMMAND + arguments, capture_output=True, env=environment)
        assert (result.returncode, result.stderr) == (0, b"")
        assert result.stdout.decode().startswith(start)


def test_a_closed_pipe_ends_a_command_quietly():
    Path("a.txt").write_text("word " * 200_000)
    with subprocess.Popen([*COMMAND, "encode", "small.json", "a.txt"], **PIPES) as process:
        assert process.stdout.read(4) == b"119 "
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix_only
def test_ctrl_c_ends_a_command_quietly_and_leaves_no_output():
    def restore_interrupts():  # they are ignored where the tests run as a background job
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    line = [*COMMAND, "pack", "small.json", "-", "-o", "out"]
    with subprocess.Popen(line, preexec_fn=restore_interrupts, **PIPES) as process:
        process.stdin.write(b"word " * 100_000)  # more than a pipe holds, so the job has begun
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (130, b"")
    assert [path.name for path in Path().iterdir()] == ["small.json"]


@posix_only
def test_a_terminal_gets_a_progress_bar_apart_from_the_results():
    Path("a.txt").write_text("a")
    screen, terminal = os.openpty()
    line, environment = [*COMMAND, "count", "small.json", "a.txt"], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
        os.close(screen)
        assert process.stdout.read() == b"1 a.txt\n1 total\n"
    assert b"Counting" in shown
