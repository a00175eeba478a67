"""The operators under PyTorch's tracers, autocast, streams, graphs and allocator."""

import io

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import costvol.torch as ours
from cases import CASES, with_gradients
from support import assert_near

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


class Calls(TorchDispatchMode):
    """Records the calls of our operators."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.namespace == "costvol":
            self.seen.append((function, args))
        return function(*args, **(kwargs or {}))


class Everything(torch.nn.Module):
    """Uses each operator, for any batch and any size."""

    def forward(self, a, b):
        count, _, height, width = a.shape
        windows = ours.window_partition(a.permute(0, 2, 3, 1), 4, 2)
        mask = ours.window_mask(height, width, 4, 2, device=a.device)
        windows = windows + mask.mean((1, 2)).repeat(count)[:, None, None, None] / 100
        a = ours.window_merge(windows, height, width, 4, 2).permute(0, 3, 1, 2)
        volume = ours.disparity_correlation(a, b, 0, 3)
        warped, inside = ours.warp(b, volume.mean(1, keepdim=True))
        return (
            ours.photometric_loss(a, warped, inside)
            + ours.ssim(a, b, border="valid", size=3).mean()
            + ours.correlation(a, b, patch=3, kernel=3, stride=2).mean()
            + ours.lookup(a, b, 5 * b[:, :2].detach(), radius=1, levels=2).square().mean()
            + ours.row_pairs(a.permute(0, 2, 3, 1), b.permute(0, 2, 3, 1)).mean()
        )


def images(device, shape=(2, 3, 14, 18)):
    return [torch.rand(shape, device=device, requires_grad=True) for _ in range(2)]


def assert_like_eager(function, inputs):
    results = with_gradients(function, inputs), with_gradients(Everything(), inputs)
    for actual, expected in zip(*results, strict=True):
        assert_near(actual, expected, 1e-3)


@each_case
def test_opcheck(case, device):
    inputs = case.inputs(device)
    with Calls() as calls:
        with_gradients(case.operator, inputs)
    (forward, arguments), *backward_calls = calls.seen
    torch.library.opcheck(forward, (*inputs, *arguments[len(inputs) :]))
    assert backward_calls
    for backward, given in backward_calls:
        constants = [x.detach() if isinstance(x, torch.Tensor) else x for x in given]
        torch.library.opcheck(backward, tuple(constants))


def test_opcheck_of_the_window_mask(device):
    arguments = 7, 9, (3, 4), (1, 2), torch.float32, torch.device(device)
    torch.library.opcheck(torch.ops.costvol.window_mask.default, arguments)


@each_case
def test_the_meta_device_gives_the_shapes(case):
    shapes = [
        [each.shape for each in with_gradients(case.operator, case.inputs(device))]
        for device in ("meta", "cpu")
    ]
    assert shapes[0] == shapes[1]


def test_compiles_to_one_graph(device):
    assert_like_eager(torch.compile(Everything(), fullgraph=True), images(device))


def test_one_compiled_graph_serves_other_sizes():
    compiled = torch.compile(Everything(), fullgraph=True, dynamic=True, backend="aot_eager")
    assert_like_eager(compiled, images("cpu"))
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert_like_eager(compiled, images("cpu", (4, 3, 21, 27)))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_survives_a_file(strict, device):
    # PyTorch 2.5 has only AUTO, which lets a size become fixed without an error.
    dynamic = getattr(torch.export.Dim, "DYNAMIC", torch.export.Dim.AUTO)
    sizes = dict.fromkeys((0, 2, 3), dynamic)
    program = torch.export.export(
        Everything(), tuple(images(device)), dynamic_shapes=(sizes, sizes), strict=strict
    )
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    assert_like_eager(torch.export.load(file).module(), images(device, (3, 3, 21, 27)))


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpoints(reentrant):
    inputs = images("cpu")
    checkpoint(Everything(), *inputs, use_reentrant=reentrant).backward()
    expected = torch.autograd.grad(Everything()(*inputs), inputs)
    assert all(torch.equal(x.grad, gradient) for x, gradient in zip(inputs, expected, strict=True))


def test_inference_mode():
    inputs = images("cpu")
    with torch.inference_mode():
        out = Everything()(*(each.clone() for each in inputs))
    assert out == Everything()(*inputs)


def test_an_input_that_changes_before_backward_is_an_error():
    a, b = images("cpu")
    changing = b.clone()
    out = ours.correlation(a, changing)
    changing += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        out.sum().backward()


@each_case
def test_results_may_change_in_place(case):
    inputs = case.inputs()
    doubled = with_gradients(lambda *x: case.operator(*x).mul_(2), inputs)
    assert_near(doubled[1], 2 * with_gradients(case.operator, inputs)[1], 1e-6)


@pytest.mark.parametrize("low", [torch.float16, torch.bfloat16], ids=str)
def test_autocast(low, device):
    a, b = images(device)
    coords = 300.3 + 0 * a[:, :2].detach()  # No 16-bit type holds it.
    wide = torch.rand(2, 3, 14, 400, device=device)
    with torch.autocast(device, low):
        volume = ours.correlation(a, b.to(low))
        samples = ours.lookup(a, wide, coords, levels=1, radius=0)
        warped, inside = ours.warp(wide.to(low), coords[:, :1] - 600)
        loss = ours.photometric_loss(warped, b, inside)
        assert ours.row_pairs(a, b).dtype == low
        assert ours.ssim(a.to(low), b).dtype == torch.float32
        assert ours.correlation(a.double(), b.double()).dtype == torch.float64
        assert torch.is_autocast_enabled(device)
    assert torch.equal(volume, ours.correlation(a.to(low), b.to(low)))
    assert torch.equal(samples, ours.lookup(a.to(low), wide.to(low), coords, levels=1, radius=0))
    assert loss == ours.photometric_loss(warped.float(), b, inside.float())
    assert torch.autograd.grad(volume.sum(), a)[0].dtype == torch.float32


def test_autocast_compiles(device):
    def step(a, b):
        with torch.autocast(device, torch.bfloat16):
            return ours.correlation(a, b, patch=3)

    inputs = images(device)
    compiled = torch.compile(step, fullgraph=True, backend="aot_eager")
    for pair in zip(with_gradients(compiled, inputs), with_gradients(step, inputs), strict=True):
        assert torch.equal(*pair)


def test_scratch_comes_from_pytorch():
    a, b, coords = (each.detach() for each in CASES["lookup"].inputs())
    with torch.profiler.profile(profile_memory=True) as profile:
        ours.lookup(a, b, coords, levels=2)
    events = profile.profiler.kineto_results.events()
    taken = sum(max(each.nbytes(), 0) for each in events if each.name() == "[memory]")
    out_bytes = 2 * 2 * 81 * 5 * 6 * 4
    assert taken > out_bytes


def test_profilers_and_modes_see_calls_that_would_skip_the_dispatcher():
    a = torch.rand(1, 2, 3, 4)
    with torch.profiler.profile() as profile:
        ours.row_pairs(a, a)
    assert "costvol::row_pairs" in {event.key for event in profile.key_averages()}
    with Calls() as calls:
        ours.row_pairs(a, a)
    assert len(calls.seen) == 1


def test_a_lazily_negated_tensor_has_its_sign():
    a = torch.rand(1, 2, 3, 4)
    negated = torch.complex(a, a).conj().imag
    assert negated.is_neg()
    assert_near(ours.row_pairs(negated, a), -ours.row_pairs(a, a), 1e-6)


def test_scratch_comes_from_pytorch_on_cuda():
    a = torch.rand(1, 64, 64, 64, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    out = ours.lookup(a, a, a[:, :2])
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated() >= out.nbytes


def test_work_is_ordered_on_the_current_cuda_stream():
    inputs = [each.detach() for each in images("cuda")]
    expected = Everything()(*inputs)
    late = [torch.zeros_like(each) for each in inputs]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        for target, source in zip(late, inputs, strict=True):
            target.copy_(source)
        assert Everything()(*late) == expected


def test_runs_on_the_cuda_device_of_the_data():
    if torch.cuda.device_count() < 2:
        pytest.skip("it needs two GPUs")
    inputs = images("cuda:1")
    assert_near(Everything()(*inputs), Everything()(*(x.cpu() for x in inputs)), 1e-4)
    assert torch.cuda.current_device() == 0


def test_a_cuda_graph_replays_forward_and_backward():
    graphed = torch.cuda.make_graphed_callables(Everything(), tuple(images("cuda")))
    for _ in range(2):
        assert_like_eager(graphed, images("cuda"))


def test_compiles_to_a_cuda_graph():
    compiled = torch.compile(Everything(), fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        assert_like_eager(compiled, images("cuda"))
