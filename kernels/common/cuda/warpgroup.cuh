// Hopper's matrix instructions, which four warps issue together and which read shared memory
// themselves. They exist only in code for sm_90a, which the archives marked HOPPER have.
#pragma once

#include "kernels/common/cuda/tensor_core.cuh"

namespace costvol {

inline constexpr int kWarpgroup = 4 * kWarp;
inline constexpr int kCoreBytes = 128;

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || !defined(__CUDA_ARCH__)
#define COSTVOL_HOPPER_ASM(...) asm volatile(__VA_ARGS__)
#else
#define COSTVOL_HOPPER_ASM(...) __trap()
#endif

namespace {

// Its bound tells which code the driver has picked.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__global__ void __launch_bounds__(kWarpgroup) hopper_probe_kernel() {}
#else
__global__ void hopper_probe_kernel() {}
#endif

/// On the current device.
bool has_warpgroups() {
  thread_local int known_device = -1;
  thread_local cudaFuncAttributes code;
  int device = 0;
  gpu::check(cudaGetDevice(&device), "find the current GPU");
  if (device != known_device)
    gpu::check(cudaFuncGetAttributes(&code, hopper_probe_kernel), "read a GPU's properties");
  known_device = device;
  return code.maxThreadsPerBlock == kWarpgroup;
}

}  // namespace

/// An operand that lies in cores of 8 lines by 16 bytes, each of which is contiguous: its first
/// core, and the bytes from a core to its neighbours.
__device__ inline std::uint64_t describe_cores(const void* first, int along_depth,
                                               int along_indices) {
  const auto field = [](unsigned bytes) { return std::uint64_t{bytes >> 4 & 0x3FFF}; };
  return field(shared_address(first)) | field(along_depth) << 16 | field(along_indices) << 32;
}

/// An operand as a bulk copy leaves it with the 128-byte swizzle. Its lines have that length, and
/// start on a multiple of 8 lines in shared memory.
__device__ inline std::uint64_t describe_swizzled(const void* first) {
  return describe_cores(first, 16, 8 * 128) | std::uint64_t{1} << 62;
}

/// Lets those instructions see what the block has written. The whole block takes part.
__device__ inline void publish_operands() {
  COSTVOL_HOPPER_ASM("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

// clang-format off
#define COSTVOL_SUM_REGISTERS                                                      \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "   \
  "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"
#define COSTVOL_CELL(i) "+f"(cells[i][0]), "+f"(cells[i][1]), "+f"(cells[i][2]), "+f"(cells[i][3])
#define COSTVOL_CELLS                                                              \
  COSTVOL_CELL(0), COSTVOL_CELL(1), COSTVOL_CELL(2), COSTVOL_CELL(3),              \
  COSTVOL_CELL(4), COSTVOL_CELL(5), COSTVOL_CELL(6), COSTVOL_CELL(7)
// clang-format on

/// 64 by 64 sums. A warp has 16 rows, in cells of 8 columns as `multiply_blocks` has them. Products
/// go between `begin` and `wait`.
struct WarpgroupSums {
  static constexpr int kSide = 64;

  __device__ static int first_row() { return warp_index() % 4 * 16 + fragment_row(); }

  __device__ void begin() {
    COSTVOL_HOPPER_ASM("wgmma.fence.sync.aligned;" : COSTVOL_CELLS::"memory");
  }
  __device__ void wait() {
    COSTVOL_HOPPER_ASM("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                       : COSTVOL_CELLS::"memory");
  }

  /// Over a depth of 8. `left` has the lane's two rows at depth `lane % 4`, and then 4 further.
  template <bool kAdds>
  __device__ void multiply_tf32(const unsigned (&left)[4], std::uint64_t right) {
    COSTVOL_HOPPER_ASM("wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 " COSTVOL_SUM_REGISTERS
                       ", {%32, %33, %34, %35}, %36, %37, 1, 1;"
                       : COSTVOL_CELLS
                       : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "l"(right),
                         "n"(int{kAdds}));
  }

  /// Over a depth of 16.
  template <class Half>
  __device__ void add(std::uint64_t left, std::uint64_t right) {
#define COSTVOL_WGMMA(type)                                                      \
  COSTVOL_HOPPER_ASM("wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type \
                     " " COSTVOL_SUM_REGISTERS ", %32, %33, 1, 1, 1, 0, 0;"      \
                     : COSTVOL_CELLS                                             \
                     : "l"(left), "l"(right))
    // NOLINTNEXTLINE(bugprone-branch-clone): the instructions differ.
    if constexpr (std::is_same_v<Half, __half>) {
      COSTVOL_WGMMA("f16");
    } else {
      COSTVOL_WGMMA("bf16");
    }
#undef COSTVOL_WGMMA
  }

  /// Calls `visit(row, column, pair of sums)`.
  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float* const pair = cells[i / 2] + i % 2 * 2;
      visit(first_row() + i % 2 * 8, i / 2 * 8 + fragment_column(),
            Vector<float, 2>{{pair[0], pair[1]}});
    }
  }

  float cells[8][4];
};

#undef COSTVOL_SUM_REGISTERS
#undef COSTVOL_CELL
#undef COSTVOL_CELLS

}  // namespace costvol
