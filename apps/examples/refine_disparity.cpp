// Refines a disparity map by gradient descent, as self-supervised stereo trains a network:
//
//   refine-disparity LEFT RIGHT DISPARITY OUTPUT
//
// It lowers the photometric loss between the left image and the warped right one, plus the map's
// total variation. Descent only finds the nearest minimum, so the map must be right to a pixel or
// two. Pixels without a value stay so.
#include <costvol/error.h>
#include <costvol/io.h>
#include <costvol/ssim.h>
#include <costvol/warp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <span>
#include <vector>

namespace {

using costvol::Array;
using costvol::Context;
using costvol::Dims;
using costvol::DType;

constexpr int kSteps = 100;
constexpr float kFirstStepPixels = 0.2F;
constexpr double kSmoothness = 0.1;
constexpr int kRowAxis = 2;
constexpr int kColumnAxis = 3;

std::span<float> floats_of(const Array& array) {
  return {static_cast<float*>(array.data()),
          static_cast<std::size_t>(costvol::element_count(array.shape()))};
}

Array zeros(const Dims& shape) {
  Array array(DType::float32, shape);
  std::ranges::fill(floats_of(array), 0.0F);
  return array;
}

// As (1, C, H, W) from 0 to 1, without alpha.
Array read_planes(const char* path) {
  const Array image = costvol::read_image(path);
  const Dims& shape = image.shape();
  Array planes(DType::float32, {1, shape[2] < 3 ? 1 : 3, shape[0], shape[1]});
  for (int c = 0; c < planes.shape()[1]; ++c) {
    for (int y = 0; y < shape[0]; ++y) {
      for (int x = 0; x < shape[1]; ++x) {
        planes.at<float>(0, c, y, x) =
            image.dtype() == DType::uint8
                ? static_cast<float>(image.at<std::uint8_t>(y, x, c)) / 255
                : static_cast<float>(image.at<std::uint16_t>(y, x, c)) / 65535;
      }
    }
  }
  return planes;
}

// Each term of the loss gives its value, and adds its slope to `gradient`.
class PhotometricTerm {
 public:
  PhotometricTerm(Array left, Array right, const Dims& map_shape)
      : left_(std::move(left)),
        right_(std::move(right)),
        warped_(zeros(left_.shape())),
        grad_warped_(zeros(left_.shape())),
        inside_(zeros(map_shape)),
        slope_(zeros(map_shape)) {}

  float add(const Context& context, const Array& disparity, std::span<float> gradient) const {
    using namespace costvol;
    const PhotometricOptions monodepth{{SsimResult::mean, SsimBorder::reflect, SsimWindow::box, 3}};
    float loss = 0;
    warp(context, right_, disparity, warped_, inside_, {WarpBorder::edge});
    photometric_loss_with_gradients(context, warped_, left_, inside_, View(&loss, {1}),
                                    grad_warped_, {}, monodepth);
    warp_backward(context, right_, disparity, grad_warped_, {}, slope_, {WarpBorder::edge});
    std::ranges::transform(gradient, floats_of(slope_), gradient.begin(), std::plus());
    return loss;
  }

 private:
  Array left_;
  Array right_;
  Array warped_;
  Array grad_warped_;
  Array inside_;
  Array slope_;
};

// The variation along one axis is the L1 part of the same loss, between the map and itself one
// pixel on. The mask leaves out the pairs that lack a value.
class SmoothnessTerm {
 public:
  SmoothnessTerm(const Array& known, int axis)
      : axis_(axis),
        pairs_(zeros(known.shape())),
        slopes_{zeros(known.shape()), zeros(known.shape())} {
    const auto has_value = floats_of(known);
    const auto step = static_cast<std::size_t>(known.strides()[axis]);
    for (std::size_t i = 0; i + step < has_value.size(); ++i) {
      floats_of(pairs_)[i] = has_value[i] * has_value[i + step];
    }
  }

