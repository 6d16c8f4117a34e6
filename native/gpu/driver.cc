#include "gpu/driver.h"

#include <dlfcn.h>

namespace abreast::gpu {
namespace {

Driver functions;

// Empty once the driver has started.
std::string start() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return "NVIDIA's driver, libcuda.so.1, was not found";
#define ABREAST_FIND(name, version, ...)                                                      \
  functions.name = reinterpret_cast<decltype(functions.name)>(dlsym(library, #name version)); \
  if (!functions.name) return "NVIDIA's driver is too old, and lacks " #name;
  ABREAST_CUDA_FUNCTIONS(ABREAST_FIND)
#undef ABREAST_FIND
  try {
    check(functions.cuInit(0), "start");
    check(functions.cuDeviceGet(&functions.device, 0), "find a device");
    check(functions.cuDevicePrimaryCtxRetain(&functions.context, functions.device), "make a context");
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

const Driver& driver() {
  static const std::string failure = start();
  if (!failure.empty()) throw Error(failure, 0);
  // Another library in the process may have made its own context current.
  check(functions.cuCtxSetCurrent(functions.context), "use its context");
  return functions;
}

void check(Result result, const char* doing) {
  if (result == 0) return;
  const char* text = nullptr;
  functions.cuGetErrorString(result, &text);
  throw Error(std::string("the GPU's driver could not ") + doing + " (" + (text ? text : "error") + ", code " +
                  std::to_string(result) + ")",
              result);
}

}  // namespace abreast::gpu
