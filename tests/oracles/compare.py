"""How close two pictures are."""

import numpy as np


def psnr(first, second):
    """Decibels between the colours, over the pixels that either picture covers.

    Leaving out the black background keeps the figure from depending on the framing.
    """
    first, second = (np.clip(picture[..., :3].astype(float), 0, 1) for picture in (first, second))
    covered = np.maximum(first, second).max(-1) > 1 / 255
    if not covered.any():
        raise ValueError("both pictures are black")
    return float(-10 * np.log10(max(np.mean((first - second)[covered] ** 2), 1e-20)))


def flicker(pictures, truths):
    """The RMS change in the colours' error from each frame to the next."""
    errors = np.clip(pictures, 0, 1)[..., :3] - np.clip(truths, 0, 1)[..., :3]
    return np.sqrt(np.mean(np.diff(errors, axis=0) ** 2, axis=(1, 2, 3)))