  float add(const Context& context, const Array& disparity, std::span<float> gradient) const {
    using namespace costvol;
    const std::int64_t size = disparity.shape()[axis_];
    if (size == 1) return 0;
    const auto before = [&](const Array& map) { return map.slice(axis_, 0, size - 1); };
    const auto after = [&](const Array& map) { return map.slice(axis_, 1, size); };
    const PhotometricOptions l1_only{{.result = SsimResult::mean, .size = 1}, 0, kSmoothness};
    float loss = 0;
    photometric_loss_with_gradients(context, before(disparity), after(disparity), before(pairs_),
                                    View(&loss, {1}), before(slopes_[0]), after(slopes_[1]),
                                    l1_only);
    for (const Array& slope : slopes_) {
      std::ranges::transform(gradient, floats_of(slope), gradient.begin(), std::plus());
    }
    return loss;
  }

 private:
  int axis_;
  Array pairs_;
  std::array<Array, 2> slopes_;
};

// Adam's rule, which makes a step's length independent of the local contrast.
class Descent {
 public:
  explicit Descent(std::size_t count) : means_(count), squares_(count) {}

  void step(float pixels, std::span<const float> gradient, std::span<float> values) {
    weight_ += kRate * (1 - weight_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      means_[i] += kRate * (gradient[i] - means_[i]);
      squares_[i] += kRate * (gradient[i] * gradient[i] - squares_[i]);
      values[i] -= pixels * means_[i] / std::sqrt(squares_[i] * weight_ + 1e-30F);
    }
  }

 private:
  static constexpr float kRate = 0.1F;

  std::vector<float> means_;
  std::vector<float> squares_;
  float weight_ = 0;  // That of all gradients so far in the averages.
};

void refine(const Context& context, const Array& left, const Array& right, const Array& map) {
  const Dims shape{1, 1, map.shape()[0], map.shape()[1]};
  const Array disparity = zeros(shape);
  const Array known = zeros(shape);
  // A NaN would spread through the gradients, so such pixels point far outside instead.
  constexpr float kOutside = 1e6F;
  for (std::size_t i = 0; i < floats_of(map).size(); ++i) {
    const bool has_value = std::isfinite(floats_of(map)[i]);
    floats_of(known)[i] = has_value ? 1 : 0;
    floats_of(disparity)[i] = has_value ? floats_of(map)[i] : kOutside;
  }

  const PhotometricTerm photometric(left, right, shape);
  const SmoothnessTerm down(known, kRowAxis);
  const SmoothnessTerm across(known, kColumnAxis);
  std::vector<float> gradient(floats_of(map).size());
  Descent descent(gradient.size());
  for (int step = 0; step < kSteps; ++step) {
    std::ranges::fill(gradient, 0.0F);
    const float mismatch = photometric.add(context, disparity, gradient);
    float variation = down.add(context, disparity, gradient);
    variation += across.add(context, disparity, gradient);
    if (step % 20 == 0 || step == kSteps - 1) {
      std::cout << "step " << step << ": photometric " << mismatch << ", smoothness " << variation
                << '\n';
    }
    descent.step(kFirstStepPixels * static_cast<float>(kSteps - step) / kSteps, gradient,
                 floats_of(disparity));
  }

  for (std::size_t i = 0; i < gradient.size(); ++i) {
    if (floats_of(known)[i] > 0) floats_of(map)[i] = floats_of(disparity)[i];
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: refine-disparity LEFT RIGHT DISPARITY OUTPUT\n";
    return 2;
  }
  try {
    const Array left = read_planes(argv[1]);
    const Array right = read_planes(argv[2]);
    const Array map = costvol::read_disparity(argv[3]);
    if (left.shape() != right.shape() || map.shape() != Dims{left.shape()[2], left.shape()[3]}) {
      throw costvol::InvalidArgument(
          "the images and the disparity must have one size, and the images the same channels");
    }
    costvol::check_map_extension(argv[4]);
    refine(Context::cpu(), left, right, map);
    if (const std::int64_t misfits = costvol::write_disparity(argv[4], map); misfits > 0) {
      std::cerr << "refine-disparity: warning: a PNG cannot hold " << misfits << " of the values\n";
    }
  } catch (const std::exception& error) {
    std::cerr << "refine-disparity: error: " << error.what() << '\n';
    return 1;
  }
}
