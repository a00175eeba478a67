"""Export to ONNX by both exporters, with the results of onnxruntime."""

import pytest
import torch
from torchvision.models.optical_flow import raft_small

import costvol.torch as ours
import stereo_networks
from cases import CASES
from costvol import compat
from support import assert_near

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

pytestmark = pytest.mark.filterwarnings("ignore")
both_exporters = pytest.mark.parametrize("dynamo", [False, True], ids=["script", "dynamo"])


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def exported(model, inputs, dynamo, folder, **options):
    """A function that runs the model in onnxruntime."""
    path = folder / "model.onnx"
    names = [f"input{index}" for index in range(len(inputs))]
    torch.onnx.export(
        model, tuple(inputs), path, dynamo=dynamo, opset_version=18, input_names=names, **options
    )
    assert {node.domain for node in onnx.load(path).graph.node} == {""}
    session = onnxruntime.InferenceSession(path)

    def run(*given):
        arrays = {name: each.detach().numpy() for name, each in zip(names, given, strict=True)}
        return list(map(torch.tensor, session.run(None, arrays)))

    return run


@both_exporters
def test_each_operator(dynamo, tmp_path):
    counts = [len(case.shapes) for case in CASES.values()]

    def everything(*inputs):
        rest = iter(inputs)
        results = [
            case.operator(*(next(rest) for _ in range(count)))
            for case, count in zip(CASES.values(), counts, strict=True)
        ]
        inside = ours.warp(inputs[0], 3 * inputs[1][:, :2] - 1)[1]
        return *results, inside, ours.window_mask(7, 8, (3, 4), (1, -2)) + 0 * inputs[0].sum()

    traced, other = (
        [each.detach() for case in CASES.values() for each in case.inputs()] for _ in range(2)
    )
    run = exported(Module(everything).eval(), traced, dynamo, tmp_path)
    for found, expected in zip(run(*other), everything(*other), strict=True):
        assert_near(found, expected, 1e-4)


@both_exporters
def test_dynamic_sizes(dynamo, tmp_path):
    def chain(a, b):
        height, width = a.shape[2:]
        costs = ours.disparity_correlation(a, b, 0, 7) + ours.concat_volume(a, b, 0, 7).mean(1)
        estimate = ours.soft_argmin(costs, size=(16, height, width))
        warped = ours.warp(b, estimate)[0]
        windows = ours.window_partition(warped.permute(0, 2, 3, 1), 4, 1)
        merged = ours.window_merge(windows, height, width, 4, 1)
        return ours.ssim(a, warped), ours.lookup(a, b, 9 * a[:, :2], levels=2), merged

    axes = {0: "n", 2: "h", 3: "w"}
    dynamic = {"dynamic_axes": {"input0": axes, "input1": axes}}
    if dynamo:
        dynamic = {"dynamic_shapes": (({axis: torch.export.Dim.AUTO for axis in axes},) * 2,)}
    run = exported(
        Module(chain).eval(), list(torch.rand(2, 2, 3, 14, 18)), dynamo, tmp_path, **dynamic
    )
    other = torch.rand(2, 3, 3, 21, 25)
    for found, expected in zip(run(*other), chain(*other), strict=True):
        assert_near(found, expected, 1e-3)


def swapped_raft():
    model = raft_small()
    model.corr_block = compat.TorchvisionCorrBlock(radius=3)
    return model


@both_exporters
@pytest.mark.parametrize("name", ["raft", "gwcnet", "igev"])
def test_whole_models(name, dynamo, tmp_path):
    model = swapped_raft() if name == "raft" else stereo_networks.NETWORKS[name](ours, 32, 8, 2)
    options = {"num_flow_updates": 2} if name == "raft" else {}
    whole = Module(lambda a, b: model(a, b, **options)[-1])
    whole.model = model
    inputs = torch.rand(2, 1, 3, 128, 128)
    run = exported(whole.eval(), list(torch.rand_like(inputs)), dynamo, tmp_path)
    assert_near(run(*inputs)[0], whole(*inputs), 1e-3)


def test_a_program_that_was_exported_before_decomposes():
    case = CASES["correlation"]
    inputs = tuple(each.detach() for each in case.inputs())
    program = torch.export.export(Module(case.operator), inputs)
    plain = program.run_decompositions(ours.decompositions())
    assert (
        "ops.costvol" in program.graph_module.code and "ops.costvol" not in plain.graph_module.code
    )
    assert_near(plain.module()(*inputs), case.operator(*inputs), 1e-5)
