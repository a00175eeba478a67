// The lookup, with vectors along the channels.
//
// Forward and for the gradient of `a`, a task takes a row of queries. For that of `b` it takes a
// band of keys, and goes through all queries in order, so no two tasks add to one key.
#include "kernels/ops/lookup/lookup.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/lookup/lookup.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// Loops over channels take this many vectors at a time, and loops over keys as many keys.
constexpr int kUnroll = 4;
// Queries per task, so that their features stay in the cache from level to level.
constexpr int kRunLength = 64;

// Row `y` from column `x` on, with the pixels as sheets and the channels as columns.
Slice pixels_as_sheets(const Slice& features, int batch, int y, int x) {
  Slice row = features.from(batch, 0, y, x);
  std::swap(row.sheet_stride, row.column_stride);
  row.sheets = row.columns.end;
  row.columns = {0, features.sheets};
  return row;
}

template <class Real>
class Lookup {
 public:
  // One image at a time has its queries and keys here. Gradients take the place of their features.
  Lookup(Arena& arena, const Cpu& cpu, const LookupArgs& args)
      : cpu_(cpu),
        args_(args),
        pitch_(round_up(args.channels(), kUnroll * kCount)),
        queries_(arena.take<Real>(args.queries().area() * pitch_)),
        keys_(arena.take<Real>(args.keys_before(args.levels) * pitch_)),
        worker_bytes_(bytes_for<Buffers>(args, pitch_)),
        workers_{arena.take<std::uint8_t>(worker_bytes_ * cpu.threads()),
                 worker_bytes_ * cpu.threads()} {}

  void forward(int batch) const {
    read_queries(batch);
    read_keys(batch);
    for_each_run([&](int y, Span columns, const Buffers& buffers) {
      for (int level = 0; level < args_.levels; ++level) {
        sample_run(batch, level, y, columns, buffers);
      }
    });
  }

  void query_gradient(int batch, const Slice& grad_a) const {
    read_keys(batch);
    for_each_run([&](int y, Span columns, const Buffers& buffers) {
      std::fill_n(buffers.features, columns.length() * pitch_, Real{0});
      for (int level = 0; level < args_.levels; ++level) {
        gather_keys(batch, level, y, columns, buffers);
      }
      write_runs(buffers.features, pixel_runs(columns.length()), args_.scale,
                 pixels_as_sheets(grad_a, batch, y, columns.begin));
    });
  }

  void key_gradient(int batch, const Slice& grad_b) const {
    read_queries(batch);
    const int bands = 2 * cpu_.threads();
    cpu_.for_ranges(
        args_.levels * bands, 1, workers_, worker_bytes_, [&](int task, int /*end*/, Arena arena) {
          const int level = task / bands;
          const int height = args_.keys(level).height;
          const int rows = divide_up(height, bands);
          scatter_queries(batch, level,
                          Span{0, rows}.from(-(task % bands) * rows).within({0, height}),
                          Buffers(arena, args_, pitch_));
        });
    for (int level = args_.levels - 1; level > 0; --level) {
      cpu_.for_rows(args_.keys(level).height, [&](int y) { unpool_row(level, y); });
    }
    cpu_.for_rows(args_.keys(0).height, [&](int y) {
      write_runs(key(0, 0, y), pixel_runs(args_.keys(0).width), args_.scale,
                 pixels_as_sheets(grad_b, batch, y, 0));
    });
  }

 private:
  static constexpr int kCount = kLanes<Real>;
  static constexpr auto kReals = kTag<Real>;

  struct Buffers {
    Buffers(Arena& arena, const LookupArgs& args, std::ptrdiff_t pitch)
        : window(arena.take<Real>(args.window_size().area())),
          samples(arena.take<Real>(args.samples_size().area() * kRunLength)),
          features(arena.take<Real>(kRunLength * pitch)) {}

    Real* window;
    Real* samples;  ///< Of one level, with a sheet per sample.
    Real* features;
  };

  struct Keys {
    Span rows;
    Span columns;
  };

