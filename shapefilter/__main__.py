"""`python -m shapefilter` is the command line."""

from shapefilter.cli import main

if __name__ == "__main__":
    main()
