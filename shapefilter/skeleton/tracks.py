"""Join the tracks of one person, whom a tracker lost and found again under a new id."""

from collections.abc import Iterable

import numpy as np

_SAME_PLACE = 0.15  # metres between two ids that follow one body at once
_REACH, _REACH_PER_FRAME = 0.7, 0.05  # metres that a body may have moved while it was lost

Track = dict[int, np.ndarray]
"""(joints, 3) in metres, for each frame in which a body is seen."""


def join_tracks(tracks: Iterable[Track]) -> list[Track]:
    """One track a person. A new id continues the nearest person who is not seen elsewhere."""
    people: list[Track] = []
    for track in sorted(tracks, key=min):
        jumps = [_jump(person, track) for person in people]
        if min(jumps, default=np.inf) < np.inf:
            people[np.argmin(jumps)].update(track)
        else:
            people.append(dict(track))
    return people


def _jump(person: Track, track: Track) -> float:
    """How far `track` starts from where `person` was last; infinite if it is someone else."""
    if any(_distance(person[f], track[f]) > _SAME_PLACE for f in person.keys() & track.keys()):
        return np.inf
    start = min(track)
    last = max(frame for frame in person if frame <= start)
    jump = _distance(person[last], track[start])
    return jump if jump < _REACH + _REACH_PER_FRAME * (start - last) else np.inf


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """The median over the joints that both poses have."""
    apart = np.linalg.norm(first - second, axis=1)
    seen = np.isfinite(apart) & first.any(1) & second.any(1)
    return float(np.median(apart[seen])) if seen.any() else np.inf
