# shellcheck shell=bash
# Shared by the scripts: installing what is missing, and building into build/.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# install_packages PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so these or their equivalents must be installed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  # apt fails while another runs, so scripts that run side by side take turns.
  apt=(flock --close scripts/common.sh "${apt[@]}")
  # One unreachable source must not stop an install that does not need it.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# What the library and the command need. With git, CMake can fetch Highway if the system's is old.
# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build git ca-certificates libhwy-dev libpng-dev libjpeg-dev
  libdeflate-dev libeigen3-dev libyaml-cpp-dev libtinyxml2-dev libcli11-dev nlohmann-json3-dev
  libopencv-core-dev libopencv-imgproc-dev libopencv-imgcodecs-dev libopencv-calib3d-dev
  libopencv-video-dev libopencv-videoio-dev libtiff-dev)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev)

# Sets $clang. Debian's default one is too old for the C++20 library of its g++.
install_clang() {
  local version=-22
  apt-cache show clang$version &>/dev/null || version=
  install_packages clang$version libclang-rt$version-dev llvm$version
  # shellcheck disable=SC2034
  clang=clang++$version
}

# Builds what training/ calls, and the Python package, and installs that with its needs in build/venv.
prepare_training() {
  install_packages "${build_packages[@]}" python3-dev python3-venv
  local python=$PWD/build/venv/bin/python
  [[ -x $python ]] || python3 -m venv build/venv
  "$python" -m pip install --quiet --disable-pip-version-check -r training/requirements.txt
  configure -DCOSTVOL_BUILD_TRAINING=ON -DCOSTVOL_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python"
  build costvol_training costvol_python
  install_python_package
}

# Makes build/ros-venv.
prepare_ros() {
  install_packages python3-venv iproute2
  cmp -s tests/ros/requirements.txt build/ros-venv/requirements.txt && return
  python3 -m venv build/ros-venv
  build/ros-venv/bin/python -m pip install --quiet --disable-pip-version-check -r tests/ros/requirements.txt
  cp tests/ros/requirements.txt build/ros-venv
}

# in_own_network COMMAND...
# That network has only the loopback.
in_own_network() { unshare -n --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"; }

# install_python_package [VENV]
# shellcheck disable=SC2120
install_python_package() {
  local site
  site=$("${1:-build/venv}/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
  rm -rf "$site/costvol"
  cmake --install build --component python --prefix "$site" >/dev/null
}

# configure [CMAKE_ARGUMENT...]
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B build -DCOSTVOL_LOCAL_GPU_ONLY=ON "$@"
}

# build TARGET...
build() {
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}