  Real* query(int x, int y) const {
    return queries_ + (std::int64_t{y} * args_.queries().width + x) * pitch_;
  }
  Real* key(int level, int x, int y) const {
    return keys_ +
           (args_.keys_before(level) + std::int64_t{y} * args_.keys(level).width + x) * pitch_;
  }
  Runs pixel_runs(int pixels) const { return {pixels, static_cast<int>(pitch_), pitch_, kCount}; }
  Runs sample_runs(Span columns) const {
    return {static_cast<int>(args_.samples_size().area()), columns.length(), kRunLength, kCount};
  }
  Slice samples_at(int batch, int level, int y, Span columns) const {
    return args_.samples.from(batch, args_.sample_sheet(level, 0, 0), y, columns.begin);
  }

  // Those that exist, counted from the window's corner.
  Keys keys_in(const Window<Real>& window, int level) const {
    return {Span{0, args_.keys(level).height}
                .from(window.corner.y)
                .within({0, args_.window_size().height}),
            Span{0, args_.keys(level).width}
                .from(window.corner.x)
                .within({0, args_.window_size().width})};
  }

  template <class Work>
  void for_each_run(const Work& work) const {
    const Size size = args_.queries();
    const int runs = divide_up(size.width, kRunLength);
    // Rows are the faster index, as the next row looks at nearly the same keys.
    cpu_.for_ranges(
        runs * size.height, 4, workers_, worker_bytes_, [&](int begin, int end, Arena arena) {
          const Buffers buffers(arena, args_, pitch_);
          for (int task = begin; task < end; ++task) {
            const int x = task / size.height * kRunLength;
            work(task % size.height, Span{x, std::min(x + kRunLength, size.width)}, buffers);
          }
        });
  }

  void read_queries(int batch) const {
    cpu_.for_rows(args_.queries().height, [&](int y) {
      read_runs(pixels_as_sheets(args_.a, batch, y, 0), pixel_runs(args_.queries().width),
                query(0, y));
    });
  }

  void read_keys(int batch) const {
    cpu_.for_rows(args_.keys(0).height, [&](int y) {
      read_runs(pixels_as_sheets(args_.b, batch, y, 0), pixel_runs(args_.keys(0).width),
                key(0, 0, y));
    });
    for (int level = 1; level < args_.levels; ++level) {
      cpu_.for_rows(args_.keys(level).height, [&](int y) { pool_row(level, y); });
    }
  }

  HWY_INLINE void add_scaled(const Real* from, Real weight, Real* to) const {
    const Reals<Real> factor = hn::Set(kReals, weight);
    for (std::ptrdiff_t c = 0, end = pitch_; c < end; c += kCount) {
      hn::Store(hn::MulAdd(hn::Load(kReals, from + c), factor, hn::Load(kReals, to + c)), kReals,
                to + c);
    }
  }

  // The `i`th of the keys that key (x, y) of `level` pools.
  int pooled_count() const { return args_.along_rows ? 2 : 4; }
  Real* pooled(int level, int x, int y, int i) const {
    return key(level - 1, 2 * x + i % 2, args_.along_rows ? y : 2 * y + i / 2);
  }

  HWY_NOINLINE void pool_row(int level, int y) const {
    std::fill_n(key(level, 0, y), args_.keys(level).width * pitch_, Real{0});
    for (int x = 0; x < args_.keys(level).width; ++x) {
      for (int i = 0; i < pooled_count(); ++i) {
        add_scaled(pooled(level, x, y, i), args_.pooling_weight(), key(level, x, y));
      }
    }
  }

  HWY_NOINLINE void unpool_row(int level, int y) const {
    for (int x = 0; x < args_.keys(level).width; ++x) {
      for (int i = 0; i < pooled_count(); ++i) {
        add_scaled(key(level, x, y), args_.pooling_weight(), pooled(level, x, y, i));
      }
    }
  }

