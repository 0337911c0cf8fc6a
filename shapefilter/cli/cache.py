"""shapefilter cache"""

from typer import Typer

commands = Typer()
