"""Write ct.raw and ct.mhd: a made-up CT angiogram of a head, in Hounsfield units.

Coordinates are LPS millimetres from the point between the ear canals: x to the patient's left,
y to the back, z up. A tumour and an aneurysm lie on the patient's left.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import ndtr
from solids import (
    FIRST_VOXEL,
    SHAPE,
    SIDE,
    SIZE,
    SPACING,
    X,
    Y,
    Z,
    carve,
    common,
    ellipsoid,
    mirrored,
    moved_back,
    prism,
    ripples,
    sheet,
    softened,
    spline,
    tubes,
    union,
    voxel_at,
)

AIR, FAT, FLUID, WHITE_MATTER, GREY_MATTER, MUSCLE = -1000, -90, 8, 28, 42, 52
TUMOUR, CONTRAST, SPONGY_BONE, DENSE_BONE, ENAMEL = 190, 340, 440, 1350, 2300
BLUR = 1.18  # The scanner's point spread, which keeps voxel steps out of the edges.
BITE = -53.0  # The height at which the teeth meet.
DENTAL_ARCH = [(0, -95), (12, -92), (20, -83), (25, -69), (28.5, -54), (30, -40)]
TEETH = [  # Width, thickness and root length, from the first incisor to the second molar.
    (8.8, 4.0, 13), (7.4, 4.0, 12), (8.0, 5.5, 17), (7.4, 7, 13), (7.4, 7, 13), (10.5, 9, 11),
    (10, 9, 10),
]  # fmt: skip


def braincase() -> np.ndarray:
    vault = union(
        ellipsoid((0, 6, 49), (68, 82, 66)),
        ellipsoid((0, -36, 50), (53, 52, 55)),
        ellipsoid((0, 32, 18), (47, 45, 35)),
        ellipsoid((27, -8, 14), (32, 40, 27)),
        blend=14,
    )
    return carve(vault, ellipsoid((77, -44, 12), (25, 30, 34)), blend=14)  # The temples.


def orbits() -> np.ndarray:
    rim = [(11, 19), (16, 29), (29, 32), (43, 27), (47, 14), (42, 1), (29, 0), (16, 7)]
    depth = np.maximum(Y + 72, 0)
    return prism(SIDE, Z, rim) + 0.011 * depth**2 + 0.008 * depth * (SIDE - 22)


def nasal_cavity() -> np.ndarray:
    pear = [(0, 10), (5, 5), (10, -7), (13, -18), (8, -24), (0, -22)]
    opening = prism(X, Z, pear + [(-x, z) for x, z in pear[-2:0:-1]])
    septum = common(np.abs(X - 1.2 * np.sin(Z / 9)) - 0.7, -85 - Y)
    conchae = mirrored(tubes([(10, -80, -13, 2.2), (8, -60, -13, 3.2), (9, -42, -14, 2)]))
    return carve(common(opening, Y + 30), septum, conchae, blend=2)


def sinuses() -> np.ndarray:
    return union(
        ellipsoid((26, -61, -15), (9, 13, 10)),
        ellipsoid((8, -82, 40), (8, 3, 7)),
        ellipsoid((0, -34, 3), (11, 10, 7)),
    )


def throat() -> np.ndarray:
    pharynx = [(0, -36, -14, 8), (0, -22, -32, 8), (0, -20, -66, 7), (0, -20, -112, 8)]
    ear_canal = [(86, 0, -1, 4.5), (60, 1, 0, 4), (38, -2, 1, 3)]
    return mirrored(tubes(pharynx, ear_canal))


def gums(inset: float) -> np.ndarray:
    """The distance from the dental arch, which leans back away from the bite."""
    lean = 0.13 * np.abs(Z - BITE) * np.clip(-(Y + 60) / 30, 0, 1)
    arch = sheet(SIDE + inset / 2, Y - inset, DENTAL_ARCH)
    return moved_back(arch, lean)


def skull(case: np.ndarray, cavity: np.ndarray) -> np.ndarray:
    brow = [(0, -83, 33, 5), (16, -82, 36, 5), (33, -76, 35, 4), (46, -68, 28, 3.5)]
    orbit_rim = [(46, -68, 28, 3.5), (50, -65, 15, 3.5), (46, -68, 0, 5.5), (28, -74, -4, 5)]
    nose = [(0, -81, 27, 7), (0, -84, 16, 8), (0, -89, 5, 9.5), (0, -78, -15, 15)]
    cheek = [(24, -66, -36, 6), (31, -69, -19, 8), (43, -67, -9, 9), (52, -58, -6, 5)]
    zygomatic_arch = [(50, -61, -6, 6), (59, -44, -4, 3.6), (62, -26, -1, 3), (56, -6, 6, 3.5)]
    mastoid = [(49, 15, 4, 12), (50, 12, -11, 8), (49, 9, -21, 4)]
    upper_jaw = common(gums(0) - 4.4, BITE + 10.5 - Z, Z + 24, blend=4)
    face = union(
        ellipsoid((0, -61, -12), (34, 25, 28)),
        ellipsoid((27, -57, 15), (23, 24, 23)),
        mirrored(tubes(brow, orbit_rim, nose, cheek)),
        upper_jaw,
        blend=7,
    )
    bone = union(case, softened(face, 1.8) - 0.3, blend=9)
    bone = union(bone, mirrored(tubes(zygomatic_arch, mastoid)), blend=5)
    bone = carve(bone, ellipsoid((27, -95, -20), (11, 12, 11)), blend=7)  # The canine fossae.
    palate = ellipsoid((0, -56, -50), (20, 31, 18))
    foramina = mirrored(tubes([(26, -86, -11, 1.7), (26, -76, -9, 1.5)]))
    foramen_magnum = ellipsoid((0, 20, -18), (14, 17, 18))
    bone = carve(bone, orbits(), nasal_cavity(), palate, blend=3)
    return carve(bone, sinuses(), foramina, throat(), foramen_magnum, cavity, blend=2)


def mandible() -> np.ndarray:
    profile = [
        (-104, -63), (-80, -63), (-58, -62), (-46, -54), (-44, -34), (-44, -15), (-37, -18),
        (-27, -25), (-18, -16), (-15, -7), (-8, -9), (-9, -26), (-12, -46), (-17, -63),
        (-34, -74), (-60, -83), (-82, -88), (-104, -88),
    ]  # fmt: skip
    plan = [(0, -87), (13, -84), (23, -72), (31, -54), (41, -34), (46, -14), (48, 0)]
    chin = 4 * np.exp(-(((Z + 82) / 8) ** 2))
    half_thickness = np.interp(Y, [-60, -36], [5.0, 3.2]).astype(np.float32)
    wall = moved_back(sheet(SIDE, Y, plan), -chin) - half_thickness
    body = common(wall, prism(Y, Z, profile), blend=5)
    sockets = common(gums(2.5) - 4.2, Z - BITE + 10, BITE - 22 - Z, blend=4)
    jaw = union(body, sockets, ellipsoid((47, -12, -9), (9, 5, 4.5)), blend=4)
    return carve(jaw, ellipsoid((27, -76, -76), (4, 2, 2)), blend=1.5)


def teeth(direction: int, scale: float, inset: float) -> np.ndarray:
    """One jaw's teeth, with their roots going up (1) or down (-1)."""
    arch = spline(DENTAL_ARCH, 100) + np.array([-inset / 2, inset])
    along = np.cumsum([0, *np.linalg.norm(np.diff(arch, axis=0), axis=1)])
    widths = scale * np.array(TEETH)[:, 0]
    places = np.searchsorted(along, np.cumsum(widths) - widths / 2)
    height = direction * (Z - BITE)
    row = []
    for place, width, (_, thickness, root) in zip(places, widths, TEETH, strict=True):
        (x, y), (dx, dy) = arch[place].tolist(), (arch[place + 1] - arch[place]).tolist()
        offset = (SIDE - x + 1j * (Y - y - 0.13 * height)) * complex(dx, -dy) / np.hypot(dx, dy)
        taper = np.interp(height, [4, 10, 10 + root], [0, 0.9, 2.8])
        corner = min(width, thickness) / 2 - 0.3
        across = np.maximum(np.abs(offset.real) - width / 2 + corner + 1.5, 0)
        through = np.maximum(np.abs(offset.imag) - thickness / 2 + corner + 0.6, 0)
        column = (np.hypot(across, through) - corner + taper).astype(np.float32)
        row.append(common(column, 1.7 - height, height - 10 - root, blend=2))
    return union(*row)