  template <int kKeys>
  HWY_INLINE void multiply_keys(const Real* own, const Real* keys, Real* products) const {
    Reals<Real> sums[kKeys];
    for (Reals<Real>& sum : sums) sum = hn::Zero(kReals);
    for (std::ptrdiff_t c = 0; c < pitch_; c += kCount) {
      const Reals<Real> features = hn::Load(kReals, own + c);
      for (int k = 0; k < kKeys; ++k) {
        sums[k] = hn::MulAdd(features, hn::Load(kReals, keys + k * pitch_ + c), sums[k]);
      }
    }
    for (int k = 0; k < kKeys; ++k) products[k] = hn::GetLane(hn::SumOfLanes(kReals, sums[k]));
  }

  HWY_NOINLINE void sample_run(int batch, int level, int y, Span columns,
                               const Buffers& buffers) const {
    const Size size = args_.window_size();
    for (int x = columns.begin; x < columns.end; ++x) {
      const Window<Real> window = args_.window<Real>(batch, level, x, y);
      const auto [rows, inside] = keys_in(window, level);
      std::fill_n(buffers.window, size.area(), Real{0});
      for (int j = rows.begin; j < rows.end && inside.length() > 0; ++j) {
        const Real* keys = key(level, window.corner.x + inside.begin, window.corner.y + j);
        Real* const products = buffers.window + j * size.width;
        int i = inside.begin;
        for (; i + kUnroll <= inside.end; i += kUnroll, keys += kUnroll * pitch_) {
          multiply_keys<kUnroll>(query(x, y), keys, products + i);
        }
        for (; i + 2 <= inside.end; i += 2, keys += 2 * pitch_) {
          multiply_keys<2>(query(x, y), keys, products + i);
        }
        if (i < inside.end) multiply_keys<1>(query(x, y), keys, products + i);
      }
      Real* sample = buffers.samples + (x - columns.begin);
      for (int i = 0; i < args_.samples_size().width; ++i) {
        for (int j = 0; j < args_.samples_size().height; ++j, sample += kRunLength) {
          *sample = args_.interpolate(window, buffers.window, i, j);
        }
      }
    }
    write_runs(buffers.samples, sample_runs(columns), args_.scale,
               samples_at(batch, level, y, columns));
  }

  // The gradients of the products with `keys`, for the query whose samples start at `samples`.
  HWY_NOINLINE void spread(const Window<Real>& window, const Keys& keys, const Real* samples,
                           Real* weights) const {
    const auto gradient = [&](int i, int j) {
      return samples[std::ptrdiff_t{args_.sample_sheet(0, i, j)} * kRunLength];
    };
    for (int j = keys.rows.begin; j < keys.rows.end; ++j) {
      for (int i = keys.columns.begin; i < keys.columns.end; ++i) {
        *weights++ = args_.spread(window, gradient, i, j);
      }
    }
  }

  HWY_NOINLINE void gather_keys(int batch, int level, int y, Span columns,
                                const Buffers& buffers) const {
    read_runs(samples_at(batch, level, y, columns), sample_runs(columns), buffers.samples);
    for (int x = columns.begin; x < columns.end; ++x) {
      const Window<Real> window = args_.window<Real>(batch, level, x, y);
      const Keys keys = keys_in(window, level);
      if (keys.rows.length() == 0 || keys.columns.length() == 0) continue;
      spread(window, keys, buffers.samples + (x - columns.begin), buffers.window);
      add_keys(key(level, window.corner.x + keys.columns.begin, window.corner.y + keys.rows.begin),
               level, keys, buffers.window, buffers.features + (x - columns.begin) * pitch_);
    }
  }

  void add_keys(const Real* first, int level, const Keys& keys, const Real* weights,
                Real* to) const {
    const std::ptrdiff_t row_pitch = args_.keys(level).width * pitch_;
    for (std::ptrdiff_t c = 0; c < pitch_; c += kUnroll * kCount) {
      Reals<Real> sums[kUnroll];
      for (int k = 0; k < kUnroll; ++k) sums[k] = hn::Load(kReals, to + c + k * kCount);
      const Real* weight = weights;
      for (int j = 0; j < keys.rows.length(); ++j) {
        for (int i = 0; i < keys.columns.length(); ++i, ++weight) {
          const Real* const features = first + j * row_pitch + i * pitch_ + c;
          for (int k = 0; k < kUnroll; ++k) {
            sums[k] = hn::MulAdd(hn::Set(kReals, *weight), hn::Load(kReals, features + k * kCount),
                                 sums[k]);
          }
        }
      }
      for (int k = 0; k < kUnroll; ++k) hn::Store(sums[k], kReals, to + c + k * kCount);
    }
  }

