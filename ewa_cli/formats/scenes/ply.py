"""Tell the kinds of PLY apart by their headers."""

import re

from ewa_cli.formats.scenes import compressed_ply, inria_ply, point_ply
from ewa_cli.formats.scenes.ply_comments import apply_comments
from ewa_cli.formats.scenes.ply_table import PlyFile
from ewa_cli.formats.scenes.source import Source
from ewa_cli.model.gaussians import Gaussians


def matches(source: Source) -> bool:
    return bool(re.match(r"\s*ply\s", source.text, re.IGNORECASE))


def read(source: Source) -> Gaussians:
    ply = PlyFile(source.path)
    if "chunk" in ply.counts:
        gaussians = compressed_ply.read(ply)
    elif ply.properties("vertex") & {"scale_0", "rot_0"}:
        gaussians = inria_ply.read(ply)
    else:
        gaussians = point_ply.read(ply, source.point_size)
    return apply_comments(gaussians, ply.comments)
