"""From a mesh to its surface graph, six scalar functions and their Extended Reeb graphs."""

FUNCTIONS = ("height", "radius", "axis", "axis_distance", "geodesic", "laplacian")
UNSIGNED = frozenset({"axis", "laplacian"})  # -f is as good as f
