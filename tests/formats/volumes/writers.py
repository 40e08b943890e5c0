"""A phantom, and writers of every volume format, for the tests and the readers' benchmark.

Each writer takes a folder, (K, J, I) values and an LPS `world_from_voxel`, and returns the path.
"""

import base64
import gzip
import warnings
import zipfile
import zlib
from functools import partial

import imagecodecs
import mrcfile
import nibabel
import nrrd
import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

FLIP_XY = np.diag([-1.0, -1.0, 1.0, 1.0])
ORDERS = [((0, 1, 2), ()), ((0, 1, 2), (0,)), ((2, 0, 1), (1, 2)), ((1, 0, 2), ())]
PATIENT = "Zebedee^Quux"


def phantom(size=(22, 18, 14), dtype="int16"):
    """Three unequal blobs, so that any flip or swap of axes shows. Values lie in 0 to 250."""
    z, y, x = np.ogrid[tuple(slice(0, 1, side * 1j) for side in size[::-1])]
    blobs = [(0.4, 0.5, 0.45, 0.3, 120), (0.75, 0.3, 0.3, 0.14, 130), (0.3, 0.7, 0.8, 0.1, 90)]
    values = np.zeros(size[::-1], np.float32)
    for cx, cy, cz, radius, height in blobs:
        fall = [np.exp(-((u / radius) ** 2), dtype="f4") for u in (x - cx, y - cy, z - cz)]
        values += height * fall[0] * fall[1] * fall[2]
    return values.round().astype(dtype)


def reorder(values, matrix, order, flips):
    """The same object in the world, stored with other axes."""
    for axis in flips:
        matrix = matrix.copy()
        matrix[:, 3] += matrix[:, axis] * (values.shape[2 - axis] - 1)
        matrix[:, axis] *= -1
        values = np.flip(values, 2 - axis)
    return np.ascontiguousarray(values.T.transpose(order).T), matrix[:, [*order, 3]]


def spacing(matrix):
    return np.linalg.norm(matrix[:3, :3], axis=0)


def words(numbers):
    return " ".join(str(number) for number in np.ravel(numbers))


