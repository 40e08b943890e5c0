"""Intel OSPRay 3, through its C interface."""

import ctypes as c
import math
import os
from pathlib import Path

import numpy as np
from job import Camera, measure, read_job
from numpy.typing import ArrayLike, NDArray
from volume import AMBIENT, DIFFUSE, Preset, read_preset, read_volume, save_picture

# Values of the enumerations in OSPEnums.h.
BOOL, INT, UINT, FLOAT, VEC3F, BOX1F = 250, 4000, 4500, 6000, 6002, 10000
DATA, INSTANCE, LIGHT, TRANSFER_FUNCTION, VOLUMETRIC_MODEL = (
    0x8000000 + n for n in (100, 108, 109, 113, 115)
)
VOXEL_TYPES = {"uint8": 2500, "int16": 3000, "uint16": 3500}
FB_RGBA8, FB_COLOR, PIXELFILTER_POINT, TASK_FINISHED = 1, 1, 0, 100000

# How each type is laid out; one that is not listed is a handle.
DTYPES = {BOOL: "i4", INT: "i4", UINT: "u4", FLOAT: "f4", VEC3F: "f4", BOX1F: "f4"}
DTYPES |= {kind: name for name, kind in VOXEL_TYPES.items()}
TABLE_SIZE = 4096

Handle = c.c_void_p
Parameter = tuple[int, ArrayLike]  # OSPRay type, value; a handle's value is its address

lib = c.CDLL(str(Path(os.environ["EWA_PEERS"], "ospray/lib/libospray.so")))
shared: list[NDArray[np.generic]] = []  # keeps alive the arrays that OSPRay points into


def call(name: str, *args: object) -> int:
    """Call a function that returns a pointer."""
    function = getattr(lib, f"osp{name}")
    function.restype = Handle
    address: int | None = function(*args)
    if not address:
        raise SystemExit(f"osp{name} failed")
    return address


def commit(handle: int, **parameters: Parameter) -> int:
    for name, (kind, value) in parameters.items():
        memory = np.array(value, DTYPES.get(kind, "uintp"))
        lib.ospSetParam(Handle(handle), name.encode(), kind, Handle(memory.ctypes.data))
    lib.ospCommit(Handle(handle))
    return handle


def data(kind: int, values: ArrayLike, shape: tuple[int, ...]) -> Parameter:
    array = np.ascontiguousarray(values, DTYPES.get(kind, "uintp"))
    shared.append(array)
    counts_and_strides = [c.c_int64(n) for count in (*shape, 1, 1)[:3] for n in (count, 0)]
    address = Handle(array.ctypes.data)
    return DATA, commit(call("NewSharedData", address, kind, *counts_and_strides, None, None))


def transfer_function(preset: Preset) -> tuple[int, float]:
    """Return the OSPRay object, and the density scale that goes with it."""
    knots = np.concatenate([preset.colours[:, 0], preset.opacities[:, 0]])
    values = np.linspace(knots.min(), knots.max(), TABLE_SIZE)
    colours = np.column_stack(
        [np.interp(values, preset.colours[:, 0], preset.colours[:, i]) for i in (1, 2, 3)]
    )
    # OSPRay's "opacity" is an extinction coefficient, in units of the density scale.
    extinction = -np.log1p(-np.interp(values, *preset.opacities.T).clip(0, 1 - 1e-6))
    density = float(extinction.max()) or 1.0
    opacities = extinction / density
    handle = commit(
        call("NewTransferFunction", b"piecewiseLinear"),
        color=data(VEC3F, colours, (TABLE_SIZE,)),
        opacity=data(FLOAT, opacities, (TABLE_SIZE,)),
        value=(BOX1F, values[[0, -1]]),
    )
    return handle, density


def main() -> None:
    job = read_job()
    volume = read_volume(job.input)
    width, height = job.size

    os.environ.setdefault("OSPRAY_ERROR_OUTPUT", "cerr")
    if lib.ospInit(None, None):
        raise SystemExit("OSPRay did not start")
    device = Handle(call("GetCurrentDevice"))

    voxels = volume.voxels
    grid = commit(
        call("NewVolume", b"structuredRegular"),
        data=data(VOXEL_TYPES[voxels.dtype.name], voxels, voxels.shape[::-1]),
        gridOrigin=(VEC3F, volume.origin),
        gridSpacing=(VEC3F, volume.spacing),
    )
    table, density = transfer_function(read_preset(job.tf, volume))
    model = commit(
        call("NewVolumetricModel", Handle(grid)),
        transferFunction=(TRANSFER_FUNCTION, table),
        densityScale=(FLOAT, density),
        gradientShadingScale=(FLOAT, job.shade),
    )
    group = commit(call("NewGroup"), volume=data(VOLUMETRIC_MODEL, [model], (1,)))
    instance = commit(call("NewInstance", Handle(group)))
    ambient = commit(call("NewLight", b"ambient"), intensity=(FLOAT, AMBIENT), visible=(BOOL, 0))
    # The headlight is a point at the eye, because a distant one turns grazing samples white.
    headlight = commit(call("NewLight", b"sphere"), visible=(BOOL, 0))
    extent = (np.array(voxels.shape[::-1]) - 1) * volume.spacing
    centre = volume.origin + extent / 2
    world = commit(
        call("NewWorld"),
        instance=data(INSTANCE, [instance], (1,)),
        light=data(LIGHT, [ambient, headlight], (2,)),
    )
    renderer = commit(  # "ao" cannot shade a volume, but is the faster of the two
        call("NewRenderer", b"scivis" if job.shade else b"ao"),
        pixelSamples=(INT, 1),
        pixelFilter=(UINT, PIXELFILTER_POINT),
        aoSamples=(INT, 0),
        volumeSamplingRate=(FLOAT, 1),
    )
    eye = call("NewCamera", b"perspective")
    frame = Handle(commit(call("NewFrameBuffer", width, height, FB_RGBA8, FB_COLOR)))

    def render(camera: Camera) -> NDArray[np.uint8]:
        commit(
            eye,
            position=(VEC3F, camera.position),
            direction=(VEC3F, camera.forward),
            up=(VEC3F, camera.up),
            fovy=(FLOAT, camera.fov),
            aspect=(FLOAT, width / height),
        )
        # A point light fades with distance: give it full strength at about the near surface.
        reach = max(math.dist(camera.position, centre) - extent.mean() / 3, extent.mean() / 3)
        intensity = DIFFUSE * math.pi * reach**2
        commit(headlight, position=(VEC3F, camera.position), intensity=(FLOAT, intensity))
        commit(world)
        task = Handle(call("RenderFrame", frame, Handle(renderer), Handle(eye), Handle(world)))
        lib.ospWait(task, TASK_FINISHED)
        lib.ospRelease(task)
        address = call("MapFrameBuffer", frame, FB_COLOR)
        pixels = c.string_at(address, width * height * 4)
        lib.ospUnmapFrameBuffer(Handle(address), frame)
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)

    measure(job, render, save_picture)
    if lib.ospDeviceGetLastErrorCode(device):
        raise SystemExit("OSPRay reported an error")
    lib.ospShutdown()


if __name__ == "__main__":
    main()
