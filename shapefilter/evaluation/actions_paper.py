"""The published accuracies (%) of Table II in "Totally Deep Support Vector Machines".

All are multiples of 1/65, the size of SBU's fifth fold, which is therefore taken as the test set.
"""

VECTOR_COUNTS = (10, 50, 100, 150, 200, 250)

# Fixed vectors first, then each count of learned ones. mklN mixes all twelve kernels in N layers.
TABLE_II = {
    "linear": (81.54, 90.77, 92.31, 92.31, 93.85, 89.23, 92.31),
    "polynomial": (84.62, 89.23, 92.31, 92.31, 90.77, 90.77, 90.77),
    "sigmoid": (83.08, 92.31, 90.77, 92.31, 92.31, 92.31, 92.31),
    "tanh": (83.08, 92.31, 93.85, 90.77, 92.31, 93.85, 93.85),
    "gaussian": (86.15, 90.77, 92.31, 92.31, 92.31, 92.31, 92.31),
    "laplacian": (84.62, 83.08, 80.00, 81.54, 87.69, 92.31, 86.15),
    "power": (86.15, 81.54, 92.31, 93.85, 95.38, 95.38, 95.38),
    "multiquadratic": (86.15, 81.54, 90.77, 93.85, 95.38, 93.85, 95.38),
    "inverse_multiquadratic": (83.08, 90.77, 93.85, 93.85, 93.85, 93.85, 93.85),
    "log": (87.69, 78.46, 89.23, 92.31, 93.85, 95.38, 95.38),
    "cauchy": (86.15, 92.31, 93.85, 93.85, 93.85, 93.85, 93.85),
    "intersection": (86.15, 92.31, 92.31, 93.85, 93.85, 93.85, 95.38),
    "mkl1": (89.23, 80.00, 95.38, 93.85, 95.38, 93.85, 93.85),
    "mkl2": (87.69, 90.77, 95.38, 93.85, 96.92, 95.38, 95.38),
    "mkl3": (89.23, 93.85, 95.38, 95.38, 93.85, 95.38, 95.38),
}
