// The steps that fit the camera's motion to a grid of samples. Guesses from three samples each
// compete, and the winner is refined with weights that let outliers go. Sums have a fixed order.
#pragma once

#include "costvol/stereo.h"
#include "kernels/motion/equations.h"
#include "kernels/motion/matches.h"

namespace costvol::motion {

inline constexpr int kSampleColumns = 64;
inline constexpr int kSampleRows = 48;
inline constexpr int kSamples = kSampleColumns * kSampleRows;
inline constexpr int kGuesses = 128;
/// So many items share the samples, to score a guess or to add up the equations.
inline constexpr int kJudges = 32;
inline constexpr int kAdders = 256;
/// In pixels: where a sample's weight has fallen to a quarter, in each round of the refinement.
inline constexpr float kRoundScales[] = {3, 2, 1.3F, 0.9F, 0.6F, 0.4F, 0.3F, 0.3F, 0.3F};

struct Sample {
  Point point;
  Vector end;
  float travel;  ///< The flow's length.
  float weight;
  bool is_trusted;
  bool has_changed;

  COSTVOL_HOST_DEVICE bool is_explained_by(const Vector& miss) const {
    const float tolerance = 1.5F + 0.03F * travel;
    return is_trusted && miss.dot(miss) < tolerance * tolerance;
  }
};

/// A guess's inliers, by half octaves of disparity.
struct alignas(16) Support {
  static constexpr int kDepths = 16;
  std::uint8_t inliers[kDepths];

  COSTVOL_HOST_DEVICE static int depth_of(float disparity) {
    int depth = 0;
    while (depth + 1 < kDepths && disparity * disparity >= static_cast<float>(2 << depth)) ++depth;
    return depth;
  }
};

enum class Fault { none, bad_frame, repeated_frame, no_agreement };

/// What lasts from frame to frame. It has no padding, as it is copied whole.
struct Track {
  Rigid<double> pose;
  Rigid<float> motion;  ///< Of the world's points, from the previous camera's frame to the new one.
  Equations equations;  ///< Of the last round.
  Fault fault;
};

struct FitMemory {
  Sample samples[kSamples];
  Rigid<float> guesses[kGuesses];
  Support supports[kGuesses][kJudges];
  int scores[kGuesses];
  Equations parts[kAdders];
  Track track;
};

struct StartTrack {
  FitMemory* memory;

  static int count() { return 1; }
  COSTVOL_HOST_DEVICE void operator()(int /*item*/) const { memory->track = {}; }
};

struct TakeSamples {
  Matches matches;
  FitMemory* memory;

  static int count() { return kSamples; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    const auto spread = [](int index, int count, int length) {
      return static_cast<int>((std::int64_t{2} * index + 1) * length / (std::int64_t{2} * count));
    };
    const int x = spread(item % kSampleColumns, kSampleColumns, matches.size.width);
    const int y = spread(item / kSampleColumns, kSampleRows, matches.size.height);
    const Vector end = matches.follow(x, y);
    Sample& sample = memory->samples[item];
    sample = {};
    sample.has_changed = matches.previous.census(x, y) != matches.current.census(x, y);
    if (!matches.is_sure_at(x, y) || !is_finite(end.z) ||
        !matches.current.is_sure_at(Matches::pixel_of(end))) {
      return;
    }
    const Vector start{static_cast<float>(x), static_cast<float>(y),
                       matches.previous.disparity(x, y)};
    // A flow that is nearly sure to be within a pixel is also the most exact.
    const float square = matches.flow_confidence(x, y) * matches.flow_confidence(x, y);
    sample = {
        matches.camera.point_of(start),      end,  length_of(end.x - start.x, end.y - start.y),
        square * square * (square * square), true, sample.has_changed};
  }
};

/// The first guess is that the last step repeats.
struct MakeGuesses {
  StereoCamera camera;
  FitMemory* memory;

  static int count() { return kGuesses; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    constexpr int kRounds = 4;
    unsigned dice = 2654435761U * static_cast<unsigned>(item + 1);
    const Sample chosen[] = {draw(dice), draw(dice), draw(dice)};
    Rigid<float> guess = item == 0 ? memory->track.motion : Rigid<float>();
    for (int round = 0; round < (item == 0 ? 0 : kRounds); ++round) {
      Equations equations{};
      for (const Sample& sample : chosen) {
        const Vector moved = sample.point.moved_by(guess);
        const float nearness = sample.point.nearness;
        equations.add(camera, moved, nearness, camera.sighting_of(moved, nearness) - sample.end,
                      sample.is_trusted ? 1 : 0);
      }
      guess = equations.best_change().after(guess);
    }
    memory->guesses[item] = guess;
  }