  HWY_NOINLINE void scatter_queries(int batch, int level, Span band, const Buffers& buffers) const {
    if (band.length() == 0) return;
    std::fill(key(level, 0, band.begin), key(level, 0, band.end), Real{0});
    const Size size = args_.queries();
    for (int y = 0; y < size.height; ++y) {
      Span loaded;
      for (int x = 0; x < size.width; ++x) {
        const Window<Real> window = args_.window<Real>(batch, level, x, y);
        Keys keys = keys_in(window, level);
        keys.rows = keys.rows.within(band.from(window.corner.y));
        if (keys.rows.length() == 0 || keys.columns.length() == 0) continue;
        if (!loaded.contains(x)) {
          loaded = {x, std::min(x + kRunLength, size.width)};
          read_runs(samples_at(batch, level, y, loaded), sample_runs(loaded), buffers.samples);
        }
        spread(window, keys, buffers.samples + (x - loaded.begin), buffers.window);
        const Real* weight = buffers.window;
        for (int j = keys.rows.begin; j < keys.rows.end; ++j) {
          Real* to = key(level, window.corner.x + keys.columns.begin, window.corner.y + j);
          for (int i = 0; i < keys.columns.length(); ++i, to += pitch_) {
            add_scaled(query(x, y), *weight++, to);
          }
        }
      }
    }
  }

  const Cpu& cpu_;
  const LookupArgs& args_;
  std::ptrdiff_t pitch_;
  Real* queries_;
  Real* keys_;
  std::int64_t worker_bytes_;
  Scratch workers_;
};

std::int64_t lookup_bytes(const Cpu& cpu, const LookupArgs& args) {
  return args.a.dtype == DType::float64 ? bytes_for<Lookup<double>>(cpu, args)
                                        : bytes_for<Lookup<float>>(cpu, args);
}

template <class Work>
void for_each_image(const Cpu& cpu, const LookupArgs& args, Scratch scratch, const Work& work) {
  with_real_type(args.a.dtype, [&](auto zero) {
    Arena arena(scratch.data);
    const Lookup<decltype(zero)> lookup(arena, cpu, args);
    for (int batch = 0; batch < args.batches(); ++batch) work(lookup, batch);
  });
}

void run_lookup(const Cpu& cpu, const LookupArgs& args, Scratch scratch) {
  for_each_image(cpu, args, scratch, [](const auto& lookup, int batch) { lookup.forward(batch); });
}

void run_lookup_backward(const Cpu& cpu, const LookupBackwardArgs& args, Scratch scratch) {
  for_each_image(cpu, args.forward, scratch, [&](const auto& lookup, int batch) {
    if (args.grad_a.data != nullptr) lookup.query_gradient(batch, args.grad_a);
    if (args.grad_b.data != nullptr) lookup.key_gradient(batch, args.grad_b);
  });
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(lookup_bytes);
HWY_EXPORT(run_lookup);
HWY_EXPORT(run_lookup_backward);

std::int64_t lookup_scratch_bytes(const Cpu& cpu, const LookupArgs& args) {
  return HWY_DYNAMIC_DISPATCH(lookup_bytes)(cpu, args);
}

std::int64_t lookup_backward_scratch_bytes(const Cpu& cpu, const LookupBackwardArgs& args) {
  return lookup_scratch_bytes(cpu, args.forward);
}

void lookup(const Cpu& cpu, const LookupArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_lookup)(cpu, args, scratch);
}

void lookup_backward(const Cpu& cpu, const LookupBackwardArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_lookup_backward)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
