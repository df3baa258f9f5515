"""The command line of the benchmarks."""

import argparse
import re
import sys
from pathlib import Path

from tests import benchmarks
from tests.benchmarks import chart, libraries, memory, methods, packing, rivals, scaling
from tests.benchmarks.jobs import JOBS
from tests.benchmarks.measuring import processors


def positive(kind):
    def number(text):
        if not (value := kind(text)) > 0:
            raise argparse.ArgumentTypeError(f"{text} must be above 0")
        return value

    return number


def pattern(text):
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def parser():
    layout = argparse.RawDescriptionHelpFormatter
    top = argparse.ArgumentParser(
        "python -m tests.benchmarks", description=benchmarks.__doc__, formatter_class=layout
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(module):
        name, summary = module.__name__.rpartition(".")[2], module.__doc__.partition("\n")[0]
        one = commands.add_parser(
            name, help=summary, description=module.__doc__, formatter_class=layout
        )
        one.set_defaults(run=module.run)
        return one.add_argument

    def texts(add):
        add("paths", metavar="TEXT", nargs="+", type=Path, help="a UTF-8 text file")

    def size(add, default, meaning):
        add("--megabytes", type=positive(float), default=default, help=meaning)

    def threads(add, default, meaning="default: %(default)s", **options):
        add("--threads", type=positive(int), default=default, help=meaning, **options)

    def encoding(add):
        add("--encoding", default="cl100k_base", help="what `load` takes (default: %(default)s)")

    texts(add := command(rivals))
    size(add, None, "use at most this much of each text (default: all)")
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="default: all")
    meaning = '"documents" runs on each, and the other jobs on the most (default: %(default)s)'
    threads(add, sorted({1, processors()}), meaning, nargs="+")
    add("--encodings", nargs="+", choices=libraries.ENCODINGS, default=libraries.ENCODINGS)
    add("--passes", type=positive(int), default=2, help="the best counts (default: %(default)s)")
    add("--json", dest="output", metavar="FILE", type=Path, help="keep the figures here")

    add = command(chart)
    add("figures", metavar="JSON", type=Path, help="what `rivals --json` wrote")
    add("output", metavar="SVG", type=Path)
    add("--encoding", default="cl100k_base", help="default: %(default)s")
    threads(add, 1)

    texts(add := command(methods))
    size(add, 1, "the large input (default: %(default)s); the huge one is 100 times this")
    threads(add, 1)
    add("--only", metavar="PATTERN", type=pattern, default="", help="rows whose name has a match")

    texts(add := command(memory))
    size(add, 100, "the size of the long inputs (default: %(default)s)")
    threads(add, [1, 2], nargs="+")
    encoding(add)

    texts(add := command(packing))
    size(add, 1000, "the size of the corpus (default: %(default)s)")
    threads(add, processors())
    encoding(add)

    add = command(scaling)
    size(add, 1, "the smaller size (default: %(default)s)")
    encoding(add)
    return top


def main():
    options = vars(parser().parse_args())
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    try:
        return options.pop("run")(**options)
    except (OSError, ValueError) as error:
        return f"Error: {error}"


if __name__ == "__main__":
    sys.exit(main())
