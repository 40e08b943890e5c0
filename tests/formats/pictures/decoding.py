"""Videos, as a player would see them."""

import subprocess

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe


def decode(path, size):
    """Return the RGBA frames, converted as the file's tags say, and ffmpeg's account of it."""
    decoder = ["-c:v", "libvpx-vp9"] if path.suffix == ".webm" else []  # The other drops alpha.
    output = "-sws_flags bicubic+accurate_rnd+full_chroma_int -fps_mode passthrough -f rawvideo"
    command = [get_ffmpeg_exe(), *decoder, "-i", path, *output.split(), "-pix_fmt", "rgba", "-"]
    done = subprocess.run(command, capture_output=True, check=True)
    account = done.stderr.decode(errors="replace").partition("Stream mapping")[0]
    assert "{}x{}".format(*size) in account
    return np.frombuffer(done.stdout, np.uint8).reshape(-1, size[1], size[0], 4), account
