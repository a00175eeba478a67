// The way to and from a GPU for views in host memory.
#pragma once

#include "core/memory.h"
#include "costvol/array.h"

namespace costvol::matching {

/// Gives a view that is not on the context's device a dense stand-in there, from a block of memory.
/// With no block it copies nothing, and only measures.
class Staging {
 public:
  Staging(const Context& context, void* block)
      : context_(context), arena_(block), has_block_(block != nullptr) {}

  /// Where kernels should read `input`.
  ConstView upload(const ConstView& input);

  /// Where kernels should write `output`, which may be absent. Pass both to `deliver` afterwards.
  View stand_in(const View& output);
  void deliver(const View& written, const View& output) const;

  /// Room for what only the kernels see.
  View take(DType dtype, const Dims& shape);
  std::int64_t used() const { return arena_.used(); }

 private:
  const Context& context_;
  Arena arena_;
  bool has_block_;
};

}  // namespace costvol::matching
