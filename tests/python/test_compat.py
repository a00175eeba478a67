"""The stand-ins, against recorded results of the originals, and against torchvision."""

import copy
import json

import numpy
import pytest
import torch
from torchvision.models import optical_flow

import plain_operators as plain
from cases import with_gradients
from costvol import compat
from support import ROOT, assert_near


def recorded(pattern):
    folders = sorted((ROOT / "tests" / "ops" / "golden").glob(pattern))
    assert folders
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


def options_in(folder):
    return json.loads((folder / "params.json").read_text())


def load(folder, name, device):
    return torch.from_numpy(numpy.load(folder / f"{name}.npy")).to(device)


def assert_as_recorded(function, folder, device):
    a, b = (load(folder, name, device).requires_grad_() for name in "ab")
    out = function(a, b)
    out.backward(load(folder, "grad_out", device))
    for actual, name in (out, "out"), (a.grad, "grad_a"), (b.grad, "grad_b"):
        assert_near(actual, load(folder, name, device), 1e-5)


@recorded("sampler_*")
def test_spatial_correlation_sampler(folder, device):
    names = "kernel", "patch", "stride", "padding", "dilation", "patch_dilation"
    module = compat.SpatialCorrelationSampler(*map(options_in(folder).get, names))
    assert_as_recorded(module, folder, device)


@recorded("flownet_*")
def test_flownet_correlation(folder, device):
    options = options_in(folder)
    module = compat.Correlation(corr_multiply=int(options.pop("is_multiply")), **options)
    assert_as_recorded(module, folder, device)


@recorded("ssim_0")
def test_fused_ssim(folder, device):
    a, b, out = (load(folder, name, device) for name in ("a", "b", "out"))
    assert_near(compat.fused_ssim(a, b, train=False), out.mean(), 1e-4)
    assert_near(compat.fused_ssim(a, b, "valid"), out[..., 5:-5, 5:-5].mean(), 1e-4)


def test_window_process_has_the_signs_of_swin(device):
    x = torch.rand(2, 8, 12, 3, device=device, requires_grad=True)
    windows = compat.WindowProcess.apply(x, 2, 8, 12, 3, -1, 4)
    assert torch.equal(windows[0], x[0, 1:5, 1:5])
    assert torch.equal(windows, plain.window_partition(x, (4, 4), (1, 1)))
    merged = compat.WindowProcessReverse.apply(windows, 2, 8, 12, 3, 1, 4)
    assert torch.equal(merged, x)
    assert torch.equal(torch.autograd.grad(merged, x, x)[0], x)


def features_and_coords(device):
    features = [torch.randn(2, 8, 16, 20, device=device, requires_grad=True) for _ in range(2)]
    return [*features, 22 * torch.rand(2, 2, 16, 20, device=device) - 1]


def through(block):
    def run(a, b, coords):
        block.build_pyramid(a, b)
        return block.index_pyramid(coords)

    return run


def assert_both_near(function, reference, inputs):
    results = with_gradients(function, inputs), with_gradients(reference, inputs)
    for actual, expected in zip(*results, strict=True):
        assert_near(actual, expected, 2e-5)


def test_corr_blocks_agree_with_torchvision(device):
    inputs = features_and_coords(device)
    theirs = optical_flow.raft.CorrBlock(num_levels=3, radius=2)
    ours = compat.TorchvisionCorrBlock(num_levels=3, radius=2)
    assert ours.out_channels == theirs.out_channels
    assert_both_near(through(ours), through(theirs), inputs)
    assert_both_near(lambda a, b, at: compat.CorrBlock(a, b, 3, 2)(at), through(theirs), inputs)


def test_the_stereo_block_reads_x_alone(device):
    assert_both_near(
        lambda a, b, coords: compat.CorrBlock1D(a, b)(coords),
        lambda a, b, coords: plain.lookup(a, b, coords[:, :1], along_rows=True),
        features_and_coords(device),
    )


def test_half_features_give_float_samples(device):
    a, b, coords = features_and_coords(device)
    assert compat.CorrBlock(a.half(), b.half())(coords).dtype == torch.float32


@pytest.mark.parametrize("build", [optical_flow.raft_small, optical_flow.raft_large])
def test_raft_gives_the_same_flow(build, device):
    theirs = build().to(device).eval()
    ours = copy.deepcopy(theirs)
    ours.corr_block = compat.TorchvisionCorrBlock(radius=theirs.corr_block.radius)
    frames = torch.rand(2, 1, 3, 128, 136, device=device)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        flows = [model(*frames, num_flow_updates=4)[-1] for model in (ours, theirs)]
        for flow in flows:
            flow.square().mean().backward()
    assert_near(*flows, 1e-4)
    assert_near(*(next(model.feature_encoder.parameters()).grad for model in (ours, theirs)), 1e-2)
    assert copy.deepcopy(ours).state_dict().keys() == theirs.state_dict().keys()


def test_all_of_them_compile():
    def everything(a, b, coords):
        windows = compat.WindowProcess.apply(a, 2, 8, 16, 20, -1, 4)
        results = (
            sampler(a, b),
            flownet(a, b),
            compat.fused_ssim(a, b),
            compat.WindowProcessReverse.apply(windows, 2, 8, 16, 20, 1, 4),
            compat.CorrBlock(a, b)(coords),
            compat.CorrBlock1D(a, b)(coords),
            through(block)(a, b, coords),
        )
        return torch.stack([result.square().mean() for result in results])

    sampler = compat.SpatialCorrelationSampler(patch_size=(3, 5))
    flownet = compat.Correlation(4, 1, 4)
    block = compat.TorchvisionCorrBlock()
    compiled = torch.compile(everything, fullgraph=True, backend="aot_eager")
    assert_both_near(compiled, everything, features_and_coords("cpu"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: compat.Correlation(kernel_size=2), "kernel_size is 2; it must be odd"),
        (lambda x: compat.Correlation(stride2=0), "stride2 is 0"),
        (lambda x: compat.spatial_correlation_sample(x, x, dilation_patch=0), "dilation_patch"),
        (lambda x: compat.fused_ssim(x, x, "full"), "padding is 'full'"),
    ],
)
def test_errors_name_the_argument(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.zeros(1, 2, 16, 16))


@pytest.mark.parametrize("block", [compat.CorrBlock, compat.AlternateCorrBlock, compat.CorrBlock1D])
def test_autocast_keeps_no_copy_for_each_lookup(block, device):
    a, b = (torch.rand(1, 256, 8, 16, device=device, requires_grad=True) for _ in range(2))
    coords, saved = 8 * torch.rand(1, 2, 8, 16, device=device), {}

    def keep(tensor):
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with (
        torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor),
        torch.autocast(device, torch.bfloat16),
    ):
        look = block(a, b, 2, 2)
        total = sum(look(coords).sum() for _ in range(12))
    assert sum(saved.values()) < 1.1 * (a.nbytes + b.nbytes)
    (expected,) = torch.autograd.grad(12 * block(a, b, 2, 2)(coords).sum(), a)
    assert_near(torch.autograd.grad(total, a)[0], expected, 2e-2)


def test_torchvisions_block_gives_float32_under_autocast(device):
    block = compat.TorchvisionCorrBlock(num_levels=1)
    with torch.autocast(device, torch.bfloat16):
        block.build_pyramid(*torch.rand(2, 1, 4, 8, 8, device=device))
        assert block.index_pyramid(torch.rand(1, 2, 8, 8, device=device)).dtype == torch.float32
