// The steps that tell what moves from the still world, and write the maps.
//
// A pixel votes for moving if its flow is sure, is not what the camera's step would give, and fits
// the images better than that. A cell hears the votes of the cells around it at its own depth,
// which carries a thing's label over its blank and hidden parts.
#pragma once

#include "core/backend.h"
#include "kernels/motion/fit.h"

namespace costvol::motion {

inline constexpr int kCellSide = 8;

struct Cell {
  float disparity;
  std::uint8_t moving_votes;
  std::uint8_t still_votes;
  bool is_moving;
};

struct Scene : Matches {
  Raster<const float> filled;  ///< The previous disparity without its holes.
  const Track* track;
  Raster<Cell> cells;

  COSTVOL_HOST_DEVICE Size cell_count() const { return tiles_for(size, {kCellSide, kCellSide}); }

  /// A pixel's two futures.
  struct Fate {
    Vector start;
    Vector measured;
    Vector if_still;
    bool has_depth;

    /// Straight ahead, only the disparity shows that a thing keeps its distance.
    COSTVOL_HOST_DEVICE bool agrees_in_depth() const {
      return !(fabsf(measured.z - if_still.z) > 1 + 0.03F * fabsf(if_still.z));
    }
  };

  COSTVOL_HOST_DEVICE Fate fate_of(int x, int y) const {
    const bool has_depth = is_finite(filled(x, y));
    const Vector start{static_cast<float>(x), static_cast<float>(y), has_depth ? filled(x, y) : 0};
    const Point point = camera.point_of(start);
    return {start, follow(x, y), camera.sighting_of(point.moved_by(track->motion), point.nearness),
            has_depth};
  }

  COSTVOL_HOST_DEVICE bool agrees_in_flow(const Fate& fate) const {
    const Vector& end = fate.if_still;
    const Vector& shift = track->motion.shift;
    // It is how far a pixel's error in the disparity would move the end.
    const float parallax = length_of(camera.fx * shift.x - shift.z * (end.x - camera.cx),
                                     camera.fy * shift.y - shift.z * (end.y - camera.cy)) /
                           camera.reach;
    return length_of(fate.measured.x - end.x, fate.measured.y - end.y) <=
           2.5F + parallax + 0.06F * length_of(end.x - fate.start.x, end.y - fate.start.y);
  }
};

/// Every other pixel of every other row votes.
struct CountVotes {
  Scene scene;

  int count() const { return task_count(scene.cell_count().area()); }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    constexpr int kLeastLead = 2;
    const Offset place{item % scene.cell_count().width, item / scene.cell_count().width};
    const Offset corner{place.x * kCellSide, place.y * kCellSide};
    const Offset last{smaller(corner.x + kCellSide, scene.size.width) - 1,
                      smaller(corner.y + kCellSide, scene.size.height) - 1};
    const int middle = (corner.x + last.x) / 2;
    Cell cell{scene.filled(middle, (corner.y + last.y) / 2), 0, 0, false};
    const bool may_move = !is_floor(middle, corner.y, last.y);
    for (int y = corner.y; y <= last.y; y += 2) {
      for (int x = corner.x; x <= last.x; x += 2) {
        if (!scene.is_sure_at(x, y)) continue;
        const Scene::Fate fate = scene.fate_of(x, y);
        if (scene.agrees_in_flow(fate)) {
          if (fate.agrees_in_depth()) ++cell.still_votes;
        } else if (may_move && scene.mismatch(x, y, fate.measured) + kLeastLead <=
                                   scene.mismatch(x, y, fate.if_still)) {
          ++cell.moving_votes;
        }
      }
    }
    scene.cells(place.x, place.y) = cell;
  }

  /// Shadows and glare move over a floor that does not.
  COSTVOL_HOST_DEVICE bool is_floor(int x, int top, int bottom) const {
    const StereoCamera& camera = scene.camera;
    // The plane's normal, downward and forward.
    const float down = (scene.filled(x, bottom) - scene.filled(x, top)) /
                       static_cast<float>(larger(bottom - top, 1));
    const float forward =
        (scene.filled(x, top) + camera.doffs - down * (static_cast<float>(top) - camera.cy)) /
        camera.fy;
    return down > 4 * fabsf(forward);
  }
};

struct LabelCells {
  Scene scene;

  int count() const { return task_count(scene.cell_count().area()); }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    constexpr int kReach = 3;
    constexpr int kLeastVotes = 8;
    const Size cells = scene.cell_count();
    const Offset place{item % cells.width, item / cells.width};
    Cell& own = scene.cells(place.x, place.y);
    const float tolerance = 0.5F + 0.08F * fabsf(own.disparity + scene.camera.doffs);
    int moving = 0;
    int still = 0;
    for (int y = larger(place.y - kReach, 0); y <= smaller(place.y + kReach, cells.height - 1);
         ++y) {
      for (int x = larger(place.x - kReach, 0); x <= smaller(place.x + kReach, cells.width - 1);
           ++x) {
        const Cell& other = scene.cells(x, y);
        const int is_alike = fabsf(other.disparity - own.disparity) < tolerance ? 1 : 0;
        moving += is_alike * other.moving_votes;
        still += is_alike * other.still_votes;
      }
    }
    own.is_moving = scene.track->fault == Fault::none && moving > still / 2 + kLeastVotes;
  }
};