def save(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def raw(folder, values, matrix, suffix=".raw"):
    name = f"v_{'x'.join(map(str, values.shape[::-1]))}_{values.dtype.name}{suffix}"
    data = values.tobytes()
    return save(folder / name, gzip.compress(data, 1) if suffix.endswith(".gz") else data)


def bare_raw(folder, values, matrix):
    return save(folder / "ct.raw", values.tobytes())


def metaimage(folder, values, matrix, packed=False):
    kind = {"uint8": "UCHAR", "int16": "SHORT", "uint16": "USHORT", "float32": "FLOAT"}
    header = (
        f"NDims = 3\nDimSize = {words(values.shape[::-1])}\nCompressedData = {packed}\n"
        f"ElementSpacing = {words(spacing(matrix))}\nOffset = {words(matrix[:3, 3])}\n"
        f"TransformMatrix = {words((matrix[:3, :3] / spacing(matrix)).T)}\n"
        f"ElementType = MET_{kind[values.dtype.name]}\nElementDataFile = "
    )
    if packed:
        return save(folder / "v.mha", f"{header}LOCAL\n".encode() + zlib.compress(values, 1))
    save(folder / "data.raw", values.tobytes())
    return save(folder / "v.mhd", f"{header}data.raw\n")


def dat(folder, values, matrix):
    save(folder / "data.raw", values.tobytes())
    return save(
        folder / "v.dat",
        f"ObjectFileName: data.raw\nResolution: {words(values.shape[::-1])}\n"
        f"SliceThickness: {words(spacing(matrix))}\nFormat: {values.dtype.name}\n",
    )


def nrrd_file(folder, values, matrix, name="v.nrrd", encoding="gzip", space="LPS"):
    matrix = FLIP_XY @ matrix if space == "RAS" else matrix
    header = {
        "space": space,
        "space directions": matrix[:3, :3].T,
        "space origin": matrix[:3, 3],
        "encoding": encoding,
    }
    nrrd.write(str(folder / name), values, header, compression_level=1, index_order="C")
    return folder / name


def nifti(folder, values, matrix, name="v.nii", kind=nibabel.Nifti1Image, form="sform"):
    image = kind(values.T, None)
    getattr(image, f"set_{form}")(FLIP_XY @ matrix, code=1)
    nibabel.save(image, folder / name)
    return folder / name


def mrc(folder, values, matrix, order=(0, 1, 2)):
    with mrcfile.new(folder / "v.mrc", np.ascontiguousarray(values.T.transpose(order).T)) as file:
        file.header.mapc, file.header.mapr, file.header.maps = np.add(order, 1)
        file.header.mx, file.header.my, file.header.mz = values.shape[::-1]
        file.voxel_size = tuple(spacing(matrix))
    return folder / "v.mrc"


def npy(folder, values, matrix, order="C"):
    np.save(folder / "v.npy", np.asarray(values, order=order))
    return folder / "v.npy"


def vti(folder, values, matrix, coding="zlib"):
    data, compressor, appended = values.tobytes(), "", b""
    if coding == "ascii":
        array = f'format="ascii">{words(values)}'
    elif coding == "appended":
        array = 'format="appended" offset="0">'
        appended = b'<AppendedData encoding="raw">\n _%b%b\n</AppendedData>' % (
            len(data).to_bytes(4, "little"),
            data,
        )
    else:
        compressor = 'compressor="vtkZLibDataCompressor"'
        blocks = [zlib.compress(data[at : at + 8192], 1) for at in range(0, len(data), 8192)]
        sizes = np.array([len(blocks), 8192, len(data) % 8192, *map(len, blocks)], "<u4")
        coded = base64.b64encode(sizes) + base64.b64encode(b"".join(blocks))
        array = f'format="binary">{coded.decode()}'
    extent = words([(0, side - 1) for side in values.shape[::-1]])
    kind = values.dtype.name.title().replace("Uint", "UInt")
    text = (
        f'<VTKFile type="ImageData" byte_order="LittleEndian" {compressor}>\n'
        f'<ImageData WholeExtent="{extent}" Origin="{words(matrix[:3, 3])}" '
        f'Spacing="{words(spacing(matrix))}" Direction="{words(matrix[:3, :3] / spacing(matrix))}">'
        f'\n<Piece Extent="{extent}"><PointData><DataArray type="{kind}" Name="v" {array}'
        "</DataArray></PointData></Piece></ImageData>\n"
    )
    return save(folder / "v.vti", text.encode() + appended + b"</VTKFile>\n")


def imagej_tiff(folder, values, matrix):
    x, y, z = spacing(matrix)
    metadata = {"axes": "TZYX"[-values.ndim :], "spacing": z, "unit": "mm"}
    tifffile.imwrite(
        folder / "v.tif", values, imagej=True, resolution=(1 / x, 1 / y), metadata=metadata
    )
    return folder / "v.tif"


def ome_tiff(folder, values, matrix):
    sizes = {
        f"PhysicalSize{axis}": 1000 * step
        for axis, step in zip("XYZ", spacing(matrix), strict=True)
    }
    metadata = {"axes": "TZYX"[-values.ndim :], **sizes}
    tifffile.imwrite(folder / "v.ome.tif", values, compression="lzw", metadata=metadata)
    return folder / "v.ome.tif"


def stack(folder, values, matrix, suffix="png"):
    (folder / "slices").mkdir()
    for number, plane in enumerate(values.astype(np.uint16), 1):
        Image.fromarray(plane).save(folder / "slices" / f"slice{number}.{suffix}", compress_level=1)
    return folder / "slices"


ENCODERS = {
    uid.JPEGLosslessSV1: lambda plane: imagecodecs.jpeg8_encode(
        plane.view("u2"), lossless=True, bitspersample=16
    ),
    uid.JPEGLSLossless: lambda plane: imagecodecs.jpegls_encode(plane.view("u2")),
    uid.JPEG2000Lossless: lambda plane: imagecodecs.jpeg2k_encode(plane, codecformat="j2k"),
}


def dataset(**fields):
    result = Dataset()
    result.update(fields)
    return result


def decimals(numbers):
    return [round(float(number), 8) for number in np.ravel(numbers)]


def dicom_file(path, pixels, syntax=uid.ExplicitVRLittleEndian, **fields):
    """One file of 16-bit (rows, columns) or (frames, rows, columns) pixels."""
    defaults = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "PatientName": PATIENT,
        "SeriesDescription": PATIENT,
        "SeriesInstanceUID": "1.2.3",
        "SeriesNumber": 1,
        "Modality": "MR",
    }
    with warnings.catch_warnings(action="ignore"):  # Some tests want malformed fields.
        file = dataset(**defaults | fields)
        file.file_meta = FileMetaDataset()
        file.set_pixel_data(pixels, "MONOCHROME2", 16, generate_instance_uid=False)
        file.update(fields)
        if syntax == uid.RLELossless:
            file.compress(syntax)
        elif syntax in ENCODERS:
            planes = pixels.reshape(-1, *pixels.shape[-2:])
            file.PixelData = encapsulate([ENCODERS[syntax](plane) for plane in planes])
            file["PixelData"].VR = "OB"
        file.file_meta.TransferSyntaxUID = syntax
        path.parent.mkdir(exist_ok=True, parents=True)
        file.save_as(path, enforce_file_format=True)
    return path


