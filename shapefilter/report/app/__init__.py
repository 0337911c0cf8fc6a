"""`shapefilter browse`: a local page to explore a collection and to judge its shapes."""
