"""The command line of costvol-bag."""

import argparse
from pathlib import Path
from typing import Any

import costvol
from costvol._ros.bags.files import KINDS
from costvol._ros.messages import TOPICS
from costvol._ros.parameters import PARAMETERS, Parameter


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.replace(",", " ").split()]


def _topics(text: str) -> list[str]:
    names = [name.strip("/") for name in text.lower().replace(",", " ").split()]
    if others := [name for name in names if name not in TOPICS]:
        raise argparse.ArgumentTypeError(f"{others[0]} is not one of {', '.join(TOPICS)}")
    return names


def _keywords(parameter: Parameter) -> dict[str, Any]:
    if parameter.name == "calib":
        return {"action": "append", "metavar": "FILE"}
    if isinstance(parameter.default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if parameter.choices:
        return {"choices": parameter.choices, "type": str.lower}
    if isinstance(parameter.default, list):
        return {"type": _numbers, "metavar": "A,B,.."}
    kind = type(parameter.default)
    return {"type": kind, "metavar": "TEXT" if kind is str else "N"}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "costvol-bag",
        description="Runs costvol's ROS 2 node on a recorded bag, with no ROS installed.",
    )
    parser.add_argument("--version", action="version", version=f"costvol {costvol.__version__}")
    parser.add_argument("bag", metavar="IN", type=Path, help="A bag of ROS 2 or of ROS 1")
    parser.add_argument(
        "new_bag", metavar="OUT", type=Path, nargs="?", help="The new ROS 2 bag's folder"
    )
    for side in ("left", "right"):
        parser.add_argument(
            f"--{side}", metavar="TOPIC", help="Its images; by default the names tell"
        )
        parser.add_argument(
            f"--{side}-info", metavar="TOPIC", help="By default the camera_info beside them"
        )
    parser.add_argument(
        "--topics",
        type=_topics,
        default=list(TOPICS),
        metavar="A,B,..",
        help="What OUT gets; by default all",
    )
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), default="mcap", help="Of OUT")
    parser.add_argument(
        "--rerun", metavar="FILE", help="A .rrd file for Rerun, or live for its window"
    )

    files = parser.add_argument_group("files", "Each is a folder, or a name with {} for the stamp.")
    for name, kind in KINDS.items():
        names = ("-o", "--output") if name == "output" else (_option(name),)
        files.add_argument(
            *names, metavar="PATH", help=f"{kind.help}: {', '.join(kind.extensions)}"
        )
    group = parser.add_argument_group("the node's parameters")
    for parameter in PARAMETERS:
        group.add_argument(
            _option(parameter.name),
            default=parameter.default,
            help=parameter.help,
            **_keywords(parameter),
        )
    return parser
