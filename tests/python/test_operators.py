"""The operators' values and gradients, and what they refuse."""

import pytest
import pytorch_msssim
import torch

import costvol.torch as ours
import plain_operators as plain
from cases import CASES, with_gradients
from support import TOLERANCES, assert_near

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@each_case
@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_agrees_with_plain_pytorch(case, dtype, device):
    inputs = case.inputs(device, dtype)
    exact = [each.detach().cpu().double().requires_grad_(each.requires_grad) for each in inputs]
    results = with_gradients(case.operator, inputs)
    tolerance = 1e-3 if case.cancels and dtype == torch.float32 else TOLERANCES[dtype]
    assert results[0].dtype == dtype
    assert results[0].device.type == device
    for actual, expected in zip(results, with_gradients(case.reference, exact), strict=True):
        assert_near(actual, expected, tolerance)


@each_case
def test_gradcheck(case, device):
    inputs = case.inputs(device, torch.float64)
    assert torch.autograd.gradcheck(case.operator, inputs, fast_mode=True, nondet_tol=1e-12)


@each_case
def test_takes_any_strides(case, device):
    def scattered(tensor):
        spread = tensor.detach().transpose(0, -1).repeat_interleave(2, -1)
        return spread[..., 1::2].transpose(0, -1).requires_grad_(tensor.requires_grad)

    def summed(inputs):
        out = case.operator(*inputs)  # A sum's gradient has strides of 0.
        return out, *torch.autograd.grad(out.sum(), [t for t in inputs if t.requires_grad])

    inputs = case.inputs(device)
    for actual, expected in zip(summed(list(map(scattered, inputs))), summed(inputs), strict=True):
        assert_near(actual, expected, 1e-4)


@each_case
def test_one_gradient_alone(case, device):
    inputs = case.inputs(device)
    _, *expected = with_gradients(case.operator, inputs)
    for index, gradient in enumerate(expected):
        alone = [each.detach().requires_grad_(i == index) for i, each in enumerate(inputs)]
        assert_near(with_gradients(case.operator, alone)[1], gradient, 1e-4)


@each_case
def test_an_empty_batch(case, device):
    inputs = [each[:0] for each in case.inputs(device)]
    out, *gradients = with_gradients(case.operator, inputs)
    assert out.shape[0] == 0 if out.ndim else out == 0
    assert gradients[0].shape == inputs[0].shape


@each_case
def test_a_second_derivative_is_right_or_an_error(case):
    inputs = case.inputs(dtype=torch.float64)
    if case.has_second_derivative:
        assert torch.autograd.gradgradcheck(case.operator, inputs, fast_mode=True)
        return
    (gradient,) = torch.autograd.grad(case.operator(*inputs).sum(), inputs[0], create_graph=True)
    with pytest.raises(RuntimeError, match="has no second derivative"):
        (gradient.sum() + inputs[0].sum()).backward()


@each_case
def test_forward_mode_is_an_error(case):
    first, *rest = (each.detach() for each in case.inputs())
    with pytest.raises(NotImplementedError, match="no forward-mode derivative"):
        torch.func.jvp(lambda x: case.operator(x, *rest), (first,), (first,))


def test_ssim_agrees_with_pytorch_msssim(device):
    images = [(255 * torch.rand(2, 3, 40, 50, dtype=torch.float64)) for _ in range(2)]
    images[1] = (images[0] + images[1]) / 2
    inputs = [image.to(device).requires_grad_() for image in images]
    actual = with_gradients(
        lambda a, b: ours.ssim(a, b, result="image_means", border="valid", data_range=255), inputs
    )
    expected = with_gradients(lambda a, b: pytorch_msssim.ssim(a, b, size_average=False), inputs)
    for one, other in zip(actual, expected, strict=True):
        assert_near(one, other, 1e-5)  # Its window is float32.


