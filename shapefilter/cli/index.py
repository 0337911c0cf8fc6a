"""shapefilter index"""

from typer import Typer

commands = Typer()
