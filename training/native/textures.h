// Solid textures, which leave out detail that is finer than a pixel.
#pragma once

#include "training/native/scene.h"

namespace costvol::training {

/// From 0 to 1. The multipliers are large odd numbers that stir the bits.
COSTVOL_HOST_DEVICE inline float hashed(int x, int y, int z, std::uint32_t seed) {
  std::uint32_t bits = static_cast<std::uint32_t>(x) * 0x9E3779B1U ^
                       static_cast<std::uint32_t>(y) * 0x85EBCA77U ^
                       static_cast<std::uint32_t>(z) * 0xC2B2AE3DU ^ seed;
  bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
  bits = (bits ^ bits >> 13) * 0x297A2D39U;
  return static_cast<float>(bits >> 8) * (1.0F / (1 << 24));
}

COSTVOL_HOST_DEVICE inline int whole_part(float value) {
  return static_cast<int>(floorf(clamped(value, -1e9F, 1e9F)));
}

/// Smooth, and from -1 to 1.
COSTVOL_HOST_DEVICE inline float noise(Vec point, std::uint32_t seed) {
  // A skew keeps the lattice from lining up with a box's faces.
  point = {dot(point, {0.8F, 0.36F, -0.48F}), dot(point, {-0.6F, 0.48F, -0.64F}),
           dot(point, {0, 0.8F, 0.6F})};
  const int x = whole_part(point.x);
  const int y = whole_part(point.y);
  const int z = whole_part(point.z);
  const auto eased = [](float value) {
    const float rest = value - floorf(value);
    return rest * rest * (3 - 2 * rest);
  };
  const auto line = [&](int j, int k) {
    return mix(hashed(x, j, k, seed), hashed(x + 1, j, k, seed), eased(point.x));
  };
  const auto face = [&](int k) { return mix(line(y, k), line(y + 1, k), eased(point.y)); };
  return 2 * mix(face(z), face(z + 1), eased(point.z)) - 1;
}

/// `blur` is a pixel's width, in the units of `point`.
COSTVOL_HOST_DEVICE inline float octaves(Vec point, float blur, float persistence, int count,
                                         std::uint32_t seed) {
  float sum = 0;
  float power = 0;
  float amplitude = 1;
  for (int octave = 0; octave < count; ++octave) {
    if (blur < 1.5F)
      sum += amplitude * smaller(1.5F - blur, 1.0F) * noise(point, seed + 977 * octave);
    power += amplitude * amplitude;
    amplitude *= persistence;
    point = point * 2.1F;
    blur *= 2.1F;
  }
  return 2.5F * sum / sqrtf(power);
}

/// The share of a pixel that lies in bands of width `duty`, which repeat at 1.
COSTVOL_HOST_DEVICE inline float bands(float at, float duty, float blur) {
  const auto covered = [duty](float to) {
    return floorf(to) * duty + smaller(to - floorf(to), duty);
  };
  const float half = larger(blur / 4, 1e-3F);
  at -= floorf(at);
  return (covered(at + half) - covered(at - half)) / (2 * half);
}

/// The two coordinates along which a surface runs most.
COSTVOL_HOST_DEVICE inline Vec flattened(Shape shape, Vec point, Vec normal) {
  if (shape != Shape::box || fabsf(normal.z) > 0.5F) return {point.x, point.y, 0};
  return fabsf(normal.y) > 0.5F ? Vec{point.x, point.z, 0} : Vec{point.z, point.y, 0};
}

COSTVOL_HOST_DEVICE inline Vec albedo(const Material& material, Vec point, Vec flat, float pixel) {
  const float u = flat.x / material.period;
  const float v = flat.y / (material.period * material.aspect);
  const float blur = pixel / material.period;
  const float across = bands(u, material.duty, blur);
  const float along = bands(v, material.duty, blur / material.aspect);
  const auto threshold = [&](float value) {
    return clamped(0.5F + value / (blur + 0.02F), 0.0F, 1.0F);
  };
  const auto tile_shade = [&](float column) {
    return hashed(whole_part(column), whole_part(v), 0, material.seed);
  };
  float share = 0;
  float shade = 1;
  switch (material.pattern) {
    case Pattern::none:
      break;
    case Pattern::blobs:
      share = threshold(octaves(point * (1 / material.period), blur, 0.5F, 4, ~material.seed) +
                        3 * material.duty - 2);
      break;
    case Pattern::stripes:
      share = material.aspect > 1 ? across : along;
      break;
    case Pattern::checks:
      share = across + along - 2 * across * along;
      break;
    case Pattern::bricks: {
      const float column = u + 0.5F * floorf(v);
      share = larger(bands(column, material.duty / 6, blur),
                     bands(v, material.duty / 4, blur / material.aspect));
      shade = 1 + (tile_shade(column) - 0.5F) * material.duty / (1 + blur * blur);
      break;
    }
    case Pattern::panes:
      share = across * along * (0.6F + 0.4F * tile_shade(u));
      break;
    case Pattern::markings:
      share =
          bands(u, 0.05F, blur) * (hashed(whole_part(u), 0, 0, material.seed) < 0.5F ? along : 1);
      break;
    case Pattern::print: {
      const float ink =
          threshold((noise(point * (9 / material.period), ~material.seed) - 0.1F) / 9);
      const float kind = tile_shade(u);
      share = kind < 0.35F  ? ink * bands(6 * v, 0.7F, 6 * blur / material.aspect)
              : kind < 0.6F ? across
                            : 0;
      shade = 0.4F + hashed(whole_part(u), whole_part(v), 1, material.seed);
      break;
    }
  }
  const Vec& frequency = material.grain_frequency;
  const float grain = octaves(point * frequency, pixel * larger(frequency.x, frequency.y),
                              material.persistence, 8, material.seed);
  const float tint =
      noise(point * frequency * 3, material.seed + 1) * smaller(material.grain, 0.3F);
  return mix(material.colour, material.second_colour, share) * Vec{1 + tint, 1, 1 - tint} *
         (shade * expf(material.grain * grain));
}

COSTVOL_HOST_DEVICE inline bool is_solid(const Material& material, Vec point, Vec flat) {
  const auto on_wire = [&](float at) {
    return at / material.cut_period - floorf(at / material.cut_period) < material.solid_share;
  };
  switch (material.cutout) {
    case Cutout::leaves:
      return octaves(point * (1 / material.cut_period), 0, 0.75F, 3, material.seed + 2) <
             4 * material.solid_share - 2;
    case Cutout::mesh:
      return material.seed % 2 == 0 ? on_wire(flat.x + flat.y) || on_wire(flat.x - flat.y)
                                    : on_wire(flat.x) || on_wire(flat.y);
    case Cutout::rails:
      return material.seed % 3 == 0 ? on_wire(flat.y) || on_wire(flat.x / 6)
                                    : on_wire(flat.x) || on_wire(flat.y / 6);
    case Cutout::none:
      break;
  }
  return true;
}

}  // namespace costvol::training
