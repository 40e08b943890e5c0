"""VTK's CPU ray caster, vtkFixedPointVolumeRayCastMapper."""

import numpy as np
import vtkmodules.vtkRenderingOpenGL2
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401 (these two register the window classes)
from job import Camera, measure, read_job
from numpy.typing import NDArray
from volume import AMBIENT, DIFFUSE, read_preset, read_volume, save_picture
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkPiecewiseFunction
from vtkmodules.vtkRenderingCore import (
    vtkColorTransferFunction,
    vtkLight,
    vtkRenderer,
    vtkRenderWindow,
    vtkVolume,
)
from vtkmodules.vtkRenderingVolume import vtkFixedPointVolumeRayCastMapper


def main() -> None:
    job = read_job()
    volume = read_volume(job.input)
    preset = read_preset(job.tf, volume)
    width, height = job.size

    image = vtkImageData()
    image.SetDimensions(volume.voxels.shape[::-1])
    image.SetSpacing(volume.spacing)
    image.SetOrigin(volume.origin)
    image.GetPointData().SetScalars(numpy_to_vtk(volume.voxels.ravel()))

    mapper = vtkFixedPointVolumeRayCastMapper()
    mapper.SetInputData(image)
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetImageSampleDistance(1)
    mapper.SetSampleDistance(min(volume.spacing))
    mapper.IntermixIntersectingGeometryOff()
    if job.mip:
        mapper.SetBlendModeToMaximumIntensity()

    colours, opacities = vtkColorTransferFunction(), vtkPiecewiseFunction()
    for row in preset.colours:
        colours.AddRGBPoint(*row)
    for row in preset.opacities:
        opacities.AddPoint(*row)

    actor = vtkVolume()
    actor.SetMapper(mapper)
    look = actor.GetProperty()
    look.SetColor(colours)
    look.SetScalarOpacity(opacities)
    look.SetScalarOpacityUnitDistance(1)
    look.SetInterpolationTypeToLinear()
    look.SetShade(job.shade)
    look.SetAmbient(AMBIENT)
    look.SetDiffuse(DIFFUSE)
    look.SetSpecular(0)

    light = vtkLight()
    light.SetLightTypeToHeadlight()
    light.SetAmbientColor(1, 1, 1)  # black by default, which cancels the ambient term

    renderer = vtkRenderer()
    renderer.AddVolume(actor)
    renderer.AddLight(light)
    window = vtkRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SwapBuffersOff()
    window.SetSize(width, height)
    window.AddRenderer(renderer)

    def render(camera: Camera) -> NDArray[np.uint8]:
        eye = renderer.GetActiveCamera()
        eye.SetPosition(camera.position)
        eye.SetFocalPoint(camera.target)
        eye.SetViewUp(camera.up)
        eye.SetViewAngle(camera.fov)
        renderer.ResetCameraClippingRange()
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, pixels, 0)
        return vtk_to_numpy(pixels).reshape(height, width, 4)

    measure(job, render, save_picture)


if __name__ == "__main__":
    main()