def spine() -> np.ndarray:
    parts = []
    for z, y in (-31, 8), (-48, 6), (-66, 5), (-84, 6), (-101, 8):
        body = common(np.hypot(X / 1.2, Y - y) - 9, np.abs(Z - z) - 6.5, blend=3)
        arch = [
            (9, y + 4, z, 3),
            (15, y + 13, z, 6),
            (9, y + 25, z - 2, 4),
            (0, y + 29, z - 3, 4),
        ]
        wing = [(9, y, z + 1, 3), (26, y + 3, z - 1, 2.6)]
        thorn = [(0, y + 29, z - 3, 4), (0, y + 38, z - 5, 3)]
        parts.append(union(body, mirrored(tubes(arch, wing, thorn)), blend=3))
    return union(*parts)


def sutures() -> np.ndarray:
    """The distance from the seams of the vault."""
    coronal = common(np.abs(Y + 34 - 0.22 * (Z - 30) + 1.3 * ripples(1, 3.5)), 34 - Z)
    lambdoid = 62 - 0.016 * X**2 - Z + 2 * ripples(2, 3.5)
    sagittal = common(np.abs(X + 1.6 * ripples(3, 3.5)), -16 - Y, lambdoid)
    squamous = np.abs(np.hypot((Y + 2) / 1.15, Z - 8) - 37 + 0.7 * ripples(4, 5))
    return union(
        coronal,
        sagittal,
        common(0.7 * np.abs(lambdoid), 34 - Y),
        common(squamous, 45 - SIDE, 8 - Z),
    )


