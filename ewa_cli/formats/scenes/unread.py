"""Say what a file is when it is no scene that can be read."""

from ewa_cli.formats.scenes.source import Source
from ewa_cli.model.errors import InputError

_AS_SPLATS = "Convert it to a PLY, for example with splat-transform."
_AS_POINTS = "Export its points as a PLY, for example with CloudCompare."
_FROM_TRAINER = "Export a PLY from the trainer."
_UNPACK = "Unpack it first."

# What it is, the remedy, and the suffixes that it goes by.
_BY_SUFFIX = (
    ("a KSplat scene", _AS_SPLATS, (".ksplat",)),
    ("an XGRIDS LCC scene", _AS_SPLATS, (".lcc", ".lcc2")),
    ("a USD scene", _FROM_TRAINER, (".usd", ".usda", ".usdc", ".usdz")),
    ("a checkpoint", _FROM_TRAINER, (".ckpt", ".pt", ".pth", ".pkl", ".safetensors")),
    ("a Postshot project", _FROM_TRAINER, (".psht",)),
    ("a mesh", _AS_POINTS, (".obj", ".stl", ".fbx", ".off", ".dae")),
    ("a point cloud", _AS_POINTS, (".las", ".laz", ".e57", ".pcd", ".pts", ".xyz")),
)
_BY_SIGNATURE = (
    ("a LAS point cloud", _AS_POINTS, (b"LASF",)),
    ("an E57 point cloud", _AS_POINTS, (b"ASTM-E57",)),
    ("a PCD point cloud", _AS_POINTS, (b"# .PCD",)),
    ("a zip with no SOG meta.json", _UNPACK, (b"PK\x03\x04",)),
    ("a gzip file with no SPZ in it", _UNPACK, (b"\x1f\x8b",)),
    ("a picture", "Train a scene from the photos first.", (b"\x89PNG", b"\xff\xd8\xff")),
)


def unread_error(source: Source, format_names: list[str]) -> InputError:
    path = source.path
    if path.is_dir():
        return InputError(f"{path}: this folder has no SOG meta.json. Name a scene file in it.")
    suffix = path.suffix.lower()
    for kind, remedy, suffixes in _BY_SUFFIX:
        if suffix in suffixes:
            return InputError(f"{path}: this is {kind} ({suffix}), which is not read. {remedy}")
    for kind, remedy, signatures in _BY_SIGNATURE:
        if source.head.startswith(signatures):
            return InputError(f"{path}: this is {kind}, which is not read. {remedy}")
    return InputError(
        f"{path}: its content is no scene in a known format ({', '.join(format_names)}). "
        "Check that it is the right file, and complete."
    )
