"""Declares the node's parameters, and checks each change before it takes effect."""

import array
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from costvol._ros import parameters
from costvol._ros.parameters import Parameter, Values

OWN = (
    Parameter("left_namespace", "left", "Where the left camera's topics are"),
    Parameter("right_namespace", "right", "Where the right camera's are"),
    Parameter("image_topic", "", "Such as image_raw/compressed; if empty, one that is published"),
    Parameter(
        "camera_timeout", 2.0, "The seconds without an image after which a camera has stopped"
    ),
    Parameter("rerun", "", "A .rrd file for Rerun, or live for its window; only at start-up"),
)
_ALL = {parameter.name: parameter for parameter in (*parameters.PARAMETERS, *OWN)}


def _typed(name: str, value: Any) -> Any:
    """As users type it: 5 may stand for 5.0, and one file for a list of them."""
    default = _ALL[name].default
    if isinstance(default, list):
        items = (
            list(value) if isinstance(value, list | tuple | array.array) else [value] * bool(value)
        )
        kinds = (str,) if name == "calib" else (int, float)
        if all(type(item) in kinds for item in items):
            return items
    elif type(value) is type(default) or (type(value), type(default)) == (int, float):
        return value.lower() if _ALL[name].choices else type(default)(value)
    raise ValueError(f"{name} is {value!r}; it must be of the type of {default!r}")


def declare(
    node: Node, check_topics: Callable[[Values], None], adopt: Callable[[Values], None]
) -> Values:
    """Gives the first values, and `adopt` gets each later set. Raises for bad first values."""

    current: dict[str, Any]

    def checked(values: dict[str, Any]) -> dict[str, Any]:
        typed = {name: _typed(name, value) for name, value in values.items()}
        parameters.check(typed)
        if not typed["camera_timeout"] > 0:
            raise ValueError(f"camera_timeout is {typed['camera_timeout']}; it must be above 0")
        check_topics(typed)
        return typed

    def change(changes: list[Any]) -> Any:
        nonlocal current
        ours = {each.name: each.value for each in changes if each.name in _ALL}
        if not ours:  # Such as rclpy's own, for a topic's QoS.
            return SetParametersResult(successful=True)
        try:
            current = checked({**current, **ours})
        except parameters.REFUSALS as error:
            return SetParametersResult(successful=False, reason=str(error))
        adopt(current)
        return SetParametersResult(successful=True)

    for name, parameter in _ALL.items():
        descriptor = ParameterDescriptor(
            description=parameter.help,
            additional_constraints=", ".join(parameter.choices),
            dynamic_typing=True,
            read_only=name == "rerun",
        )
        # ROS cannot tell the type of an empty list.
        node.declare_parameter(
            name, "" if parameter.default == [] else parameter.default, descriptor
        )
    current = checked({name: node.get_parameter(name).value for name in _ALL})
    node.add_on_set_parameters_callback(change)
    return current
