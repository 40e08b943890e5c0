"""Encodings that several formats share."""

import numpy as np

from ewa_cli.model.gaussians import SH_DC

BYTES = np.arange(256, dtype=np.float32)  # Decode these once, then look each byte up.

# For each omitted component, where the four come from among (kept, kept, kept, omitted).
_SOURCES = np.array([[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]])


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def sh_from_colours(colours: np.ndarray) -> np.ndarray:
    """(n, 1, 3) coefficients of degree 0 for (n, 3) colours from 0 to 1."""
    return ((colours - 0.5) / SH_DC)[:, None]


def as_fractions(values: np.ndarray, stored: np.dtype) -> np.ndarray:
    """Integers as fractions of their type's largest value; floats as they are."""
    if stored.kind == "f":
        return values
    return np.maximum(values / np.float32(np.iinfo(stored).max), -1)


def bit_fields(words: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    """(n, fields) integers cut from the low bits of each word, the highest field first."""
    shifts = [sum(widths[index + 1 :]) for index in range(len(widths))]
    fields = [(words >> shift) & (2**bits - 1) for shift, bits in zip(shifts, widths, strict=True)]
    return np.stack(fields, axis=1, dtype=np.int32, casting="unsafe")


def restore_largest(kept: np.ndarray, omitted: np.ndarray) -> np.ndarray:
    """Unit quaternions from three components each and the index of the positive fourth."""
    largest = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", kept, kept), 0))
    components = np.column_stack([kept, largest])
    return components.take(_SOURCES.take(omitted, axis=0) + 4 * np.arange(len(kept))[:, None])


def w_first(xyzw: np.ndarray) -> np.ndarray:
    return xyzw.take([3, 0, 1, 2], axis=1)
