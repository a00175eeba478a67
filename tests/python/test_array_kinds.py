"""Arrays that are more than their memory: masked ones, and those that must not change."""

import array_api_strict
import numpy
import pytest

import costvol
from support import assert_same, shifted_pair

LEFT, RIGHT = shifted_pair()
RIG = costvol.RectifiedRig(fx=700, fy=350, cx=1, cy=0, baseline=0.5)
HOLED = numpy.float32([[5, numpy.nan, 2], [numpy.nan, 7, 8]])


def masked(field):
    """With a plausible value under the mask."""
    return numpy.ma.array(numpy.nan_to_num(field, nan=99), mask=numpy.isnan(field))


class Shared:
    """Has only DLPack, which cannot say that it is read-only before version 1."""

    def __init__(self, array, max_version=None):
        self.array = array
        self.max_version = max_version

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **_):
        return self.array.__dlpack__(max_version=self.max_version)


class Immutable(Shared):
    """Behaves as JAX does."""

    def __getitem__(self, index):
        return self.array[index]

    def __setitem__(self, index, value):
        raise TypeError("immutable")


def read_only(array):
    return numpy.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    "wrap",
    [
        Immutable,
        Shared,
        lambda array: Shared(read_only(array)),
        lambda array: Shared(read_only(array), (1, 0)),
        lambda array: array_api_strict.asarray(read_only(array)),
        lambda array: pytest.importorskip("jax.numpy").asarray(array),
    ],
)
def test_out_must_be_known_to_be_writable(wrap):
    memory = numpy.zeros_like(HOLED)
    with pytest.raises(ValueError, match="out is read-only"):
        costvol.fill_holes(HOLED, out=wrap(memory))
    assert not memory.any()


@pytest.mark.parametrize("wrap", [array_api_strict.asarray, lambda array: Shared(array, (1, 0))])
def test_out_may_be_of_any_library_that_allows_it(wrap):
    memory = numpy.zeros_like(HOLED)
    costvol.fill_holes(HOLED, out=wrap(memory))
    assert_same(memory, costvol.fill_holes(HOLED))


@pytest.mark.parametrize(
    "call",
    [
        costvol.fill_holes,
        costvol.fill_like_kitti,
        lambda field: costvol.depth(field, RIG),
        lambda field: costvol.cloud(field, RIG),
        lambda field: costvol.depth(numpy.ones((2, 3)), RIG, confidence=field, min_confidence=0.5),
        lambda field: costvol.score(field, numpy.ones((2, 3))).error_sum,
        lambda field: costvol.score(numpy.ones((2, 3)), field).pixels,
    ],
)
def test_a_masked_pixel_has_no_value(call):
    assert_same(call(masked(HOLED)), call(HOLED))
    assert_same(call(masked(HOLED).astype(">f8")), call(HOLED))


def test_a_masked_pixel_of_a_mask_does_not_count():
    ones = numpy.ones((2, 3))
    assert costvol.score(ones, ones, mask=masked(HOLED) > 0).pixels == 4


def test_writers_leave_out_what_is_masked(tmp_path):
    def written(write, name, field):
        write(tmp_path / name, field)
        return (tmp_path / name).read_bytes()

    for write, name, field in [
        (costvol.write_disparity, "a.png", HOLED),
        (costvol.write_depth, "a.pfm", HOLED),
        (costvol.write_flow, "a.flo", numpy.stack([HOLED, numpy.ones_like(HOLED)], axis=-1)),
        (costvol.write_cloud, "a.ply", costvol.cloud(HOLED, RIG)),
    ]:
        assert written(write, name, masked(field)) == written(write, name, field)
    for write, field in [
        (costvol.write_depth, masked(HOLED).astype(numpy.uint16)),
        (costvol.write_confidence, masked(HOLED) / 100),
    ]:
        assert written(write, "a.png", field) == written(write, "a.png", field.filled(0))

    white = costvol.cloud(HOLED, RIG, image=numpy.full((2, 3, 3), 255, numpy.uint8))
    plain = written(costvol.write_cloud, "a.ply", white)
    assert written(costvol.write_cloud, "a.ply", numpy.ma.masked_invalid(white)) == plain


def test_a_masked_guess_is_no_guess():
    pair = shifted_pair(shift=60, width=128)
    guess = numpy.ma.array(numpy.full((64, 128, 2), (-60.0, 0.0)), mask=True)
    assert_same(
        costvol.flow(*pair, initial=guess), costvol.flow(*pair, initial=guess.filled(numpy.nan))
    )


def test_a_masked_out_is_unmasked():
    field = masked(HOLED)
    assert costvol.fill_holes(field, out=field) is field
    assert_same(field.filled(0), costvol.fill_holes(HOLED))
    with pytest.raises(ValueError, match="out has a hard mask"):
        costvol.fill_holes(HOLED, out=masked(HOLED).harden_mask())


def test_an_image_needs_every_pixel(tmp_path):
    assert_same(costvol.flow(numpy.ma.array(LEFT), RIGHT), costvol.flow(LEFT, RIGHT))
    holed = numpy.ma.masked_equal(LEFT, 0)
    with pytest.raises(ValueError, match="left has masked elements"):
        costvol.disparity(holed, RIGHT)
    with pytest.raises(ValueError, match="image has masked elements"):
        costvol.write_png(tmp_path / "a.png", holed)
