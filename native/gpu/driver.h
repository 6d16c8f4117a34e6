// The few entry points of NVIDIA's driver that abreast calls. It is opened at run time, so nothing of CUDA is needed to
// build or to load the addon. The names, types and constants are those of the CUDA Driver API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace abreast::gpu {

using Result = int;
using Address = uint64_t;
using Handle = void*;

constexpr Result kOutOfMemory = 2;
constexpr Result kNotReady = 600;

#define ABREAST_CUDA_FUNCTIONS(F)                                                                                     \
  F(cuInit, "", unsigned)                                                                                             \
  F(cuGetErrorString, "", Result, const char**)                                                                       \
  F(cuDeviceGet, "", int*, int)                                                                                       \
  F(cuDeviceGetName, "", char*, int, int)                                                                             \
  F(cuDeviceGetAttribute, "", int*, int, int)                                                                         \
  F(cuDevicePrimaryCtxRetain, "", Handle*, int)                                                                       \
  F(cuCtxSetCurrent, "", Handle)                                                                                      \
  F(cuMemGetInfo, "_v2", size_t*, size_t*)                                                                            \
  F(cuMemAlloc, "_v2", Address*, size_t)                                                                              \
  F(cuMemFree, "_v2", Address)                                                                                        \
  F(cuMemHostAlloc, "", void**, size_t, unsigned)                                                                     \
  F(cuMemFreeHost, "", void*)                                                                                         \
  F(cuMemcpyHtoDAsync, "_v2", Address, const void*, size_t, Handle)                                                   \
  F(cuMemcpyDtoHAsync, "_v2", void*, Address, size_t, Handle)                                                         \
  F(cuMemsetD32Async, "", Address, unsigned, size_t, Handle)                                                          \
  F(cuModuleLoadData, "", Handle*, const void*)                                                                       \
  F(cuModuleGetFunction, "", Handle*, Handle, const char*)                                                            \
  F(cuModuleUnload, "", Handle)                                                                                       \
  F(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int*, Handle, int, size_t)                                       \
  F(cuLaunchKernel, "", Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, \
    void**)                                                                                                           \
  F(cuStreamCreate, "", Handle*, unsigned)                                                                            \
  F(cuStreamDestroy, "_v2", Handle)                                                                                   \
  F(cuStreamQuery, "", Handle)                                                                                        \
  F(cuStreamSynchronize, "", Handle)                                                                                  \
  F(cuStreamWaitEvent, "", Handle, Handle, unsigned)                                                                  \
  F(cuEventCreate, "", Handle*, unsigned)                                                                             \
  F(cuEventDestroy, "_v2", Handle)                                                                                    \
  F(cuEventRecord, "", Handle, Handle)                                                                                \
  F(cuEventQuery, "", Handle)                                                                                         \
  F(cuEventSynchronize, "", Handle)

struct Driver {
#define ABREAST_DECLARE(name, version, ...) Result (*name)(__VA_ARGS__);
  ABREAST_CUDA_FUNCTIONS(ABREAST_DECLARE)
#undef ABREAST_DECLARE
  Handle context;
  int device;
};

struct Error : std::runtime_error {
  Error(const std::string& message, Result result) : runtime_error(message), result(result) {}
  const Result result;
};

// Starts the driver on first use, and makes its context current on this thread. Throws if there is no usable GPU.
const Driver& driver();

void check(Result result, const char* doing);

}  // namespace abreast::gpu
