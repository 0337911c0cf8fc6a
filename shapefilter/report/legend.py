"""The words and colours that every picture of a Reeb graph uses."""

FUNCTION_TITLES = {
    "height": "Height",
    "radius": "Distance from the centre",
    "axis": "Position on the long axis",
    "axis_distance": "Distance from the long axis",
    "geodesic": "Mean geodesic distance",
    "laplacian": "First Laplacian eigenfunction",
}
KIND_COLOURS = {
    "minimum": "#2b62d9",
    "maximum": "#e0362c",
    "extremum": "#a63fd4",
    "saddle": "#f5b300",
    "regular": "#ffffff",
}