@each_case
def test_torch_func_gives_each_samples_gradient(case):
    inputs = case.inputs()
    variables = tuple(index for index, each in enumerate(inputs) if each.requires_grad)
    gradient = torch.func.grad(lambda *each: case.operator(*each).square().sum(), variables)
    expected = torch.autograd.grad(
        case.operator(*inputs).square().sum(), [inputs[i] for i in variables]
    )
    twice = [torch.stack([each.detach().flip(0), each.detach()]) for each in inputs]
    for one, both, wanted in zip(
        gradient(*(each[1] for each in twice)),
        torch.func.vmap(gradient)(*twice),
        expected,
        strict=True,
    ):
        assert_near(one, wanted, 1e-6)
        assert_near(both[1], wanted, 1e-6)


def test_the_losses_take_one_image():
    a, b = torch.rand(2, 3, 12, 13)
    assert torch.equal(ours.ssim(a, b), ours.ssim(a[None], b[None])[0])
    for loss in (ours.photometric_loss, ours.census_loss):
        assert loss(a, b, a[:1]) == loss(a[None], b[None], a[None, :1])


def test_many_lookups_share_one_gradient(device):
    volume = torch.rand(2, 3, 20, 4, 5, device=device, requires_grad=True)
    positions = 20 * torch.rand(5, 2, 1, 4, 5, device=device)

    def gradient_by(look):
        samples = [look(position) for position in positions]
        loss = samples[0].sum() + samples[2].square().sum() + samples[3].exp().sum()
        return [torch.autograd.grad(loss, volume, retain_graph=True)[0] for _ in range(2)]

    expected, _ = gradient_by(plain.volume_lookups(volume, 2, 3))
    for found in gradient_by(ours.VolumeLookup(volume, radius=3)):
        assert_near(found, expected, 1e-5)


def test_ssim_takes_its_constants():
    a, b = torch.full((1, 1, 3, 3), 2.0), torch.full((1, 1, 3, 3), 4.0)
    assert ours.ssim(a, b, border="valid", size=3, c1=4, c2=1).item() == pytest.approx(20 / 24)
    a, b = torch.rand(2, 1, 1, 9, 9)
    assert_near(ours.ssim(a, b, sigma=1e3), ours.ssim(a, b, window="box"), 1e-3)


def test_the_inside_mask_serves_the_loss(device):
    image, field = CASES["warp_flow"].inputs(device)
    warped, inside = ours.warp(image, field)
    assert torch.equal(inside, plain.warp(image, field)[1])
    assert not inside.requires_grad
    target = torch.rand_like(warped)
    loss = ours.photometric_loss(warped, target, inside)
    assert loss == ours.photometric_loss(warped, target, inside.bool())


def test_warp_widens_a_half_field(device):
    image, field = (each.detach().half() for each in CASES["warp_flow"].inputs(device))
    assert torch.equal(ours.warp(image, field)[0], ours.warp(image, field.float())[0])


def test_warp_follows_the_deterministic_switch(device):
    image = torch.rand(1, 3, 4, 4, device=device, requires_grad=True)
    field = 3 * torch.rand(1, 2, 300, 300, device=device)
    field -= torch.stack(torch.meshgrid([torch.arange(300.0, device=device)] * 2, indexing="xy"))
    torch.use_deterministic_algorithms(True)
    try:
        runs = [with_gradients(lambda *x: ours.warp(*x)[0], [image, field])[1] for _ in range(5)]
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(torch.equal(run, runs[0]) for run in runs)


@pytest.mark.parametrize(
    "dtype",
    [torch.bool, torch.int8, torch.int16, torch.int32, torch.int64, torch.cfloat, torch.cdouble],
    ids=str,
)
def test_windows_move_any_type(dtype, device):
    features = torch.randint(-3, 3, (2, 3, 7, 8), device=device).to(dtype).permute(0, 2, 3, 1)
    if dtype.is_complex:
        features = (features * (1 + 2j)).conj()
    windows = ours.window_partition(features, (3, 4), (1, -2))
    assert torch.equal(windows, plain.window_partition(features, (3, 4), (1, -2)))
    assert torch.equal(ours.window_merge(windows, 7, 8, (3, 4), (1, -2)), features)