def head(case: np.ndarray, bones: np.ndarray) -> np.ndarray:
    neck = [(0, 20, -10, 52), (0, 13, -60, 49), (0, 15, -130, 50)]
    face = union(
        ellipsoid((0, -45, 0), (61, 45, 52)),
        ellipsoid((0, -47, -42), (53, 50, 48)),
        ellipsoid((0, -84, -80), (18, 14, 13)),
        blend=10,
    )
    flesh = union(case - 5, face, tubes(neck, reach=30), blend=10)
    flesh = softened(union(flesh, bones - 4, blend=9), 4.5)
    flesh = carve(flesh, ellipsoid((31, -103, 15), (18, 15, 9)), blend=10)
    eyelids = ellipsoid((31, -75, 15), (17, 12, 11))
    bridge = [(0, -88, 24, 6), (0, -97, 5, 6), (0, -107, -13, 7.5)]
    nose = union(tubes(bridge), ellipsoid((9, -99, -17), (8.5, 9, 7.5)), blend=6)
    upper_lip = [(0, -100, -47, 4.6), (10, -98, -47.5, 4.4), (24, -87, -52, 2.5)]
    lower_lip = [(0, -98, -57, 5), (10, -96, -56.5, 4.6), (24, -87, -53, 2.5)]
    helix = [
        (69, -4, 10, 3), (73, 0, 23, 2.8), (77, 13, 26, 2.8), (78, 22, 12, 2.8), (74, 17, -8, 2.8),
        (69, 7, -22, 4), (65, 0, -17, 3),
    ]  # fmt: skip
    ears = union(mirrored(tubes(helix)), ellipsoid((70, 9, 3), (5, 14, 23)), blend=4)
    flesh = union(flesh, nose, blend=7)
    return union(flesh, eyelids, mirrored(tubes(upper_lip, lower_lip)), ears, blend=3.5)


def branches(
    surface: np.ndarray, start: np.ndarray, heading: np.ndarray, radius: float, seed: int
) -> Iterator[np.ndarray]:
    """The paths of a vessel that wanders over a surface, and forks until it is too thin to see."""
    rng = np.random.default_rng(seed)
    probes = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    path = [np.append(start, radius)]
    for step in np.linspace(1, 0.84, rng.integers(4, 7))[1:]:
        point = path[-1][:3] + 6 * heading
        found = map_coordinates(surface, voxel_at(point + probes).T[::-1], order=1, mode="nearest")
        normal = (found[1:4] - found[4:]) / np.linalg.norm(found[1:4] - found[4:])
        path.append(np.append(point - np.clip(found[0], -4, 4) * normal, radius * step))
        sideways = np.cross(normal, heading)
        heading = np.cross(sideways, normal) + rng.normal(0, 0.3) * sideways
        heading /= np.linalg.norm(heading)
    yield np.array(path)
    if radius > 1.35:
        for turn in -0.5, 0.5:
            fork = (heading + turn * sideways) / np.hypot(1, turn)
            yield from branches(surface, path[-1][:3], fork, path[-1][3], int(rng.integers(10**9)))


def vessels(cavity: np.ndarray) -> np.ndarray:
    carotid = [
        (19, -9, -110, 3.4), (24, -8, -76, 3.4), (29, -2, -50, 2.8), (26, -4, -20, 2.6),
        (13, -16, 4, 2.5), (13, -22, 20, 2.4),
    ]  # fmt: skip
    middle_cerebral = [(13, -22, 20, 2.4), (28, -24, 24, 2.2), (44, -16, 30, 2.2)]
    anterior_cerebral = [
        (13, -22, 20, 2), (4, -32, 26, 1.8), (3, -54, 46, 1.8), (3, -36, 70, 1.6), (3, 20, 76, 1.3),
    ]  # fmt: skip
    vertebral = [
        (17, 6, -110, 2),
        (20, 2, -56, 2),
        (22, 12, -26, 2),
        (0, 8, -2, 2.2),
        (0, -4, 22, 2),
    ]
    posterior_cerebral = [
        (13, -22, 20, 1.4),
        (6, -5, 22, 1.8),
        (20, 12, 26, 1.7),
        (14, 62, 34, 1.2),
    ]
    jugular = [
        (0, 68, 24, 4), (30, 57, 18, 4), (45, 30, 6, 4), (34, 12, -14, 4), (35, 6, -50, 4),
        (29, 0, -110, 4),
    ]  # fmt: skip
    sagittal_sinus = [
        (0, -68, 74, 1.5), (0, -36, 96, 2.6), (0, 14, 102, 3.4), (0, 55, 83, 3.8), (0, 74, 52, 4),
        (0, 68, 24, 4),
    ]  # fmt: skip
    trunks = carotid, middle_cerebral, anterior_cerebral, vertebral, posterior_cerebral, jugular
    cortex = cavity + 6.5
    paths = [
        path
        for side in (-1, 1)
        for seed, heading in enumerate([(0, -0.7, 0.7), (0.2, 0.1, 1), (0.3, 0.9, 0.3)])
        for path in branches(
            cortex,
            np.array([side * 44, -16, 30]),
            np.multiply(heading, (side, 1, 1)),
            2.1,
            10 + seed + 3 * side,
        )
    ]
    aneurysm = ellipsoid((29, -28, 29), (5, 5.5, 6), x=X)
    return union(mirrored(tubes(*trunks, sagittal_sinus)), tubes(*paths, reach=6), aneurysm)


