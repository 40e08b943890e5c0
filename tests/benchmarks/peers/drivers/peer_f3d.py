"""F3D's Gaussian point sprites, on software OpenGL."""

import ctypes

import f3d
from job import Camera, measure, read_job


def main() -> None:
    job = read_job()
    f3d.Log.set_verbose_level(f3d.Log.WARN)
    engine = f3d.Engine.create_egl()
    engine.options.update(
        {
            "model.coloring": "direct",
            "model.unlit": True,
            "model.point_sprites.type": "gaussian",
            "model.point_sprites.size": 1.0,
            "model.point_sprites.absolute_size": True,
            "render.effect.blending.mode": "sort_cpu",  # faster than "sort" without a GPU
            "render.background.color": [0.0, 0.0, 0.0],
        }
    )
    window = engine.window
    window.size = tuple(job.size)
    engine.scene.add(job.input)
    gl = ctypes.CDLL("libOpenGL.so.0")

    # render_to_image() costs about three draws, so a frame is timed as one finished draw.
    def render(camera: Camera) -> f3d.Image | None:
        window.camera.state = f3d.CameraState(camera.position, camera.target, camera.up, camera.fov)
        if job.output:
            return window.render_to_image()
        window.render()
        gl.glFinish()
        return None

    measure(job, render, f3d.Image.save)


if __name__ == "__main__":
    main()
