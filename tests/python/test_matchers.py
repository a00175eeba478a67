"""Disparity and flow, on each kind of array."""

import copy
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import array_api_strict
import numpy
import pytest
import torch

import costvol
from support import assert_same, shifted_pair

LEFT, RIGHT = shifted_pair()


def stereo(**options):
    return costvol.StereoMatcher(max_disparity=15, **options)


@pytest.fixture(scope="module")
def expected():
    return stereo(device="cpu").match(LEFT, RIGHT)


def test_disparity_finds_its_own_range(motorcycle, device):
    left, right, truth = motorcycle
    disparity = costvol.disparity(left, right, device=device)
    assert disparity.dtype == numpy.float32
    assert costvol.score(disparity, truth).outlier_percent < 7
    found = costvol.estimate_range(left, right)
    assert found.min <= numpy.nanmin(truth) < numpy.nanmax(truth) <= found.max


def test_swapped_images_are_refused_unless_forced(motorcycle):
    left, right, _ = motorcycle
    for most in None, 63:
        with pytest.raises(ValueError, match=r"swapped.* set force"):
            costvol.disparity(right, left, max_disparity=most)
    with pytest.warns(costvol.PairWarning, match="swapped"):
        costvol.disparity(right, left, preset="fast", force=True)
    assert list(costvol.diagnose_pair(right, left).problems) == ["swapped"]
    assert list(costvol.diagnose_pair(left, right, max_disparity=20).problems) == ["too_near"]


def test_stereo_results(device):
    result = stereo(device=device).match_all(LEFT, RIGHT)
    for disparity in result.disparity, result.right_disparity:
        assert numpy.nanmedian(disparity) == pytest.approx(5, abs=0.05)
    assert 0.5 < numpy.median(result.confidence) <= 1


def test_options_reach_the_matcher():
    blanked = [numpy.concatenate([image, 0 * image]) for image in (LEFT, RIGHT)]
    assert numpy.isnan(stereo().match(*blanked)).any()
    assert not numpy.isnan(stereo(fill=True).match(*blanked)).any()
    negative = costvol.disparity(RIGHT, LEFT, min_disparity=-8, max_disparity=0, cost="abs-diff")
    assert numpy.nanmedian(negative) == pytest.approx(-5, abs=0.1)
    # `accurate` would trust none of the wrong matches, and refuse the pair as noise.
    too_short = {"max_disparity": 3, "fill": True, "require_evidence": False, "preset": "fast"}
    with pytest.warns(costvol.PairWarning, match="nearer than the range"):
        assert numpy.nanmax(costvol.disparity(LEFT, RIGHT, **too_short)) <= 3.5


def test_flow_results(device):
    result = costvol.FlowMatcher(device=device).match_all(LEFT, RIGHT)
    assert numpy.median(result.flow, (0, 1)) == pytest.approx([-5, 0], abs=0.05)
    assert result.confidence.shape == LEFT.shape[:2]
    assert (result.occlusion[:, :3] == 255).all()
    assert numpy.median(result.occlusion) == 0
    assert_same(costvol.flow(LEFT, RIGHT, device="cpu"), result.flow)


def test_flow_starts_from_a_guess_that_it_overwrites():
    guess = numpy.tile(numpy.float32([-5, 0]), (64, 96, 1))
    expected = costvol.flow(LEFT, RIGHT, initial=guess, preset="fast")
    assert costvol.FlowMatcher(preset="fast").match(LEFT, RIGHT, initial=guess, out=guess) is guess
    assert_same(guess, expected)


def test_a_volume_of_ones_own(device):
    volume = torch.zeros(16, 64, 96, device=device, dtype=torch.half)
    volume[7] = 1
    disparity = stereo().match_volume(volume, kind="similarity", scale=20)
    assert disparity.nanmedian() == 7


def read_only(image):
    image = image.copy()
    image.flags.writeable = False
    return image


@pytest.mark.parametrize(
    "form",
    [
        read_only,
        numpy.asfortranarray,
        lambda image: image[..., ::-1],
        lambda image: image[::-1].copy()[::-1],
        lambda image: image.astype(">u2"),
        lambda image: image.astype(numpy.float16),
        lambda image: image.astype(numpy.float64),
        lambda image: numpy.frombuffer(b"0" + image.astype("f4").tobytes(), "f4", -1, 1).reshape(
            image.shape
        ),
    ],
)
def test_any_layout_gives_the_same(form, expected):
    assert_same(stereo().match(form(LEFT), form(RIGHT)), expected)