  COSTVOL_HOST_DEVICE Sample draw(unsigned& dice) const {
    constexpr int kMostTries = 24;
    unsigned index = 0;
    for (int i = 0; i < kMostTries; ++i) {
      dice = dice * 1664525 + 1013904223;
      index = (dice >> 16) * kSamples >> 16;
      if (memory->samples[index].is_trusted) break;
    }
    return memory->samples[index];
  }
};

/// On every third sample.
struct JudgeGuesses {
  StereoCamera camera;
  FitMemory* memory;

  static int count() { return kGuesses * kJudges; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    constexpr int kShare = kSamples / kJudges;
    const Rigid<float> guess = memory->guesses[item / kJudges];
    Support support{};
    for (int i = 0; i < kShare; i += 3) {
      const Sample& sample = memory->samples[item % kJudges * kShare + i];
      const float nearness = sample.point.nearness;
      if (!sample.is_explained_by(camera.sighting_of(sample.point.moved_by(guess), nearness) -
                                  sample.end))
        continue;
      ++support.inliers[Support::depth_of(1 + nearness * camera.reach)];
    }
    memory->supports[item / kJudges][item % kJudges] = support;
  }
};

/// A lorry can have more samples than the world, but the world has them at many depths. So the
/// first few at each depth count more.
struct ScoreGuesses {
  FitMemory* memory;

  static int count() { return kGuesses; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    constexpr int kFirstFew = 60;
    int inliers[Support::kDepths] = {};
    for (const Support& part : memory->supports[item]) {
      for (int depth = 0; depth < Support::kDepths; ++depth) inliers[depth] += part.inliers[depth];
    }
    int score = 0;
    for (const int count : inliers) score += count + 4 * smaller(count, kFirstFew);
    memory->scores[item] = score;
  }
};

struct PickGuess {
  FitMemory* memory;

  static int count() { return 1; }
  COSTVOL_HOST_DEVICE void operator()(int /*item*/) const {
    int best = 0;
    int highest = 0;
    for (int i = 0; i < kGuesses; ++i) {
      if (memory->scores[i] > highest) best = i, highest = memory->scores[i];
    }
    memory->track.motion = memory->guesses[best];
  }
};

struct AddEquations {
  StereoCamera camera;
  float scale;
  FitMemory* memory;

  static int count() { return kAdders; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    const Rigid<float> motion = memory->track.motion;
    Equations part{};
    for (int i = item; i < kSamples; i += kAdders) {
      const Sample& sample = memory->samples[i];
      part.sums[Equations::kChanged] += sample.has_changed ? 1 : 0;
      if (!sample.is_trusted) continue;
      const Vector moved = sample.point.moved_by(motion);
      const Vector miss = camera.sighting_of(moved, sample.point.nearness) - sample.end;
      const float trust = 1 / (1 + Equations::size_of(miss) / (scale * scale));
      part.add(camera, moved, sample.point.nearness, miss, sample.weight * trust * trust);
      part.sums[Equations::kTrusted] += 1;
      part.sums[Equations::kInliers] += sample.is_explained_by(miss) ? 1 : 0;
    }
    memory->parts[item] = part;
  }
};

struct JoinEquations {
  FitMemory* memory;

  static int count() { return Equations::kSums; }
  COSTVOL_HOST_DEVICE void operator()(int item) const {
    float sum = 0;
    for (const Equations& part : memory->parts) sum += part.sums[item];
    memory->track.equations.sums[item] = sum;
  }
};

struct SolveEquations {
  FitMemory* memory;

  static int count() { return 1; }
  COSTVOL_HOST_DEVICE void operator()(int /*item*/) const {
    Track& track = memory->track;
    track.motion = track.equations.best_change().after(track.motion);
  }
};

/// Decides whether the step is known, and if so adds it to the pose.
struct ConcludeStep {
  const StereoHealth* healths[2];
  FitMemory* memory;

  static int count() { return 1; }
  COSTVOL_HOST_DEVICE void operator()(int /*item*/) const {
    Track& track = memory->track;
    track.fault = fault_of(track.equations);
    if (track.fault != Fault::none) track.motion = {};
    track.pose = track.pose.after(track.motion.as<double>().normalised().inverse());
  }

  COSTVOL_HOST_DEVICE Fault fault_of(const Equations& equations) const {
    constexpr float kLeastInliers = 0.04F * kSamples;
    constexpr float kLeastInlierShare = 0.3F;
    for (const StereoHealth* health : healths) {
      if (health->is_blind || health->is_duplicate || health->is_swapped || health->is_misaligned)
        return Fault::bad_frame;
    }
    if (equations.sums[Equations::kChanged] == 0) return Fault::repeated_frame;
    const float least =
        larger(kLeastInliers, kLeastInlierShare * equations.sums[Equations::kTrusted]);
    return equations.sums[Equations::kInliers] >= least ? Fault::none : Fault::no_agreement;
  }
};

}  // namespace costvol::motion
