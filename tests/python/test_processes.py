"""DataLoader workers and DistributedDataParallel."""

import multiprocessing
import os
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


@pytest.mark.parametrize("start", ["fork", "forkserver", "spawn"])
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


def run_program(folder, program, **environment):
    """From a file, which workers that are not plain forks can import."""
    (folder / "program.py").write_text(program)
    command = [sys.executable, folder / "program.py"]
    return subprocess.check_output(command, env=os.environ | environment, text=True).splitlines()


def test_only_plain_forks_avoid_the_gpu(tmp_path):
    program = """
import multiprocessing
from costvol import _core, _devices

def work(start):
    _core.choose_gpu = lambda: (7, [])
    print(_devices.Placement("auto", None).choose(), flush=True)
    if start == "forkserver":
        in_worker("fork")

def in_worker(start):
    worker = multiprocessing.get_context(start).Process(target=work, args=(start,))
    worker.start()
    worker.join()

if __name__ == "__main__":
    for start in "fork", "spawn", "forkserver":
        in_worker(start)
"""
    assert run_program(tmp_path, program) == ["-1", "7", "7", "-1"]


@pytest.mark.parametrize("server_has_started_it", [False, True])
def test_forkserver_workers_use_cuda_if_they_can(tmp_path, server_has_started_it):
    (tmp_path / "preload.py").write_text("import costvol; costvol.info()")
    program = f"""
import multiprocessing
import costvol

def work():
    return costvol._devices.Placement("auto", None).choose()

if __name__ == "__main__":
    costvol.info()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload({["preload"] if server_has_started_it else []})
    with context.Pool(1) as pool:
        print(pool.apply(work))
"""
    path = os.pathsep.join([str(tmp_path), *sys.path])
    assert run_program(tmp_path, program, PYTHONPATH=path) == [
        "-1" if server_has_started_it else "0"
    ]


WARNED_OF_GPUS = """
import warnings
import numpy as np
import costvol

print(bool(costvol.info().gpu_problems))
image = np.zeros((32, 32), np.uint8)
for _ in range(2):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        costvol.FlowMatcher().match(image, image)
    print(any(each.category is costvol.GpuWarning for each in caught))
"""


def test_a_cuda_device_that_is_passed_over_is_warned_of_once(tmp_path):
    # The driver then takes neither machine code nor PTX, as with a build for another GPU.
    no_code = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    assert run_program(tmp_path, WARNED_OF_GPUS, **no_code) == ["True", "True", "False"]


def test_no_gpu_is_no_warning(tmp_path):
    assert run_program(tmp_path, WARNED_OF_GPUS, CUDA_VISIBLE_DEVICES="") == ["False"] * 3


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