def test_tensors_give_tensors(device, expected):
    planar = [torch.tensor(image).permute(2, 0, 1).contiguous() for image in (LEFT, RIGHT)]
    pair = [image.to(device, torch.bfloat16).requires_grad_().permute(1, 2, 0) for image in planar]
    disparity = costvol.disparity(*pair, max_disparity=15)
    assert disparity.device == pair[0].device
    assert_same(disparity, expected)
    assert costvol.flow(*pair).device == pair[0].device
    assert costvol.estimate_range(*pair) == costvol.estimate_range(LEFT, RIGHT)


def test_other_libraries_get_their_own_kind(expected):
    pair = [array_api_strict.asarray(image) for image in (LEFT, RIGHT)]
    disparity = stereo().match(*pair)
    assert type(disparity) is type(pair[0])
    assert_same(numpy.asarray(disparity), expected)


@pytest.mark.parametrize("module", ["cupy", "jax.numpy"])
def test_other_libraries_on_cuda(module, expected, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = pytest.importorskip(module)
    pair = [library.asarray(numpy.ascontiguousarray(image)) for image in (LEFT, RIGHT)]
    disparity = stereo().match(*pair)
    assert type(disparity) is type(pair[0])
    assert disparity.__dlpack_device__() == pair[0].__dlpack_device__()
    assert_same(torch.from_dlpack(disparity), expected)
    assert costvol.score(disparity, expected).epe == 0


def test_nothing_is_copied(motorcycle):
    left, right = (image[::-1, :, ::-1] for image in motorcycle[:2])
    out = numpy.empty(left.shape[1::-1], numpy.float32).T
    matcher = stereo(preset="fast", device="cpu")
    tracemalloc.start()
    assert matcher.match(left, right, out=out) is out
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < left.nbytes / 10
    assert_same(out, matcher.match(left, right))


def test_matching_releases_the_gil(motorcycle):
    matcher = costvol.FlowMatcher(device="cpu", threads=1)
    out = numpy.full((*motorcycle[0].shape[:2], 2), numpy.nan, numpy.float32)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # This thread then runs only while the other lets go.
    try:
        thread = threading.Thread(target=matcher.match, args=motorcycle[:2], kwargs={"out": out})
        thread.start()
        is_unfinished = thread.is_alive()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert is_unfinished
    assert numpy.isfinite(out).all()


def test_threads_may_share_a_matcher(device):
    pairs = [shifted_pair(shift, 40 + shift) for shift in range(1, 9)]
    matcher = stereo(device=device)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pair: matcher.match(*pair), pairs))
    for pair, result in zip(pairs, results, strict=True):
        assert_same(result, matcher.match(*pair))


@pytest.mark.parametrize("make", [stereo, costvol.FlowMatcher])
def test_matchers_pickle_without_their_memory(make, device):
    matcher = make(preset="fast", device=device, threads=1)
    result = matcher.match(LEFT, RIGHT)
    assert matcher.memory_bytes > 0
    for twin in pickle.loads(pickle.dumps(matcher)), copy.deepcopy(matcher):
        assert twin.memory_bytes == 0
        assert repr(twin) == repr(matcher)
        assert_same(twin.match(LEFT, RIGHT), result)


