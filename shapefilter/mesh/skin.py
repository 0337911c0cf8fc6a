"""From points to a surface."""
import os
import numpy as np
from scipy.spatial import KDTree

from shapefilter.mesh.model import Cloud

MOST_POINTS = 16_384
K=int(os.environ.get('K',10)); MODE=os.environ.get('MODE','ell'); SZ=float(os.environ.get('SZ',.6))

def skin(points: np.ndarray) -> Cloud:
    gaps, near = KDTree(points).query(points, K)
    around = points[near] - points[near].mean(1, keepdims=True)
    values,axes = np.linalg.eigh(around.swapaxes(1, 2) @ around/K); axes=axes[:, :, 1:]
    r=np.median(gaps[:, -1])*(10/K)**.5
    turns = 2 * np.pi * np.arange(3) / 3+np.arange(len(points))[:,None]*2.4
    ring=np.stack([np.cos(turns), np.sin(turns)],1)
    if MODE=='disc':
        corners = SZ*r*(axes @ ring).swapaxes(1, 2); mid=points
    if MODE=='mid':
        s=np.sqrt(values[:,1:]+1e-3*values[:,2:]); s/=np.sqrt(s.prod(1,keepdims=True)); s=s**.5
        mid=np.stack([points,(points+points[near[:,2]])/2,(points+points[near[:,4]])/2],1)
        corners = SZ*r*((axes*s[:,None]) @ ring).swapaxes(1, 2)
        vertices=(mid[:,:,None]+corners[:,None]).reshape(-1,3)
        return Cloud(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3), points)
    if MODE=='ell':
        s=np.sqrt(values[:,1:]+1e-3*values[:,2:]); s/=np.sqrt(s.prod(1,keepdims=True)); mid=points
        corners = SZ*r*((axes*s[:,None]) @ ring).swapaxes(1, 2)
    vertices = (mid[:, None] + corners).reshape(-1, 3)
    return Cloud(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3), points)
