"""shapefilter evaluate"""

from typer import Typer

commands = Typer()
