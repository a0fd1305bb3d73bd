"""The `tradeoff` command. Each subcommand imports the library only when it runs."""

import io
import sys
from typing import Annotated

import typer

import tradeoff
from tradeoff.base.errors import TradeoffError
from tradeoff.cli.predict import predict
from tradeoff.cli.select import select
from tradeoff.cli.simulate import FormulaCommand, simulate

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(select)
app.command()(predict)
app.command(cls=FormulaCommand)(simulate)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tradeoff {tradeoff.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Choose a regression model, learn how wrong it will be, and why."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="tradeoff")
    except MemoryError:
        print("Error: out of memory. Use fewer rows, columns or --jobs.", file=sys.stderr)
        sys.exit(2)
    except (TradeoffError, OSError) as error:
        from tradeoff.views.text import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