def tissues() -> Iterator[tuple[np.ndarray, float | np.ndarray]]:
    """Solids and their Hounsfield values, each laid over those before it."""
    case = braincase()
    cavity = carve(case + 8.5, orbits() - 4.5, nasal_cavity() - 4, sinuses() - 3, blend=6)
    cranium, jaw, vertebrae = skull(case, cavity), mandible(), spine()
    dentition = union(teeth(1, 1, 0), teeth(-1, 0.93, 2.5))
    skin = head(case, union(common(cranium, Y + 10), jaw, dentition))
    yield skin, MUSCLE
    yield np.abs(skin + 4) - 2, FAT
    yield common(orbits(), skin + 3), FAT
    yield ellipsoid((31, -73, 15), (12, 12, 12)), FLUID
    yield ellipsoid((31, -81, 15), (4.5, 2.2, 4.5)), 90  # The lenses.

    yield cavity, FLUID
    sulci = common(1.8 * np.abs(ripples(5, 9)) - 0.3, -cavity - 20)
    brain = carve(cavity + 2.5, sulci, common(SIDE - 1, 55 - Z), blend=2)
    yield brain, GREY_MATTER
    yield brain + 2.5, WHITE_MATTER
    ventricle = [(9, -34, 46, 4), (8, -12, 56, 5), (14, 18, 52, 6), (24, 30, 36, 5), (30, 2, 22, 2)]
    yield mirrored(tubes(ventricle)), FLUID
    yield ellipsoid((31, 22, 70), (14, 16, 13), x=X) + 0.7 * ripples(6, 10), TUMOUR
    yield vessels(cavity), CONTRAST

    grooves = 1.3 * np.exp(-((sutures() / 1.3) ** 2) - (case / 4) ** 2)
    bones = union(cranium + grooves, jaw, vertebrae)
    bones = union(bones, common(dentition - 1.9, 10 - np.abs(Z - BITE)), blend=2)  # Root ridges.
    bones += 0.12 * ripples(7, 9) + 0.035 * ripples(8, 3.5)
    yield bones, SPONGY_BONE
    yield bones + 2.0, DENSE_BONE + 90 * ripples(9, 12)
    yield bones + 6.5, SPONGY_BONE
    yield dentition, np.interp(np.abs(Z - BITE), [5, 12], [ENAMEL, DENSE_BONE])
    nostrils = mirrored(tubes([(7, -100, -26, 2.4), (5, -95, -17, 2.6), (5, -84, -12, 3)]))
    yield union(common(nasal_cavity() + 1.5, -86 - Y), nostrils, sinuses() + 1, throat() + 1), AIR


def main(folder: Path) -> None:
    values = np.full(SHAPE, AIR, np.float32)
    for solid, value in tissues():
        values += (value - values) * ndtr(-solid / BLUR)
    values.round().astype("<i2").tofile(folder / "ct.raw")
    header = {
        "ObjectType": "Image",
        "NDims": 3,
        "DimSize": " ".join(map(str, SIZE)),
        "ElementSpacing": f"{SPACING} {SPACING} {SPACING}",
        "Offset": " ".join(map(str, FIRST_VOXEL)),
        "TransformMatrix": "1 0 0 0 1 0 0 0 1",
        "AnatomicalOrientation": "RAI",  # MetaImage names the sides that the axes come from.
        "Modality": "MET_MOD_CT",
        "ElementType": "MET_SHORT",
        "BinaryData": True,
        "BinaryDataByteOrderMSB": False,
        "ElementDataFile": "ct.raw",
    }
    text = "".join(f"{key} = {value}\n" for key, value in header.items())
    (folder / "ct.mhd").write_text(text, encoding="ascii", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
