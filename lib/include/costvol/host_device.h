// Lets a rule be written once for the CPU and the GPU.
#pragma once

#ifdef __CUDACC__
#define COSTVOL_HOST_DEVICE __host__ __device__
#else
#define COSTVOL_HOST_DEVICE
#endif
