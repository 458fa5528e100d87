"""CONTRACT: commands merged into `akira`. Import nothing heavy at the top: `akira --help` must not load LangGraph."""

import typer

commands = typer.Typer()
