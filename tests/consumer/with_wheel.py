"""Uses an installed wheel, where there is only NumPy. Its argument is the folder of the samples."""

import importlib.util
import sys
from pathlib import Path

import costvol

assert importlib.util.find_spec("torch") is None and importlib.util.find_spec("cv2") is None

scene = Path(sys.argv[1]) / "Motorcycle"
left, right = (costvol.read_image(scene / name) for name in ("im0.png", "im1.png"))
disparity = costvol.disparity(left, right, preset="fast")
score = costvol.score(disparity, costvol.read_disparity(scene / "disp0GT.pfm"))
depth = costvol.depth(disparity, costvol.read_rig(scene / "calib.txt"))
print(f"with_wheel: {score.outlier_percent:.1f} % outliers, {depth[250, 370]:.2f} m in the middle")
assert score.outlier_percent < 10
assert 2 < depth[250, 370] < 3

mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
for library in "hwy", "png", "jpeg", "deflate", "yaml-cpp", "tinyxml2", "opencv", "torch":
    assert not any(f"/lib{library}" in path for path in mapped), f"it uses the system's {library}"