def test_the_window_mask_separates_the_regions_of_a_roll(device):
    regions = torch.zeros(1, 8, 12, 1)
    regions[:, :2] += 1
    regions[:, :, :1] += 2
    labels = plain.window_partition(regions, (4, 3), (2, 1)).flatten(1)
    expected = -100 * (labels[:, :, None] != labels[:, None]).half()
    mask = ours.window_mask(8, 12, (4, 3), (2, 1), dtype=torch.half, device=device)
    assert mask.device.type == device
    assert torch.equal(mask.cpu(), expected)


def test_the_padded_size_gives_swins_mask():
    regions = torch.zeros(1, 8, 12, 1)
    for index, part in enumerate((slice(-4), slice(-4, -2), slice(-2, None))):
        regions[:, part] += index
        regions[:, :, part] += 3 * index
    labels = plain.window_partition(regions, (4, 4), (0, 0)).flatten(1)
    swins = -100.0 * (labels[:, :, None] != labels[:, None])
    assert torch.equal(ours.window_mask(8, 12, 4, 2), swins)
    assert not torch.equal(ours.window_mask(7, 10, 4, 2), swins)


X = torch.zeros(1, 2, 16, 16)
VARIABLE = torch.zeros(1, 2, 16, 16, requires_grad=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ours.correlation(X, X, stride=(1, 0)), ValueError, "stride.x is 0; it must be at"),
        (lambda: ours.correlation(X, X, patch=(1, 2, 3)), TypeError, r"patch is \(1, 2, 3\)"),
        (lambda: ours.correlation(X, X, patch=2.5), TypeError, "patch is 2.5"),
        (lambda: ours.correlation(X, X, patch=2**40), ValueError, "patch is 1099511627776"),
        (lambda: ours.correlation(X, X, comparison="add"), ValueError, "multiply or subtract"),
        (lambda: ours.correlation(X, X[..., :5]), ValueError, r"b has shape \(1, 2, 16, 5\)"),
        (lambda: ours.correlation(X[0], X[0]), ValueError, r"it must be \(N, C, H, W\)"),
        (lambda: ours.correlation(X, X.double()), ValueError, "b is float64; it must be float32"),
        (lambda: ours.correlation(X.int(), X.int()), TypeError, "correlation: a is int32"),
        (lambda: ours.correlation(X.numpy(), X), TypeError, "a is a ndarray; it must be a tensor"),
        (lambda: ours.correlation(X, X.to("meta")), ValueError, "cpu and meta"),
        (lambda: ours.disparity_correlation(X, X, 3, 2), ValueError, "max_disparity is 2"),
        (lambda: ours.volume_lookup(X[None], VARIABLE[:, :1]), ValueError, "position requires a"),
        (lambda: ours.soft_argmin(X, size=(4, 4)), TypeError, "size is"),
        (lambda: ours.soft_argmin(X, values=torch.zeros(3)), ValueError, "values has shape"),
        (lambda: ours.convex_upsample(X, X, 2), ValueError, r"must be \(1, 36, 16, 16\)"),
        (lambda: ours.lookup(X, X, X, levels=6), ValueError, "levels is 6; it must be at most 5"),
        (lambda: ours.correlation(X, X, patch=(3.0, 3)), TypeError, "patch is 3.0"),
        (lambda: ours.ssim(X, X, size=3.0), TypeError, "size is 3.0"),
        (lambda: ours.ssim(X, X, size=4), ValueError, "size is 4"),
        (lambda: ours.photometric_loss(X, X, VARIABLE[:, :1]), ValueError, "mask requires a grad"),
        (lambda: ours.warp(X, X.double()), ValueError, "field is float64"),
        (lambda: ours.window_merge(X, 4, 16, (2, 16)), ValueError, r"must be \(N \* 2, 2, 16, C\)"),
        (lambda: ours.window_partition(X, 0), ValueError, "size.x is 0"),
    ],
)
def test_errors_name_the_argument(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_tensors_on_cpu_and_cuda_are_an_error():
    for a, b in (X, X.cuda()), (X.cuda(), X):
        with pytest.raises(ValueError, match="b is on"):
            ours.correlation(a, b)
