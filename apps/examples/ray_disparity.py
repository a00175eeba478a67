"""Matches two folders of rectified frames on the CPU or GPU workers of a Ray cluster.

Usage: python ray_disparity.py LEFT RIGHT OUTPUT --workers N [--gpus 1] [--preset fast]

It needs `pip install 'ray[data]'`. Ray uses the cluster that RAY_ADDRESS names or that runs here,
and else starts one. Each worker must have costvol, and see the three folders at the same paths.
Only names travel through Ray. A file appears whole or not at all, and has the same bits whoever
makes it, so Ray can simply repeat the work of a worker that is lost.
"""

import argparse
import sys
from pathlib import Path
from typing import Literal

import ray.data

import costvol

FRAMES_PER_TASK = 16  # Enough to outweigh Ray's cost for a task, and little to lose with a worker.


class MatchFrame:
    """Ray makes one for each worker, which keeps the matcher's memory between frames."""

    def __init__(
        self, device: str, threads: int, preset: Literal["fast", "accurate"], max_disparity: int
    ) -> None:
        self.matcher = costvol.StereoMatcher(
            device=device, threads=threads, preset=preset, max_disparity=max_disparity
        )

    def __call__(self, frame: dict[str, str]) -> dict[str, str]:
        health = costvol.HealthRecord()
        try:
            left, right = costvol.read_image(frame["left"]), costvol.read_image(frame["right"])
            disparity = self.matcher.match(left, right, health=health)
            problem = health.read().fault
        except costvol.DeviceError:
            raise
        except ValueError as error:  # A damaged file, or images of two sizes.
            problem = str(error)
        if not problem:
            costvol.write_disparity(frame["output"], disparity)
        return {"left": frame["left"], "problem": problem or ""}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Matches two folders of frames with Ray Data.")
    for name in "left", "right", "output":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--cpus", type=int, default=1, help="for each worker")
    parser.add_argument("--gpus", type=float, default=0, help="for each worker; 0.25 shares one")
    parser.add_argument("--preset", choices=["fast", "accurate"], default="accurate")
    parser.add_argument("--max-disparity", type=int, default=127)
    arguments = parser.parse_args()
    if arguments.output in (arguments.left, arguments.right):
        parser.error("the output folder must not be one of the inputs")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    pairs, unpaired = costvol.pair_frames(arguments.left, arguments.right)
    for path in unpaired:
        print(f"{path} has no partner, and was skipped", file=sys.stderr)
    arguments.output.mkdir(parents=True, exist_ok=True)
    frames = [
        {"left": str(left), "right": str(right), "output": f"{arguments.output / left.stem}.pfm"}
        for left, right in pairs
    ]

    tasks = max(len(frames) // FRAMES_PER_TASK, arguments.workers)
    device = "cuda" if arguments.gpus else "cpu"  # Ray shows each worker only its own GPU.
    results = ray.data.from_items(frames, override_num_blocks=tasks).map(
        MatchFrame,
        fn_constructor_args=(device, arguments.cpus, arguments.preset, arguments.max_disparity),
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        num_cpus=arguments.cpus,
        num_gpus=arguments.gpus,
    )
    written = 0
    for result in results.iter_rows():
        if result["problem"]:
            print(f"{result['left']} failed: {result['problem']}", file=sys.stderr)
        else:
            written += 1
    print(f"Wrote {written} of {len(frames)} frames to {arguments.output}")
    return 0 if written == len(frames) else 1


if __name__ == "__main__":
    sys.exit(main())
