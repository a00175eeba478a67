import os

import pytest
import torch

import costvol
from support import DATA


def pytest_runtest_setup(item):
    if "cuda" in item.name and not (costvol.info().with_cuda and torch.cuda.is_available()):
        if os.environ.get("COSTVOL_REQUIRE_GPU") == "1":
            pytest.fail("there is no GPU")
        pytest.skip("there is no GPU")


@pytest.fixture(autouse=True)
def _repeatable():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def motorcycle():
    """The left image, the right image, and the true disparity."""
    folder = DATA / "Motorcycle"
    images = (costvol.read_image(folder / name) for name in ("im0.png", "im1.png"))
    return *images, costvol.read_disparity(folder / "disp0GT.pfm")
