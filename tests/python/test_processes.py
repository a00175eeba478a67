"""DataLoader workers and DistributedDataParallel."""

import multiprocessing
import subprocess
import sys

import pytest
import torch
from torch import distributed
from torch.utils.data import DataLoader, Dataset

import costvol
import costvol.torch as ours
from support import assert_near, assert_same, shifted_pair


class Pairs(Dataset):
    def __init__(self, device):
        self.matcher = costvol.StereoMatcher(max_disparity=15, device=device, threads=2)

    def __len__(self):
        return 3

    def __getitem__(self, index):
        disparity = torch.from_numpy(self.matcher.match(*shifted_pair(index + 1)))
        image = disparity.nan_to_num()[None, None]
        return disparity, ours.ssim(image, image + 1, result="mean")


def assert_loads(dataset, start):
    expected = [dataset[index] for index in range(3)]  # Which also starts threads, or CUDA.
    loader = DataLoader(dataset, None, num_workers=1, multiprocessing_context=start, timeout=120)
    for item, own in zip(loader, expected, strict=True):
        assert_same(item[0], own[0])
        assert item[1] == own[1]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_matchers_work_in_loader_workers(start):
    assert_loads(Pairs("auto"), start)


def test_spawned_workers_use_cuda():
    assert_loads(Pairs("cuda"), "spawn")


def ask_for_a_gpu():
    with pytest.raises(costvol.DeviceError, match="forked.*spawn"):
        costvol.StereoMatcher(device="cuda")


def test_a_gpu_in_a_forked_worker_is_an_error_that_says_spawn():
    costvol.disparity(*shifted_pair(), max_disparity=15)
    child = multiprocessing.get_context("fork").Process(target=ask_for_a_gpu)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_a_fork_before_the_import_is_noticed():
    program = """
import os
if os.fork() > 0:
    os.wait()
from costvol._devices import is_forked
print(is_forked())
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"True", b"False"]


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.features = torch.nn.Conv2d(3, 4, 3, padding=1)

    def forward(self, left, right):
        volume = ours.disparity_correlation(self.features(left), self.features(right), 0, 3)
        return ours.photometric_loss(left, ours.warp(right, volume.mean(1, keepdim=True))[0])


def network_and_batch():
    torch.manual_seed(0)
    return Network(), torch.rand(2, 2, 3, 16, 20)


def train_one_half(rank, folder):
    distributed.init_process_group("gloo", f"file://{folder}/meeting", world_size=2, rank=rank)
    network, batch = network_and_batch()
    parallel = torch.nn.parallel.DistributedDataParallel(network)
    parallel(*batch[:, rank : rank + 1]).backward()
    torch.save(network.features.weight.grad, folder / f"{rank}.pt")
    distributed.barrier()
    distributed.destroy_process_group()


def test_two_processes_get_the_gradient_of_the_whole_batch(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(train_one_half, (tmp_path,), nprocs=2)
    network, batch = network_and_batch()
    network(*batch).backward()
    for rank in range(2):
        assert_near(torch.load(tmp_path / f"{rank}.pt"), network.features.weight.grad, 1e-4)
