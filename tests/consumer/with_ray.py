"""Runs the Ray example on a local Ray, kills a worker on the way, and checks every file.

Usage: python with_ray.py [MORE_ARGUMENTS_FOR_THE_EXAMPLE...]
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
import psutil

import costvol

ROOT = Path(__file__).parents[2]
FRAMES = 160
DAMAGED = 7


def write_frames(folder: Path) -> None:
    for side, name in enumerate(("left", "right")):
        (folder / name).mkdir()
        image = costvol.read_image(ROOT / f"data/Motorcycle/im{side}.png")
        for i in range(FRAMES):
            costvol.write_png(folder / name / f"{i}.png", image[i : i + 200, i : i + 400])
    (folder / f"right/{DAMAGED}.png").write_text("no image")


def kill_a_worker(example: subprocess.Popen[str], output: Path) -> None:
    while len(list(output.glob("*.pfm"))) < FRAMES // 8:
        assert example.poll() is None, "the example has ended early"
        time.sleep(0.01)
    own_processes = psutil.Process(example.pid).children(recursive=True)
    workers = [each for each in own_processes if each.name().startswith("ray::MapWorker")]
    assert len(workers) == 1, workers
    workers[0].kill()
    assert len(list(output.glob("*.pfm"))) < FRAMES // 2, "the worker was killed too late"


def check_files(folder: Path) -> None:
    matcher = costvol.StereoMatcher(device="cpu", preset="fast", max_disparity=63)
    assert not (folder / f"out/{DAMAGED}.pfm").exists()
    for i in set(range(FRAMES)) - {DAMAGED}:
        pair = (costvol.read_image(folder / side / f"{i}.png") for side in ("left", "right"))
        expected = matcher.match(*pair)
        assert numpy.isfinite(expected).mean() > 0.5
        costvol.write_disparity(folder / "expected.pfm", expected)
        assert (folder / f"out/{i}.pfm").read_bytes() == (folder / "expected.pfm").read_bytes(), i


def main(folder: Path) -> None:
    write_frames(folder)
    # With one worker, the run can only end if Ray replaces it.
    command = [sys.executable, ROOT / "apps/examples/ray_disparity.py", "left", "right", "out"]
    command += ["--workers=1", "--preset=fast", "--max-disparity=63", *sys.argv[1:]]
    settings = {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": str(folder)}
    example = subprocess.Popen(
        command, cwd=folder, env=os.environ | settings, stdout=subprocess.PIPE, text=True
    )
    try:
        kill_a_worker(example, folder / "out")
        report, _ = example.communicate(timeout=300)
    finally:
        example.terminate()
    assert f"Wrote {FRAMES - 1} of {FRAMES} frames" in report, report
    assert example.returncode == 1
    check_files(folder)
    print(f"with_ray: {FRAMES - 1} files have the matcher's bits, in spite of a killed worker")


# Ray listens on every interface, and asks for no password.
assert [name for _, name in socket.if_nameindex()] == ["lo"], "run it inside unshare -n"
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
