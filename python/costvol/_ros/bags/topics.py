"""Finds a bag's stereo topics."""

import re
from collections.abc import Iterator, Mapping

IMAGE_TYPES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO_TYPE = "sensor_msgs/msg/CameraInfo"

# What tells the sides apart in the names of drivers and data sets.
_MARKS = (
    ("left", "right"),
    ("infra1", "infra2"),
    ("cam0", "cam1"),
    ("camera0", "camera1"),
    ("image_0", "image_1"),
    ("image_2", "image_3"),
)


def _plain(topic: str) -> str:
    return re.sub(r"0(?=[0-9])", "", topic.lower())


def _pairs(images: list[str]) -> Iterator[tuple[str, str]]:
    for left in images:
        partners = {_plain(left).replace(*marks) for marks in _MARKS} - {_plain(left)}
        yield from ((left, right) for right in images if _plain(right) in partners)


def named(types: Mapping[str, str], topic: str, kinds: tuple[str, ...]) -> str:
    """As the bag spells it, with or without a leading slash."""
    fitting = sorted(name for name, kind in types.items() if kind in kinds)
    for name in fitting:
        if name.strip("/") == topic.strip("/"):
            return name
    raise ValueError(f"the bag has no {topic} of that kind; it has {', '.join(fitting) or 'none'}")


def find_images(types: Mapping[str, str], left: str | None, right: str | None) -> tuple[str, str]:
    left, right = (topic and named(types, topic, IMAGE_TYPES) for topic in (left, right))
    if left and right:
        if left == right:
            raise ValueError("--left and --right name the same topic")
        return left, right
    images = sorted(name for name, kind in types.items() if kind in IMAGE_TYPES)
    pairs = [(a, b) for a, b in _pairs(images) if left in (None, a) and right in (None, b)]
    if len(pairs) == 1:
        return pairs[0]
    if len(images) < 2:
        raise ValueError(f"the bag has {len(images)} image topics, and stereo needs two")
    if pairs:
        choices = "".join(f"\n  --left {a} --right {b}" for a, b in pairs)
        raise ValueError(f"the bag has several stereo pairs; choose one:{choices}")
    choices = "".join(f"\n  {name}" for name in images)
    raise ValueError(f"the topics' names show no pair; choose --left and --right from:{choices}")


def find_info(types: Mapping[str, str], image: str, other_image: str) -> str | None:
    """The camera_info beside an image topic, unless both cameras would share it."""

    def beside(topic: str) -> str:
        return re.sub(r"[^/]*$", "camera_info", topic.removesuffix("/compressed"), count=1)

    is_own = beside(image) != beside(other_image)
    return beside(image) if is_own and types.get(beside(image)) == INFO_TYPE else None
