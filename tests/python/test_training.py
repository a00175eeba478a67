"""The refiner's training and fine-tuning, for a few steps, and its bits beside the library's."""

import json

import cv2
import numpy as np
import pytest
import torch

import costvol
from support import ROOT
from training import fine_tune, train
from training.bench import DEFAULT_LIBRARY, Bench
from training.camera import photograph
from training.network import shapes_for
from training.quantised import QuantisedNetwork

pytestmark = pytest.mark.parametrize("task", ["stereo", "flow"])
CPU = torch.device("cpu")


def sample(crop=np.s_[180:245, 200:350]):
    """Two images, and the truth as a flow."""
    folder = ROOT / "data/Motorcycle"
    images = [costvol.read_image(folder / f"im{i}.png")[crop] for i in (0, 1)]
    disparity = costvol.read_disparity(next(folder.glob("disp0*")))[crop]
    return np.stack(images), np.stack([-disparity, 0 * disparity], -1)


def match(task, images, weights=None):
    """As a flow, with its confidence."""
    if task == "flow":
        result = costvol.FlowMatcher(device="cpu", weights=weights).match_all(*images)
        return result.flow, result.confidence
    plain = {"fill": True, "correct_drift": False, "require_evidence": False}
    result = costvol.StereoMatcher(device="cpu", weights=weights, **plain).match_all(*images)
    return -result.disparity[..., None], result.confidence


def assert_same_bits(task, path):
    images, _ = sample()
    bench = Bench(task, *images.shape[1:3], CPU, DEFAULT_LIBRARY)
    network = QuantisedNetwork.load(path, task, shapes_for(bench))
    last = network(bench, bench.start(bench.find_clues(torch.from_numpy(images))[None]))[-1]
    expected = last.chosen[0].permute(1, 2, 0).numpy()
    found, confidence = match(task, images, path)
    np.testing.assert_array_equal(found, expected.clip(-127, 0) if task == "stereo" else expected)
    odds = 2 ** (last.head[0, sum(last.candidates.shape[1:3])].numpy() / 8)
    np.testing.assert_allclose(confidence, odds / (1 + odds), atol=0.01)


def test_the_library_has_the_bits_of_the_quantised_model(task):
    path = ROOT / f"data/weights/{task}.weights"
    assert_same_bits(task, path)
    images, _ = sample()
    np.testing.assert_array_equal(match(task, images)[0], match(task, images, str(path))[0])


def test_weights_survive_the_way_to_floats_and_back(task, tmp_path):
    path = ROOT / f"data/weights/{task}.weights"
    shapes = shapes_for(Bench(task, 16, 16, CPU, DEFAULT_LIBRARY))
    network = QuantisedNetwork.load(path, task, shapes)
    network.save(tmp_path / "same")
    assert (tmp_path / "same").read_bytes() == path.read_bytes()
    QuantisedNetwork.of(task, network.as_floats()).save(tmp_path / "again")
    images, _ = sample()
    change = np.abs(match(task, images, tmp_path / "again")[0] - match(task, images)[0])
    assert np.mean(change < 0.1) > 0.98


def test_training_learns_and_records_its_run(task, tmp_path, capsys):
    tiny = "--size 32 96 --pool 1 --batch 1 --steps 7 --rate 0.02 --seed 5 --commit abc".split()
    train.main([*tiny, "--task", task, "--output", str(tmp_path)])
    lines = capsys.readouterr().out.splitlines()
    losses = [float(line.split("loss ")[1].split(";")[0]) for line in lines]
    assert losses[-1] < 0.97 * losses[0]
    record = json.loads((tmp_path / f"{task}.json").read_text())
    assert (record["seed"], record["commit"], record["steps"]) == (5, "abc", 7)
    assert_same_bits(task, tmp_path / f"{task}.weights")


def test_a_scenes_truth_leads_to_the_same_colour(task):
    bench = Bench(task, 64, 128, CPU, DEFAULT_LIBRARY)
    torch.manual_seed(0)
    right, wrong = [], []
    for seed in range(4):
        radiance, truth = bench.render(seed)
        assert photograph(radiance[None]).shape == (1, 2, 64, 128, 3)
        first, second = radiance.sqrt().numpy()
        u, v, sight = truth.permute(2, 0, 1).numpy()
        x, y = np.meshgrid(np.arange(128, dtype="f4"), np.arange(64, dtype="f4"))
        for errors, shift in (right, 0), (wrong, 3):
            warped = cv2.remap(second, x + u + shift, y + v + shift, cv2.INTER_LINEAR)
            errors += list(np.abs(warped - first)[sight == 0].ravel())
    assert np.median(right) < 0.5 * np.median(wrong)


@pytest.fixture
def folders(task, tmp_path):
    images, truth = sample(np.s_[180:244, 160:352])
    for name, image in zip(("first", "second"), images, strict=True):
        (tmp_path / name).mkdir()
        cv2.imwrite(str(tmp_path / name / "0.png"), image[..., ::-1])
    (tmp_path / "truth").mkdir()
    np.save(tmp_path / "truth/0.npy", truth if task == "flow" else -truth[..., 0])
    arguments = [task, str(tmp_path / "first"), str(tmp_path / "second"), "-o", str(tmp_path / "w")]
    return images, truth, arguments


def test_fine_tuning_with_truth_lowers_the_error(task, folders, tmp_path):
    images, truth, arguments = folders
    fine_tune.main([*arguments, "--truth", str(tmp_path / "truth"), "--steps=12", "--rate=0.003"])
    before, after = (
        np.nanmean(np.abs(match(task, images, weights)[0] - truth)[:, 64:, 0].clip(max=3))
        for weights in (None, tmp_path / "w")
    )
    assert after < 0.95 * before


def test_fine_tuning_without_truth_lowers_the_photometric_loss(task, folders, tmp_path, capsys):
    images, _, arguments = folders
    fine_tune.main([*arguments, "--steps=10", "--rate=0.001"])
    losses = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert losses[-1] < losses[0]
    assert (match(task, images, tmp_path / "w")[0] != match(task, images)[0]).any()


def test_fine_tuning_refuses_bad_input_and_overwrites_nothing(task, folders, tmp_path, capsys):
    *_, arguments = folders
    (tmp_path / "junk").write_text("junk")
    (tmp_path / "empty").mkdir()
    for extra, cause in (
        (["-o", str(tmp_path / "junk")], "must be a new file"),
        (["--start", str(tmp_path / "junk")], "is damaged"),
        (["--truth", str(tmp_path / "empty")], "no file in"),
    ):
        with pytest.raises(SystemExit):
            fine_tune.main(arguments + extra)
        assert cause in capsys.readouterr().err
    assert (tmp_path / "junk").read_text() == "junk"


def test_bad_weights_are_refused(task):
    images, _ = sample()
    with pytest.raises(costvol.FileError, match="not a file of costvol's weights"):
        match(task, images, ROOT / "README.md")
    with pytest.raises(TypeError, match="weights"):
        match(task, images, 3)
