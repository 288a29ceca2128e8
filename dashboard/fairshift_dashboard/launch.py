"""The entry point: the core's commands, `open` and `lessons`."""

from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from fairshift.cli import COMMANDS, add_command, flag, run
from fairshift.options import ReadOptions

LOOPBACK = "127.0.0.1"

application = typer.Typer(
    add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)


@application.callback(invoke_without_command=True)
def _fairshift(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Is a classifier good, is it fair, and what does fairness cost?

    With no command, opens the dashboard. For a command's flags, run: fairshift COMMAND --help
    """
    if version:
        typer.echo(f"fairshift {metadata.version('fairshift')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_dashboard(ReadOptions())


def open_dashboard(
    reading: ReadOptions,
    file: Annotated[Path | None, typer.Argument(help="A table or a study to start from.")] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, metavar="N", help="The port. By default 8501, or the next free one."
        ),
    ] = None,
    address: Annotated[
        str, flag("A", "The address to listen on. By default, only this machine can connect.")
    ] = LOOPBACK,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Start the server without opening a browser.")
    ] = False,
) -> None:
    """Open the dashboard."""
    from fairshift_dashboard import keeping, server  # streamlit is slow to import

    if file is not None:
        from fairshift_dashboard import saving

        keeping.KEEPER.given = saving.opened_file(file, reading)
    server.serve(address, port, open_browser=not no_browser)


def lessons(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder to write them to.")],
    homework: Annotated[
        bool, typer.Option("--homework", help="Leave out the conclusions and the answers.")
    ] = False,
) -> None:
    """Write the lessons as web pages that need no server."""
    from fairshift_dashboard.lessons.export import write_lessons

    write_lessons(out, homework=homework)
    typer.echo(f"Wrote the lessons. Open {out / 'index.html'} in a browser.")


add_command(application, open_dashboard, "open")
for command in (*COMMANDS, lessons):
    add_command(application, command)


def main(arguments: list[str] | None = None) -> None:
    run(application, arguments)


if __name__ == "__main__":
    main()
