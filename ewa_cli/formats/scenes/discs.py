"""The patch of surface that each point of a cloud stands for, from its nearest neighbours."""

import math
from typing import NamedTuple

import numpy as np

from ewa_cli.formats.scenes.slices import slices
from ewa_cli.parallel import in_parallel

NEIGHBOURS = 12

_LEAF_SIZE = 24
_PEERS = 3
_MOST_OVER_PEERS = 1.8
_MOST_OVER_USUAL = 2.5
_MORE_IF_FLAT = 10.0  # Scanners sample distant walls and ground sparsely.
_LONE_SPACING = 0.01


class Discs(NamedTuple):
    """One for each point.

    Attributes:
        spacings: (n,) the side of the square that a point covers.
        normals: (n, 3) unit vectors, of either sign.
        flatness: (n,) 1 where the neighbours lie in a plane, 0 where they form a ball or a line.
    """

    spacings: np.ndarray
    normals: np.ndarray
    flatness: np.ndarray


def fit_discs(points: np.ndarray) -> Discs:
    """Points that repeat share a disc. Those that are not finite get any."""
    distinct, owners = _distinct(points)
    discs = _fit_distinct(distinct)
    return Discs(*in_parallel(lambda array: array.take(owners, axis=0), discs))


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct finite points, and the index of each point among them.

    Meshes repeat vertices and depth cameras write zeros for every miss. Repeats would shrink the
    discs, and make the search quadratic.
    """
    count = len(points)
    keys = np.empty(count, np.uint64)
    index_bits = count.bit_length()
    factors = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)

    def hash_and_number(run: slice) -> None:
        x, y, z = ((points[run] + 0).view(np.uint32) * factors).T  # Adding 0 turns -0 into 0.
        hashes = (x ^ x >> 29) + (y ^ y >> 31) + (z ^ z >> 27)
        numbers = np.arange(run.start, run.stop, dtype=np.uint64)
        keys[run] = hashes >> index_bits << index_bits | numbers

    in_parallel(hash_and_number, slices(count))
    keys.sort()
    # Neighbours in this order with equal hashes are few, so only they are compared.
    suspects = np.flatnonzero((keys[1:] ^ keys[:-1]) >> index_bits == 0) + 1
    order = (keys & (2**index_bits - 1)).astype(np.int32)
    is_first = np.ones(count, bool)
    is_first[suspects] = (points[order[suspects]] != points[order[suspects - 1]]).any(axis=1)
    repeats = np.flatnonzero(~is_first)
    firsts = order[np.flatnonzero(is_first)[repeats - np.arange(len(repeats)) - 1]]

    is_kept = np.isfinite(points).all(axis=1)
    is_kept[order[repeats]] = False
    owners = np.maximum(np.cumsum(is_kept, dtype=np.int32) - 1, 0)
    owners[order[repeats]] = owners[firsts]
    return points[is_kept], owners


def _fit_distinct(points: np.ndarray) -> Discs:
    count = len(points)
    if count < 2:
        spacing = np.full(1, _LONE_SPACING, np.float32)
        return Discs(spacing, np.array([[0, 0, 1]], np.float32), np.zeros(1, np.float32))
    from scipy.spatial import KDTree

    tree = KDTree(points, _LEAF_SIZE, compact_nodes=False, balanced_tree=False)
    neighbours = min(NEIGHBOURS, count - 1)
    discs = Discs(*(np.empty(shape, np.float32) for shape in (count, (count, 3), count)))
    peers = np.empty((min(_PEERS, neighbours), count), np.int32)

    def fit(run: slice) -> None:
        rows = tree.indices[run]  # In the tree's own order, searches stay in the cache.
        centres = tree.data.take(rows, axis=0)
        distances, nearest = tree.query(centres, neighbours + 1)
        reach = distances[:, -1]
        offsets = (tree.data.take(nearest, axis=0) - centres[:, None]) / reach[:, None, None]
        discs.spacings[rows] = reach * math.sqrt(math.pi / neighbours)
        discs.normals[rows], discs.flatness[rows] = _planes(offsets)
        peers[:, rows] = nearest[:, 1 : len(peers) + 1].T

    in_parallel(fit, slices(count))
    return discs._replace(spacings=_shrink_strays(discs, peers))


def _shrink_strays(discs: Discs, peers: np.ndarray) -> np.ndarray:
    """A stray point must become a speck, not a blob as large as the gap around it.

    It shows by being sparser than its nearest peers, or than the cloud where there is no surface.
    """
    usual = np.quantile(discs.spacings[:: len(discs.spacings) // 100_000 + 1], 0.8)
    spacings = np.empty_like(discs.spacings)

    def shrink(run: slice) -> None:
        own, nearest = discs.spacings[run], peers[:, run]
        flatness = np.minimum(discs.flatness[run], discs.flatness.take(nearest).mean(axis=0))
        limit = np.minimum(
            _MOST_OVER_PEERS * discs.spacings.take(nearest).min(axis=0),
            usual * (_MOST_OVER_USUAL + _MORE_IF_FLAT * flatness**4),
        )
        speck = np.minimum(limit, usual) / 2
        spacings[run] = np.minimum(own, np.maximum(limit * (limit / own), speck))

    in_parallel(shrink, slices(len(spacings)))
    return spacings


def _planes(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normals and flatness of (n, k, 3) neighbourhoods, several times faster than `eigh`."""
    centred = np.ascontiguousarray(offsets.T, np.float32)  # (3, k, n), for long inner loops.
    centred -= centred.mean(axis=1, keepdims=True)
    scatter = np.einsum("ikn,jkn->ijn", centred, centred)
    scatter /= np.trace(scatter)
    scatter += 1e-4 * np.eye(3, dtype=np.float32)[:, :, None]  # A line gets a normal too.
    # The adjugate's largest eigenvector is the scatter's smallest; squaring brings it out.
    adjugate = np.array([np.cross(scatter[i - 2], scatter[i - 1], axis=0) for i in range(3)])
    power = adjugate / np.trace(adjugate)
    lead = np.einsum("ijn,ijn->n", power, power)  # 1 for a plane, 1/2 for a line, 1/3 for a ball.
    for _ in range(3):
        power = np.einsum("ikn,kjn->ijn", power, power)
    longest = np.einsum("iin->ni", power).argmax(axis=1)
    normals = power[longest, :, np.arange(len(longest))]
    return normals / np.linalg.norm(normals, axis=1, keepdims=True), np.clip(2 * lead - 1, 0, 1)