def dicom_placement(matrix, depth):
    return {
        "ImagePositionPatient": decimals(matrix[:3] @ [0, 0, depth, 1]),
        "ImageOrientationPatient": decimals((matrix[:3, :2] / spacing(matrix)[:2]).T),
        "PixelSpacing": decimals(spacing(matrix)[1::-1]),
    }


def dicom(folder, values, matrix, depths=None, name="series", **fields):
    """A folder of files whose names and numbers say nothing of their order."""
    numbers = np.random.default_rng(0).permutation(len(values)).tolist()
    for number, plane, depth in zip(numbers, values, depths or range(len(values)), strict=True):
        own = dicom_placement(matrix, depth) | {"InstanceNumber": number}
        own |= {key: each(depth) if callable(each) else each for key, each in fields.items()}
        dicom_file(folder / name / f"{PATIENT}{number}", plane, **own)
    return folder / name


def enhanced_dicom(folder, values, matrix, **fields):
    placed = [dicom_placement(matrix, depth) for depth in range(len(values))]
    own = [
        dataset(PlanePositionSequence=[dataset(ImagePositionPatient=each["ImagePositionPatient"])])
        for each in placed
    ]
    shared = dataset(
        PlaneOrientationSequence=[
            dataset(ImageOrientationPatient=placed[0]["ImageOrientationPatient"])
        ],
        PixelMeasuresSequence=[dataset(PixelSpacing=placed[0]["PixelSpacing"])],
    )
    groups = {"PerFrameFunctionalGroupsSequence": own, "SharedFunctionalGroupsSequence": [shared]}
    return dicom_file(folder / "v.dcm", values, **groups, **fields)


def zipped(write, folder, values, matrix):
    with zipfile.ZipFile(folder / "v.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in write(folder, values, matrix).iterdir():
            archive.write(file, f"export/{file.name}")
    return folder / "v.zip"


# By what each format keeps of the matrix: all of it, its spacing, or nothing.
PLACED = {
    "mhd": metaimage,
    "mha zlib": partial(metaimage, packed=True),
    "nrrd gzip": nrrd_file,
    "nrrd bzip2": partial(nrrd_file, encoding="bzip2"),
    "nrrd text": partial(nrrd_file, encoding="text"),
    "nhdr RAS": partial(nrrd_file, name="v.nhdr", encoding="raw", space="RAS"),
    "nii": nifti,
    "nii.gz qform": partial(nifti, name="v.nii.gz", form="qform"),
    "nii 2": partial(nifti, kind=nibabel.Nifti2Image),
    "hdr and img": partial(nifti, name="v.img", kind=nibabel.Nifti1Pair),
    "vti zlib": vti,
    "vti ascii": partial(vti, coding="ascii"),
    "vti appended": partial(vti, coding="appended"),
    "DICOM": dicom,
    "DICOM implicit": partial(dicom, syntax=uid.ImplicitVRLittleEndian),
    "DICOM deflated": partial(dicom, syntax=uid.DeflatedExplicitVRLittleEndian),
    "DICOM RLE": partial(dicom, syntax=uid.RLELossless),
    "DICOM JPEG lossless": partial(dicom, syntax=uid.JPEGLosslessSV1),
    "DICOM JPEG-LS": partial(dicom, syntax=uid.JPEGLSLossless),
    "DICOM JPEG 2000": partial(dicom, syntax=uid.JPEG2000Lossless),
    "DICOM enhanced": enhanced_dicom,
    "DICOM enhanced JPEG-LS": partial(enhanced_dicom, syntax=uid.JPEGLSLossless),
    "DICOM zip": partial(zipped, dicom),
}
SPACED = {
    "dat": dat,
    "mrc": mrc,
    "mrc permuted": partial(mrc, order=(2, 0, 1)),
    "ImageJ TIFF": imagej_tiff,
    "OME-TIFF": ome_tiff,
}
UNSPACED = {
    "raw": raw,
    "raw.gz": partial(raw, suffix=".raw.gz"),
    "bare raw": bare_raw,
    "npy": npy,
    "npy Fortran": partial(npy, order="F"),
    "PNG stack": stack,
    "TIFF stack": partial(stack, suffix="tif"),
    "PNG zip": partial(zipped, stack),
}
WRITERS = PLACED | SPACED | UNSPACED
