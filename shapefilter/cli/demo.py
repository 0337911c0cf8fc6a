"""shapefilter demo"""

from typer import Typer

commands = Typer()
