"""Trains a small stereo network on one pair, without its ground truth.

Usage: python train_stereo.py [FOLDER] [--steps N] [--device cuda]

The network matches learned features by correlation. Its disparity warps the right image, and the
photometric loss against the left image trains it. The ground truth only measures the progress.
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

import costvol
from costvol.torch import disparity_correlation, photometric_loss, warp

SHRINK = 4
MAX_DISPARITY = 17  # In the pixels of the shrunken images.
SHARPNESS = 30  # Cosines differ too little for a softmax to choose between them.


class StereoNetwork(nn.Module):
    def __init__(self, channels: int = 16) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, channels, 3, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(channels, channels, 3, padding=1),
        )

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        a, b = (functional.normalize(self.features(image - 0.5)) for image in (left, right))
        volume = disparity_correlation(a, b, 0, MAX_DISPARITY, scale=SHARPNESS)
        chances = functional.avg_pool2d(volume, 5, stride=1, padding=2).softmax(dim=1)
        candidates = torch.arange(MAX_DISPARITY + 1, device=left.device).view(-1, 1, 1)
        return (chances * candidates).sum(dim=1, keepdim=True)


def read_shrunken(path: Path, device: str) -> Tensor:
    image = torch.from_numpy(costvol.read_image(path)).to(device).permute(2, 0, 1)[None] / 255
    return functional.avg_pool2d(image, SHRINK)


def roughness(disparity: Tensor) -> Tensor:
    return disparity.diff(dim=2).abs().mean() + disparity.diff(dim=3).abs().mean()


def train(folder: Path, steps: int, device: str) -> list[float]:
    """The mean error after every tenth step, in the pixels of the original images."""
    left, right = (read_shrunken(folder / name, device) for name in ("im0.png", "im1.png"))
    truth = costvol.read_disparity(folder / "disp0GT.pfm")
    torch.manual_seed(0)
    network = StereoNetwork().to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    errors = []
    for step in range(steps + 1):
        disparity = network(left, right)
        warped, inside = warp(right, disparity)
        loss = photometric_loss(warped, left, inside, size=5) + 0.005 * roughness(disparity)
        if step % 10 == 0:
            whole = SHRINK * functional.interpolate(disparity, truth.shape, mode="bilinear")
            errors.append(costvol.score(whole[0, 0], truth).epe)
            print(f"step {step:4}: loss {loss.item():.4f}, error {errors[-1]:.2f} px")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sample = Path(__file__).parents[2] / "data" / "Motorcycle"
    parser.add_argument("folder", nargs="?", type=Path, default=sample)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    train(arguments.folder, arguments.steps, arguments.device)


if __name__ == "__main__":
    main()
