#include "gpu/device.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

namespace abreast::gpu {
namespace {

constexpr int kMultiprocessorCount = 16;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

int attribute(int which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, driver().device), "describe its device");
  return value;
}

// The mutex is held while things are freed, so no long launch starts meanwhile.
std::mutex retiring;
int longLaunches = 0;
std::vector<std::function<void()>> retired;
std::atomic<size_t> backlog = 0;

void freeRetired() {
  for (const auto& free : retired) {
    try {
      free();
    } catch (const Error&) {
      // The context has been lost, and all that it held with it.
    }
  }
  retired.clear();
  backlog = 0;
}

}  // namespace

Description describe() {
  char name[256] = "";
  check(driver().cuDeviceGetName(name, sizeof name, driver().device), "describe its device");
  Description found{name, attribute(kMultiprocessorCount),
                    10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor), 0, 0};
  check(driver().cuMemGetInfo(&found.freeBytes, &found.totalBytes), "describe its memory");
  return found;
}

std::shared_ptr<Function> load(const std::string& ptx) {
  Handle module = nullptr;
  check(driver().cuModuleLoadData(&module, ptx.c_str()), "load a kernel");
  const std::shared_ptr<Function> function(new Function{}, [module](Function* own) {
    delete own;
    retire([module] { driver().cuModuleUnload(module); });
  });
  check(driver().cuModuleGetFunction(&function->handle, module, "kernel"), "load a kernel");
  int blocks = 0;
  check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function->handle, kBlockThreads, 0),
        "load a kernel");
  function->residentBlocks = std::max(blocks, 1) * attribute(kMultiprocessorCount);
  return function;
}

Address allocate(size_t bytes) {
  Address address = 0;
  const Result result = driver().cuMemAlloc(&address, std::max<size_t>(bytes, 1));
  if (result == kOutOfMemory) return 0;
  check(result, "allocate memory");
  return address;
}

void release(Address address, size_t bytes) {
  retire([address] { driver().cuMemFree(address); }, bytes);
}

size_t retiredBytes() { return backlog; }

void retire(std::function<void()> free, size_t bytes) {
  const std::lock_guard lock(retiring);
  retired.push_back(std::move(free));
  backlog += bytes;
  if (longLaunches == 0) freeRetired();
}

LongLaunch::LongLaunch() {
  const std::lock_guard lock(retiring);
  longLaunches++;
}

LongLaunch::~LongLaunch() {
  const std::lock_guard lock(retiring);
  if (--longLaunches == 0) freeRetired();
}

}  // namespace abreast::gpu
