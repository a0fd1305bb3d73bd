"""The `tradeoff` command. Each subcommand imports the library only when it runs."""

import signal
import sys
import warnings
from typing import Annotated

import typer

import tradeoff
from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import printable
from tradeoff.cli.check import check
from tradeoff.cli.predict import predict
from tradeoff.cli.select import select
from tradeoff.cli.simulate import FormulaCommand, simulate
from tradeoff.cli.streams import emit, note, prepare_streams

_REFUSED = 2  # the exit status for bad input, the same as for a mistyped option
_SIGNALLED = 128  # plus the number of a signal, the exit status after it

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(select)
app.command()(predict)
app.command()(check)
app.command(cls=FormulaCommand)(simulate)


def _show_version(asked: bool) -> None:
    if asked:
        emit(f"tradeoff {tradeoff.__version__}\n")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Choose a model for a table, learn how wrong it will be, and why."""


def main() -> None:
    prepare_streams()
    # Leaving by an exception stops the workers and removes temporary files.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(message)  # without our source
            app(prog_name="tradeoff")
    except SystemExit as stop:
        if stop.code in (_SIGNALLED + signal.SIGINT, _SIGNALLED + signal.SIGTERM):
            resume = " A select with --checkpoint FILE resumes when it is repeated."
            print(f"Interrupted.{resume * (sys.argv[1:2] == ['select'])}", file=sys.stderr)
        raise
    except MemoryError:
        advice = "Use fewer rows, columns or --jobs. A folder of files is read in parts."
        print(f"Error: out of memory. {advice}", file=sys.stderr)
        sys.exit(_REFUSED)
    except (TradeoffError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(_REFUSED)
    finally:
        signal.signal(signal.SIGTERM, before)