/// A caller's array of (height, width) or (height, width, channels). Null data means that it is not
/// wanted.
template <class T>
struct Output {
  T* data;
  std::int64_t strides[3];

  static Output of(const View& view) {
    return {static_cast<T*>(view.data()),
            {view.strides()[0], view.strides()[1], view.strides()[2]}};
  }
  COSTVOL_HOST_DEVICE void put(int x, int y, T value, int channel = 0) const {
    if (data != nullptr) data[y * strides[0] + x * strides[1] + channel * strides[2]] = value;
  }
};

struct WriteMaps {
  Scene scene;
  bool remove_camera_motion;
  Output<float> disparity;
  Output<float> flow;
  Output<float> next_disparity;
  Output<float> motion;
  Output<std::uint8_t> moving;

  COSTVOL_HOST_DEVICE void operator()(int x, int y) const {
    constexpr float kTrustedFlow = 0.8F;
    const Scene::Fate fate = scene.fate_of(x, y);
    const bool is_predicted = scene.track->fault == Fault::none && fate.has_depth;
    const bool is_moving =
        is_predicted && is_in_moving_cell(x, y, fate.start.z) &&
        !(scene.agrees_in_flow(fate) && fate.agrees_in_depth() && scene.is_sure_at(x, y));
    // Where the disparity is off, a sure flow is better than what follows from that.
    const bool keeps_flow =
        !is_predicted || is_moving ||
        (scene.flow_confidence(x, y) > kTrustedFlow &&
         scene.contains(Scene::pixel_of(fate.if_still)) &&
         scene.mismatch(x, y, fate.measured) <= scene.mismatch(x, y, fate.if_still));
    // A far greater change means that something else hides the point.
    const bool is_seen = fabsf(fate.measured.z - fate.if_still.z) <
                         1 + 0.2F * (fate.if_still.z + scene.camera.doffs);
    Vector end = keeps_flow ? fate.measured : fate.if_still;
    end.z = !is_predicted || (is_moving && is_seen) ? fate.measured.z : fate.if_still.z;
    const float own_disparity = scene.previous.disparity(x, y);
    const bool has_both = is_finite(own_disparity) && is_finite(end.z);

    disparity.put(x, y, own_disparity);
    flow.put(x, y, keeps_flow ? scene.flow_u(x, y) : end.x - fate.start.x, 0);
    flow.put(x, y, keeps_flow ? scene.flow_v(x, y) : end.y - fate.start.y, 1);
    next_disparity.put(x, y, has_both ? end.z : unknown());
    moving.put(x, y, is_moving ? 255 : 0);
    if (motion.data == nullptr) return;
    const Vector way = has_both ? way_of(fate.start, end, is_predicted && !is_moving) : nowhere();
    motion.put(x, y, way.x, 0);
    motion.put(x, y, way.y, 1);
    motion.put(x, y, way.z, 2);
  }

  /// Of the four around the pixel, the nearest in disparity counts.
  COSTVOL_HOST_DEVICE bool is_in_moving_cell(int x, int y, float own) const {
    const Size cells = scene.cell_count();
    const auto cell = [&](int corner) {
      const auto index = [](int pixel, int side, int count) {
        return clamped((pixel + kCellSide / 2) / kCellSide - 1 + side, 0, count - 1);
      };
      return &scene.cells(index(x, corner % 2, cells.width), index(y, corner / 2, cells.height));
    };
    if (!cell(0)->is_moving && !cell(1)->is_moving && !cell(2)->is_moving && !cell(3)->is_moving)
      return false;
    const Cell* best = cell(0);
    for (int corner = 1; corner < 4; ++corner) {
      if (!(fabsf(best->disparity - own) <= fabsf(cell(corner)->disparity - own)))
        best = cell(corner);
    }
    return best->is_moving;
  }

  COSTVOL_HOST_DEVICE Vector way_of(const Vector& start, const Vector& end, bool is_still) const {
    const Track& track = *scene.track;
    const Point from = scene.camera.point_of(start);
    const Point to = scene.camera.point_of(end);
    if (remove_camera_motion && is_still) return {};
    if (from.nearness == 0 || to.nearness == 0 ||
        (remove_camera_motion && track.fault != Fault::none))
      return nowhere();
    const Vector before = from.ray * (1 / from.nearness);
    const Vector after =
        is_still ? track.motion.turned(before) + track.motion.shift : to.ray * (1 / to.nearness);
    if (!remove_camera_motion) return after - before;
    const Rigid<float> back = track.motion.inverse();
    return back.turned(after) + back.shift - before;
  }

  /// Spelled out, as CUDA's own NaN has other bits than the CPU's.
  COSTVOL_HOST_DEVICE static float unknown() { return __builtin_nanf(""); }
  COSTVOL_HOST_DEVICE static Vector nowhere() { return {unknown(), unknown(), unknown()}; }
};

}  // namespace costvol::motion
