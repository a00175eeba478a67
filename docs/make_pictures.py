"""Draws the manual's pictures from the samples, into docs/pictures.

    build/venv/bin/python docs/make_pictures.py

Run scripts/test first. The picture of the report needs Chromium.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy
from numpy.typing import NDArray

import costvol

ROOT = Path(__file__).resolve().parents[1]
PICTURES = ROOT / "docs/pictures"
MOTORCYCLE = ROOT / "data/Motorcycle"
PAIR = MOTORCYCLE / "im0.png", MOTORCYCLE / "im1.png"
FRAMES = ROOT / "data/RubberWhale/frame10.png", ROOT / "data/RubberWhale/frame11.png"

Picture = NDArray[Any]  # Uint8 RGB.


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def run_costvol(*arguments: str | Path) -> None:
    run(ROOT / "build/bin/costvol", *arguments)


def save(name: str, picture: Picture) -> None:
    # Full-size colour planes keep text and thin edges sharp.
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    settings = [cv2.IMWRITE_JPEG_QUALITY, 82, cv2.IMWRITE_JPEG_OPTIMIZE, 1, *sampling]
    if not cv2.imwrite(str(PICTURES / name), picture[..., ::-1], settings):
        raise OSError(f"{PICTURES / name} cannot be written")


def framed(picture: Picture, top: int, right: int, bottom: int) -> Picture:
    return numpy.pad(picture, ((top, bottom), (0, right), (0, 0)), constant_values=255)


def panel(caption: str, picture: Picture, width: int) -> Picture:
    height = round(picture.shape[0] * width / picture.shape[1])
    result = framed(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), 30, 6, 6)
    cv2.putText(result, caption, (2, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA)
    return result


def side_by_side(*panels: Picture) -> Picture:
    height = max(each.shape[0] for each in panels)
    return numpy.hstack([framed(each, 0, 0, height - each.shape[0]) for each in panels])


def coloured(values: NDArray[Any], low: float, high: float, colour_map: int) -> Picture:
    """Black where there is no value."""
    levels = numpy.nan_to_num((values - low) / (high - low)).clip(0, 1) * 255
    picture = cv2.applyColorMap(levels.astype(numpy.uint8), colour_map)[..., ::-1]
    return numpy.where(numpy.isnan(values)[..., None], numpy.uint8(0), picture)


def draw_cloud(cloud: NDArray[Any], colours: Picture) -> Picture:
    """The points as a camera sees them that has moved to the left and up, around their middle."""
    width, height, focal_length, distance = 1482, 1000, 1500, 3.3
    exists = numpy.isfinite(cloud[..., 2])
    rotation = cv2.Rodrigues(numpy.radians([14.0, -24.0, 0.0]))[0]
    points = (cloud[exists] - numpy.median(cloud[exists], axis=0)) @ rotation.T + (0, 0, distance)
    far_to_near = numpy.argsort(-points[:, 2], kind="stable")
    points, colours = points[far_to_near], colours[exists][far_to_near]
    centres = focal_length * points[:, :2] / points[:, 2:] + (0.66 * width, 0.6 * height)
    dot = numpy.indices((3, 3)).reshape(2, -1).T
    x, y = (centres.astype(int)[:, None] + dot).reshape(-1, 2).T
    seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    picture = numpy.full((height, width, 3), 24, numpy.uint8)
    picture[y[seen], x[seen]] = colours.repeat(len(dot), axis=0)[seen]
    return cv2.resize(picture, (width * 3 // 5, height * 3 // 5), interpolation=cv2.INTER_AREA)


def draw_pipeline() -> None:
    left, right = (costvol.read_image(path) for path in PAIR)
    maps = costvol.rectification_for(costvol.read_rig(MOTORCYCLE / "calib.txt"), (741, 500))
    pipeline = costvol.DepthPipeline(maps, max_disparity=72, max_depth=6, min_confidence=0.75)
    result = pipeline.run_all(left, right)
    cloud = draw_cloud(result.cloud, result.left)
    save("cloud.jpg", cloud)
    stages = {
        "1. Left, rectified": result.left,
        "2. Right, rectified": result.right,
        "3. Disparity: 0 (blue) to 72 px (red)": coloured(
            result.disparity, 0, 72, cv2.COLORMAP_TURBO
        ),
        "4. Confidence: 0 (black) to 1 (white)": coloured(
            result.confidence, 0, 1, cv2.COLORMAP_BONE
        ),
        "5. Depth: 2 (yellow) to 5 m (violet)": coloured(result.depth, 5, 2, cv2.COLORMAP_VIRIDIS),
        "6. Cloud, from the side": cloud,
    }
    panels = [panel(caption, picture, 380) for caption, picture in stages.items()]
    save("pipeline.jpg", numpy.vstack([side_by_side(*panels[:3]), side_by_side(*panels[3:])]))


def draw_disparity(scratch: Path) -> None:
    picture = PICTURES / "disparity.png"
    run_costvol("disparity", *PAIR, "--fill", "-o", scratch / "map.pfm", "--picture", picture)


def draw_flow(scratch: Path) -> None:
    run_costvol("flow", *FRAMES, "-o", scratch / "flow.flo", "--picture", scratch / "flow.png")
    first, flow = (costvol.read_image(path) for path in (FRAMES[0], scratch / "flow.png"))
    save("flow.jpg", side_by_side(panel("First frame", first, 584), panel("Flow", flow, 584)))


def draw_report(scratch: Path) -> None:
    page, picture = scratch / "report.html", scratch / "report.png"
    run_costvol("eval", "stereo", "data", "--report", page)
    # Chromium's sandbox does not start as root, and the page is our own.
    browser = "chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--log-level=3"
    run(*browser, "--window-size=900,1600", f"--screenshot={picture}", page.as_uri())
    report = costvol.read_image(picture)[..., :3]
    last_row = numpy.flatnonzero((report < 255).any(axis=(1, 2)))[-1]
    save("report.jpg", report[: last_row + 16])


def main() -> None:
    draw_pipeline()
    with tempfile.TemporaryDirectory() as scratch:
        for draw in draw_disparity, draw_flow, draw_report:
            draw(Path(scratch))


if __name__ == "__main__":
    main()