def test_autograd_notices_that_out_was_overwritten():
    out = torch.zeros(LEFT.shape[:2])
    loss = (torch.ones_like(out, requires_grad=True) * out).sum()
    stereo(device="cpu").match(torch.tensor(LEFT), RIGHT, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_calls_are_ordered_on_each_cuda_stream(expected):
    matcher = stereo()
    pair = [torch.tensor(image, device="cuda") for image in (LEFT, RIGHT)]
    matcher.match(*pair)
    late = torch.zeros_like(pair[0])
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        first = matcher.match(late.copy_(pair[0]), pair[1]).clone()
        assert not torch.cuda.current_stream().query()
    with torch.cuda.stream(torch.cuda.Stream()):
        second = matcher.match(*pair).clone()
    torch.cuda.synchronize()
    assert_same(first, expected)
    assert_same(second, expected)


@pytest.mark.parametrize("make", [stereo, costvol.FlowMatcher])
def test_a_cuda_graph_replays_a_matcher(make):
    matcher = make()
    pair = [torch.zeros(LEFT.shape, dtype=torch.uint8, device="cuda") for _ in range(2)]
    matcher.match(*pair)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = matcher.match(*pair)
    for target, image in zip(pair, (LEFT, RIGHT), strict=True):
        target.copy_(torch.tensor(image))
    graph.replay()
    assert_same(result, make().match(LEFT, RIGHT))


def test_the_cpu_refuses_cuda_images():
    with pytest.raises(ValueError, match="left is on cuda:0, but the work runs on the CPU"):
        stereo(device="cpu").match(torch.tensor(LEFT).cuda(), RIGHT)


OUT = numpy.empty(LEFT.shape[:2], numpy.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: costvol.disparity(LEFT, RIGHT[:60]), ValueError, "96x64.*96x60"),
        (lambda: costvol.flow(LEFT, RIGHT[:60]), ValueError, "96x64.*96x60"),
        (lambda: costvol.disparity("left.png", RIGHT), TypeError, "left is a str"),
        (lambda: costvol.disparity(LEFT, None), TypeError, "right is None"),
        (lambda: costvol.flow(LEFT.astype(int), RIGHT), TypeError, "first is int64"),
        (lambda: costvol.flow(LEFT.astype(object), RIGHT), TypeError, "first is not an array of"),
        (lambda: costvol.flow(LEFT.repeat(2, 2), RIGHT), ValueError, r"\(64, 96, 6\)"),
        (lambda: costvol.flow(LEFT[:0], RIGHT[:0]), ValueError, "96x0"),
        (lambda: costvol.flow(LEFT[None, None], RIGHT), ValueError, r"\(1, 1, 64, 96, 3\)"),
        (lambda: costvol.flow(torch.empty(9, 9, device="meta"), RIGHT), ValueError, "is on meta"),
        (lambda: costvol.flow(LEFT, RIGHT, cost="abs_diff"), ValueError, "cost is abs_diff"),
        (
            lambda: stereo(preset="best"),
            ValueError,
            "preset is 'best'; it must be fast or accurate",
        ),
        (lambda: stereo(speckle=3), TypeError, "no option speckle; there are .* speckle_size"),
        (lambda: stereo(min_disparity=1.5), TypeError, "min_disparity is 1.5; it must be an int"),
        (lambda: stereo(min_disparity=16), ValueError, "16"),
        (lambda: stereo(fill="no"), TypeError, "fill is 'no'; it must be True or False"),
        (lambda: stereo(device="gpu"), ValueError, "device is 'gpu'"),
        (lambda: stereo(device="cuda:99"), costvol.DeviceError, "GPU"),
        (lambda: stereo(threads=-1), ValueError, "threads is -1"),
        (lambda: stereo().match(LEFT, RIGHT, out=OUT[1:]), ValueError, r"\(63, 96\)"),
        (lambda: stereo().match(LEFT, RIGHT, out=read_only(OUT)), ValueError, "out is read-only"),
    ],
)
def test_errors_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("kind", [costvol.StereoMatcher, costvol.FlowMatcher])
def test_reserve_allocates_ahead(kind, device):
    matcher = kind(device=device)
    matcher.reserve(64, 96)
    reserved = matcher.memory_bytes
    matcher.match(*shifted_pair())
    assert matcher.memory_bytes == reserved > 0
    with pytest.raises(ValueError, match="each side must be from 1"):
        matcher.reserve(0, 96)


def test_fill_holes_gives_a_copy_or_works_in_place(device):
    holed = torch.tensor([[5, torch.nan, 2], [torch.nan, 7, 8]], device=device)
    expected = numpy.float32([[5, 2, 2], [7, 7, 8]])
    assert_same(costvol.fill_holes(holed), expected)
    assert_same(costvol.fill_holes(holed.cpu().double().numpy()), expected)
    assert holed.isnan().sum() == 2
    assert costvol.fill_holes(holed, out=holed) is holed
    assert_same(holed, expected)
