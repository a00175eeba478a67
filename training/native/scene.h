// A generated scene: plain data that either back end renders. Lengths are in metres.
#pragma once

#include <cstdint>

#include "training/native/vector.h"

namespace costvol::training {

/// Where a surface takes its second colour.
enum class Pattern : std::uint8_t { none, blobs, stripes, checks, bricks, panes, markings, print };
/// Where it has holes.
enum class Cutout : std::uint8_t { none, leaves, mesh, rails };

struct Material {
  Vec colour;
  Vec second_colour;
  std::uint32_t seed = 0;

  Vec grain_frequency;    ///< Of the coarsest octave of noise.
  float grain = 0;        ///< Its contrast.
  float persistence = 1;  ///< Each finer octave has this much of the one before.

  Pattern pattern = Pattern::none;
  float period = 1;
  float aspect = 1;
  float duty = 0.5F;

  Cutout cutout = Cutout::none;
  float cut_period = 1;
  float solid_share = 1;

  float shine = 0;
  float mirror = 0;
  float clearness = 0;
  /// Grass and twigs seem this much in front of their true surface or behind it.
  float fuzz = 0;
  float fuzz_frequency = 1;
};

enum class Shape : std::uint8_t { box, ellipsoid, cylinder };

struct Thing {
  Shape shape = Shape::box;
  bool casts_shadow = true;
  Vec half;  ///< Its extent from its origin. A cylinder's axis is y.
  Path path;
  Material material;
};

struct Light {
  Vec position;
  Vec colour;
  float reach = 0;  ///< Where it has fallen to half.
};

inline constexpr int kMostThings = 280;

struct Scene {
  Size size;
  float focal = 1;
  Path camera;
  float shutter = 0;  ///< As a share of the time between the views.
  /// The second view's rows are off by this, at its centre and for each column from there.
  float row_shift = 0;
  float row_tilt = 0;
  bool is_upside_down = false;

  Light lights[2];  ///< In each view.
  Vec ambient;
  Vec sky;
  float clouds = 0;
  float fog = 0;   ///< Per metre.
  float dots = 0;  ///< The brightness of a projector's.

  int count = 0;
  Thing things[kMostThings];
};

}  // namespace costvol::training
