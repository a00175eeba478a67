// Hopper's copy engine, which brings a whole box of a tensor into shared memory.
#pragma once

#include <cuda.h>

#include "kernels/common/cuda/warpgroup.cuh"

namespace costvol {

inline constexpr int kBoxLineBytes = 128;

/// The engine needs rows that are contiguous, and strides that are positive multiples of 16 bytes.
inline bool suits_bulk_copies(const Slice& slice) {
  const auto suits = [&](int count, std::int64_t stride) {
    return count == 1 || (stride > 0 && stride * slice.element_bytes % 16 == 0);
  };
  return slice.column_stride == 1 && element_address(slice) * slice.element_bytes % 16 == 0 &&
         suits(slice.rows.end, slice.row_stride) && suits(slice.sheets, slice.sheet_stride) &&
         suits(slice.layers, slice.layer_stride);
}

/// For boxes of `rows` swizzled lines in one sheet of a 16-bit slice. Outside it they get zeros.
inline CUtensorMap map_for_boxes(const Slice& slice, unsigned rows) {
  // The driver's library is not linked, as machines without a GPU lack it.
  static const auto encode = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    const cudaError_t error = cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function,
                                                               12000, cudaEnableDefault);
#else
    const cudaError_t error =
        cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault);
#endif
    gpu::check(error, "find the driver's tensor maps");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const auto wide = [](std::int64_t number) { return static_cast<cuuint64_t>(number); };
  const auto bytes = [&](int count, std::int64_t stride) {
    return wide(count == 1 ? 16 : 2 * stride);
  };
  const cuuint64_t sizes[] = {wide(slice.columns.end), wide(slice.rows.end), wide(slice.sheets),
                              wide(slice.layers)};
  const cuuint64_t strides[] = {bytes(slice.rows.end, slice.row_stride),
                                bytes(slice.sheets, slice.sheet_stride),
                                bytes(slice.layers, slice.layer_stride)};
  const cuuint32_t box[] = {kBoxLineBytes / 2, rows, 1, 1};
  const cuuint32_t steps[] = {1, 1, 1, 1};
  CUtensorMap map;
  const CUresult result =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 4, slice.at<std::uint16_t>(0, 0, 0, 0), sizes,
             strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  gpu::check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue,
             "describe a tensor to the copy engine");
  return map;
}

/// A barrier in shared memory. A phase ends when its arrivals, and any bytes expected, have come.
class CopyBarrier {
 public:
  /// `publish_operands` must follow.
  __device__ void start(int arrivals) {
    COSTVOL_HOPPER_ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&state_)),
                       "r"(arrivals)
                       : "memory");
  }
  __device__ void arrive(int expected_bytes = 0) {
    COSTVOL_HOPPER_ASM(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&state_)),
        "r"(expected_bytes)
        : "memory");
  }
  /// Phases count from 0, and phase -1 has ended already.
  __device__ void wait(int phase) {
    COSTVOL_HOPPER_ASM(
        "{.reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; "
        "@!ended bra again;}" ::"r"(shared_address(&state_)),
        "r"(phase & 1)
        : "memory");
  }

  /// The box's bytes count towards this barrier.
  __device__ void copy(void* to, const CUtensorMap& map, int4 corner) {
    COSTVOL_HOPPER_ASM(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3, %4, %5}], [%6];" ::"r"(shared_address(to)),
        "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(corner.w),
        "r"(shared_address(&state_))
        : "memory");
  }

 private:
  std::uint64_t state_;
};

}  // namespace costvol
