"""The table of commands, and the way from any failure to one line and an exit status."""

import dataclasses
import functools
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

import bpetok
from bpetok.cli import corpora, texts, vocabularies
from bpetok.cli.advice import in_flags
from bpetok.cli.output import say, write

PANELS: dict[str, list[Callable[..., None]]] = {
    "One text": [texts.show, texts.encode, texts.decode, texts.words, texts.chunk],
    "Many files": [corpora.count, corpora.compare, corpora.pack],
    "Vocabularies": [vocabularies.train, vocabularies.convert, vocabularies.info],
}
FAILED, INTERRUPTED = 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    flags: set[str] = set()
    try:
        command: Any = typer.main.get_command(_build_app())
        # Advice names only the flags of the command that was run.
        chosen = command.commands.get(arguments[0] if arguments else "", command)
        for option in chosen.params:
            flags.update(option.opts, option.secondary_opts)
        with warnings.catch_warnings():
            warnings.simplefilter("default", bpetok.BpetokWarning)
            warnings.showwarning = lambda text, *_: say(f"warning: {in_flags(str(text), flags)}")
            status = command.main(arguments or ["--help"], "bpetok", standalone_mode=False)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        # Usage errors are known by their method, as their class moves between versions of typer.
        if not hasattr(error, "format_message"):
            say(f"error: {_describe(error, flags)}")
            return FAILED
        usage: Any = error
        path = usage.ctx.command_path if getattr(usage, "ctx", None) else "bpetok"
        problem = usage.format_message().removeprefix("Invalid value: ").removesuffix(".")
        say(f"error: {problem}. See: {path} --help")
        return int(usage.exit_code)
    return status or 0


def _describe(error: BaseException, flags: set[str]) -> str:
    if isinstance(error, typer.Abort) and error.__cause__:
        error = error.__cause__  # typer takes an EOFError for the end of a prompt
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, bpetok.BpetokError | TypeError | OSError):
        return in_flags(str(error), flags)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _print_version(asked: bool) -> None:
    if asked:
        write(f"bpetok {bpetok.__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """A fast, exact byte pair encoding tokenizer. Try: bpetok show mini "Hello, world" """


def _build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    for panel, commands in PANELS.items():
        for command in commands:
            app.command(rich_help_panel=panel)(_with_groups_spread(command))
    return app


def _with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a dataclass parameter as an option, as it has no option groups."""
    parameters = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    flat = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        try:
            command(**values)
        except BrokenPipeError as error:
            # Standard output deals with its own. typer would end quietly for a lost connection too.
            raise ConnectionError(f"A connection was lost ({error}).") from None

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat]
    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
