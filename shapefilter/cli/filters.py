"""shapefilter filters"""

from typer import Typer

commands = Typer()
