#include "kernels/stereo/drift_fit.h"

#include <algorithm>

namespace costvol::stereo {
namespace {

template <class Sums, class TermsOf>
Sums sum_over(int count, const TermsOf& terms_of) {
  Sums total{};
  for (int index = 0; index < count; ++index) {
    const Sums terms = terms_of(index);
    for (int i = 0; i < Sums::kSize; ++i) total.sums[i] += terms.sums[i];
  }
  return total;
}

}  // namespace

void fit_drift(const Cpu& cpu, const DriftFitArgs& args) {
  DropSample samples[kMostProbes] = {};
  for (int i = 0; i < args.count; ++i) samples[i] = args.sample(args.probes[i]);
  int ranks[kMostProbes] = {};
  cpu.for_rows(args.count, [&](int i) {
    ranks[i] = rank_guess(i, support_of(guess_plane(samples, args.count, i), samples, 0, 1));
  });
  const int rank = std::ranges::max(ranks);
  DropField field =
      args.count > 0 ? guess_plane(samples, args.count, guess_ranked(rank)) : DropField{};
  DropMoments moments{};
  for (int round = 0; round < kDriftRounds; ++round) {
    moments = sum_over<DropMoments>(
        args.count, [&](int i) { return DropMoments::of(samples[i], field, round); });
    field = moments.solve(0);
  }
  args.conclude(sum_over<ProbeVotes>(args.count, [&](int i) { return args.votes(args.probes[i]); }),
                moments);
}

}  // namespace costvol::stereo
