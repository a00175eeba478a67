// Brings data into shared memory while the previous tile is being used.
//
// Data moves in granules of 2 to 16 bytes: the widest that its alignment allows. A granule lies
// wholly inside its tensor, or arrives as zeros. 16-bit data that is needed as float travels as it
// is, to the start of the slots that it will fill, and the thread that asked for it widens it
// there.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/slice.h"

namespace costvol {

template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  T values[kCount];

  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

/// Elements in the widest access, which is 16 bytes.
template <class T>
inline constexpr int kWidest = 16 / sizeof(T);
template <class T>
using Widest = Vector<T, kWidest<T>>;

template <class T>
__device__ Widest<T> load_widest(const T* from) {
  return *reinterpret_cast<const Widest<T>*>(from);
}

/// As `with_float_type`, with CUDA's own 16-bit types.
template <class Work>
void with_cuda_float_type(DType dtype, const Work& work) {
  if (dtype == DType::float16) return work(__half{});
  if (dtype == DType::bfloat16) return work(__nv_bfloat16{});
  with_real_type(dtype, work);
}

/// Calls `work` with a zero of the type that `dtype` names, among those that are summed in Real.
template <class Real, class Work>
__device__ void with_stored_type(DType dtype, const Work& work) {
  if constexpr (std::is_same_v<Real, float>) {
    if (dtype == DType::float16) return work(__half{});
    if (dtype == DType::bfloat16) return work(__nv_bfloat16{});
  }
  work(Real{});
}

/// The most elements, a power of two up to `most`, that divide every number folded into `bits`.
inline int granule_dividing(std::int64_t bits, int most) {
  bits |= most;
  // Negation flips every bit above the lowest set one, so only that one is left.
  return static_cast<int>(bits & -bits);
}

/// The slice's element at index 0, counted from address 0.
inline std::int64_t element_address(const Slice& slice) {
  return reinterpret_cast<std::intptr_t>(slice.data) / slice.element_bytes + slice.origin;
}

/// For tiles that start on multiples of `most` columns.
inline int widest_granule(const Slice& slice, int most) {
  if (slice.column_stride != 1) return 1;
  const auto used = [](int count, std::int64_t stride) { return count > 1 ? stride : 0; };
  return granule_dividing(element_address(slice) | used(slice.layers, slice.layer_stride) |
                              used(slice.sheets, slice.sheet_stride) | slice.row_stride |
                              larger(slice.columns.begin, 0) | slice.columns.end,
                          most);
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts the copy of a granule.
struct Fetch {
  static constexpr bool kWidens = false;

  template <int kBytes, class Slot>
  __device__ void granule(Slot* slot, const char* from, bool is_inside) const {
    if constexpr (kBytes == 2) {
      // No asynchronous copy is this small.
      using Bits = std::conditional_t<sizeof(Slot) == 2, std::uint16_t, unsigned>;
      *reinterpret_cast<Bits*>(slot) =
          is_inside ? __ldg(reinterpret_cast<const std::uint16_t*>(from)) : 0;
    } else {
      copy<kBytes>(slot, from, is_inside);
    }
  }

 private:
  template <int kBytes>
  __device__ static void copy(void* to, const char* from, bool is_inside) {
#if __CUDA_ARCH__ >= 800
    if constexpr (kBytes == 16) {
      asm volatile(
          "{.reg .pred zeros; setp.eq.s32 zeros, %2, 0;"
          " cp.async.cg.shared.global.L2::128B [%0], [%1], 16, zeros;}" ::"r"(shared_address(to)),
          "l"(from), "r"(static_cast<int>(is_inside)));
    } else {
      asm volatile(
          "{.reg .pred zeros; setp.eq.s32 zeros, %2, 0;"
          " cp.async.ca.shared.global.L2::128B [%0], [%1], %3, zeros;}" ::"r"(shared_address(to)),
          "l"(from), "r"(static_cast<int>(is_inside)), "n"(kBytes));
    }
#else
    using Words = Vector<unsigned, kBytes / 4>;
    *static_cast<Words*>(to) = is_inside ? *reinterpret_cast<const Words*>(from) : Words{};
#endif
  }
};

/// Numbers the values of either 16-bit type in their order, from the low half of `bits`.
__device__ inline float rank_of(unsigned bits) {
  constexpr unsigned kWholeNumbers = 0x4B000000;  // From this float on, the lowest bit counts 1.
  return copysignf(
      __uint_as_float(kWholeNumbers | (bits & 0x7FFF)) - __uint_as_float(kWholeNumbers),
      __uint_as_float(bits << 16));
}
struct Ranks {};

/// Turns a 16-bit granule that has arrived into floats: its values, or their Ranks.
template <class Half>
struct Widen {
  static constexpr bool kWidens = true;

  template <int kBytes>
  __device__ void granule(float* slot, const char* /*from*/, bool /*is_inside*/) const {
    write<kBytes>(read<kBytes>(slot), slot);
  }

  template <int kBytes>
  __device__ static uint2 read(const float* slot) {
    return kBytes == 8 ? *reinterpret_cast<const uint2*>(slot) : uint2{__float_as_uint(*slot), 0};
  }

  template <int kBytes>
  __device__ static void write(uint2 words, float* slot) {
    const float2 low = pair(words.x);
    if constexpr (kBytes == 8) {
      const float2 high = pair(words.y);
      *reinterpret_cast<float4*>(slot) = {low.x, low.y, high.x, high.y};
    } else if constexpr (kBytes == 4) {
      *reinterpret_cast<float2*>(slot) = low;
    } else {
      *slot = low.x;
    }
  }

 private:
  __device__ static float2 pair(unsigned word) {
    if constexpr (std::is_same_v<Half, Ranks>) {
      return {rank_of(word), rank_of(word >> 16)};
    } else if constexpr (std::is_same_v<Half, __half>) {
      return __half22float2(detail::with_bits_of<__half2_raw>(word));
    } else {
      // A bfloat16 is the high half of a float.
      return {__uint_as_float(word << 16), __uint_as_float(word & 0xFFFF0000)};
    }
  }
};

/// The action for an operand that is only compared, if `kRanks`.
template <bool kRanks, class Action>
__device__ auto for_compared(const Action& /*action*/) {
  return std::conditional_t < kRanks && Action::kWidens, Widen<Ranks>, Action > ();
}

/// Calls `work` with `bytes` as a constant, among the granules that can occur.
template <class Action, class Slot, class Work>
__device__ void with_granule_bytes(int bytes, const Work& work) {
  if constexpr (!Action::kWidens) {
    if (bytes == 16) return work(std::integral_constant<int, 16>());
  }
  if constexpr (sizeof(Slot) < 8) {
    if (bytes == 4) return work(std::integral_constant<int, 4>());
    if (bytes == 2) return work(std::integral_constant<int, 2>());
  }
  work(std::integral_constant<int, 8>());
}

/// Runs `steps` steps through kStages buffers, or only two, of `buffer_slots` each. `load(action,
/// step, buffer)` must apply the action to every granule of the step, the same way each time;
/// `use(step, buffer)` follows when all are there. The whole block takes part, and the buffers are
/// free again on return.
template <int kStages, class Slot, class Load, class Use>
__device__ void run_pipeline(int steps, DType dtype, Slot* buffers, int buffer_slots,
                             const Load& load, const Use& use, bool has_only_two = false) {
  const int stages = has_only_two ? 2 : kStages;
  int filling = 0;
#pragma unroll 1
  for (int step = 1 - stages; step < steps; ++step) {
    const int ready = filling == (stages - 1) * buffer_slots ? 0 : filling + buffer_slots;
    if (step >= 0) {
#if __CUDA_ARCH__ >= 800
      if (has_only_two) asm volatile("cp.async.wait_group 0;" ::: "memory");
      asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
#endif
      if constexpr (std::is_same_v<Slot, float>) {
        if (dtype == DType::float16) load(Widen<__half>{}, step, buffers + ready);
        if (dtype == DType::bfloat16) load(Widen<__nv_bfloat16>{}, step, buffers + ready);
      }
      __syncthreads();
    }
    if (step + stages - 1 < steps) load(Fetch{}, step + stages - 1, buffers + filling);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
    if (step >= 0) use(step, buffers + ready);
    filling = ready;
  }
  __syncthreads();
}

}  // namespace costvol
