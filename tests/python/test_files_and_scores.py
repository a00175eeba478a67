"""Readers, writers and metrics."""

import math
import os
import pickle

import cv2
import numpy
import pytest
import torch

import costvol
from support import DATA, assert_same

DISPARITY = numpy.float32([[1.5, numpy.nan, 3], [4, 5.25, 200]])
FLOW = numpy.stack([DISPARITY, -DISPARITY], axis=-1)


@pytest.mark.parametrize("extension", ["png", "pfm", "npy"])
def test_disparity_survives_a_file(extension, device, tmp_path):
    path = tmp_path / f"größe 1.{extension}"
    assert costvol.write_disparity(path, torch.tensor(DISPARITY, device=device).double()) == 0
    assert_same(costvol.read_disparity(path), DISPARITY)
    assert_same(costvol.read_field(str(path)), DISPARITY)


@pytest.mark.parametrize("extension", ["png", "flo", "npy"])
def test_flow_survives_a_file(extension, tmp_path):
    assert costvol.write_flow(tmp_path / f"a.{extension}", FLOW) == 0
    assert_same(costvol.read_flow(tmp_path / f"a.{extension}"), FLOW)


def test_a_png_refuses_to_drop_what_is_near(tmp_path):
    with pytest.raises(costvol.FileError, match=r"use \.pfm"):
        costvol.write_disparity(tmp_path / "a.png", 2 * DISPARITY)
    with pytest.warns(UserWarning, match="1 values do not fit .* .pfm holds them"):
        assert costvol.write_disparity(tmp_path / "a.png", numpy.float32([[3, -0.5]])) == 1


def test_frames_pair_up_by_time(tmp_path):
    for name in "l/10.05", "l/10.1", "l/10.15", "r/10.101", "r/10.149":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        numpy.save(tmp_path / f"{name}.npy", numpy.ones((2, 3), "u2"))
    pairs, unpaired = costvol.pair_frames(tmp_path / "l", tmp_path / "r")
    assert pairs[1] == (tmp_path / "l/10.15.npy", tmp_path / "r/10.149.npy")
    assert unpaired == costvol.list_frames(tmp_path / "l")[:1]
    assert_same(costvol.read_image(unpaired[0]), numpy.ones((2, 3, 1), "u2"))


def test_a_jps_has_its_right_view_first(tmp_path):
    frame = numpy.kron(numpy.uint8([[50, 200]]), numpy.ones((16, 16), "u1"))
    (tmp_path / "a.jps").write_bytes(cv2.imencode(".jpg", frame)[1])
    assert [view.mean() for view in costvol.read_pair(tmp_path / "a.jps")] == [200, 50]


def test_opencv_reads_what_we_write(tmp_path):
    path = str(tmp_path / "a.png")
    image = costvol.read_image(DATA / "Motorcycle" / "im0.png")
    costvol.write_png(path, image)
    assert_same(cv2.imread(path)[..., ::-1], image)
    costvol.write_depth(path, numpy.float32([[1.5, numpy.nan]]))
    assert cv2.imread(path, cv2.IMREAD_UNCHANGED).tolist() == [[1500, 0]]
    costvol.write_confidence(path, numpy.float32([[1, 0]]))
    assert cv2.imread(path, cv2.IMREAD_UNCHANGED).tolist() == [[65535, 0]]
    assert costvol.read_mask(path).tolist() == [[1, 0]]


def test_a_cloud_file_has_the_points_that_exist(tmp_path):
    points = numpy.stack([DISPARITY] * 3, axis=-1)
    costvol.write_cloud(tmp_path / "a.ply", points)
    body = (tmp_path / "a.ply").read_bytes().partition(b"end_header\n")[2]
    assert_same(numpy.frombuffer(body, "f4").reshape(-1, 3), points[numpy.isfinite(DISPARITY)])


def test_file_errors(tmp_path):
    for caught in ValueError, OSError, costvol.FileError:
        with pytest.raises(caught, match="absent.pfm"):
            costvol.read_disparity(tmp_path / os.fsdecode(b"\xff absent.pfm"))
    costvol.write_flow(tmp_path / "a.flo", FLOW)
    with pytest.raises(costvol.FileError, match="flow"):
        costvol.read_disparity(tmp_path / "a.flo")
    with pytest.raises(costvol.FileError, match="nowhere"):
        costvol.write_flow(tmp_path / "nowhere" / "a.flo", FLOW)
    with pytest.raises(ValueError, match=r"float32 \(height, width\)"):
        costvol.write_disparity(tmp_path / "a.pfm", FLOW)
    with pytest.raises(ValueError, match="null"):
        costvol.write_flow(tmp_path / "b.flo\0.npy", FLOW)
    assert os.listdir(tmp_path) == ["a.flo"]


def test_scores_on_paper():
    truth = numpy.array([[10, 10, 100, numpy.nan]])
    estimate = numpy.array([[14, numpy.nan, 104, 0]])
    assert costvol.fill_like_kitti(estimate).tolist() == [[14, 14, 104, 0]]
    score = costvol.score(estimate, truth)
    assert (score.pixels, score.outliers, score.epe, score.density) == (3, 2, 4, 2 / 3)
    assert score.estimated.outlier_percent == 50
    assert costvol.score(estimate, truth, outlier_share=0).outliers == 3
    assert costvol.score(estimate, truth, outlier_pixels=4).outliers == 0
    masked = costvol.score(estimate, truth, mask=truth > 50)
    assert (masked.pixels, masked.outliers) == (1, 0)
    pooled = sum([score, masked], costvol.Score())
    assert (pooled.outlier_percent, pooled.density) == (50, 3 / 4)
    assert math.isnan(costvol.Score().epe)
    assert costvol.score(FLOW + numpy.float32([3, 4]), FLOW).epe == 5


def test_a_dataset_gives_its_pairs_their_truth_and_its_table(motorcycle):
    dataset = pickle.loads(pickle.dumps(costvol.Dataset(DATA)))
    (pair,) = dataset
    assert (dataset.benchmark, len(dataset), pair.name) == ("middlebury", 1, "Motorcycle")
    assert (pair.second, pair.visible_truth) == (DATA / "Motorcycle" / "im1.png", None)
    assert dataset.result_path(dataset[0], "mine").name == "disp0mine.pfm"
    assert any("mask0nocc.png is absent" in line for line in dataset.absences)
    truth = dataset.load_truth(pair)
    assert_same(truth.all, motorcycle[2])
    assert (truth.visible, truth.disparity_count) == (None, 70)

    board = costvol.Scoreboard(dataset)
    figures = board.add(pair, truth.all + 1.5)
    assert figures["pooled_epe_all"] == board.totals["pooled_epe_all"] == pytest.approx(1.5)
    with pytest.raises(ValueError, match="stereo or flow"):
        costvol.Dataset(DATA, "depth")
    with pytest.raises(costvol.FileError, match="absent"):
        costvol.Dataset(DATA / "absent")
