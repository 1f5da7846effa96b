"""`lhpc lsp`."""

import gc

import click


@click.command(name="lsp")
@click.option("-e", "--env", metavar="NAME", help="Check only this environment.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # VS Code's client library adds it
def start_server(env: str | None) -> None:
    """Run the language server on standard input and output."""
    from ..lsp.server import server  # pygls is slow to import

    gc.freeze()  # the server collects after each edit, and need not rescan the libraries
    gc.enable()
    server.env = env
    server.start_io()
