// The process's one GPU: its memory and its loaded kernels. Any thread may call these. Each failure is a `gpu::Error`.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpu/driver.h"

namespace abreast::gpu {

// As lib/compiler/emit/gpu/index.ts has it.
constexpr int kBlockThreads = 256;

struct Description {
  std::string name;
  int multiprocessors;
  // 90 for compute capability 9.0.
  int capability;
  size_t freeBytes;
  size_t totalBytes;
};

Description describe();

struct Function {
  Handle handle;
  // How many of its blocks the GPU runs at once.
  int residentBlocks;
};

// The function `kernel` of some PTX, which is unloaded with the last copy of the pointer.
std::shared_ptr<Function> load(const std::string& ptx);

// Zero if there is no room.
Address allocate(size_t bytes);
void release(Address address, size_t bytes);

// The driver frees nothing until every running kernel has ended, and one that may be endless ends only when its
// caller's thread is free to stop it. So while any `LongLaunch` lives, `retire` puts its work off.
void retire(std::function<void()> free, size_t bytes = 1 << 20);
// Roughly what has been put off.
size_t retiredBytes();

class LongLaunch {
 public:
  LongLaunch();
  ~LongLaunch();
  LongLaunch(const LongLaunch&) = delete;
  LongLaunch& operator=(const LongLaunch&) = delete;
};

}  // namespace abreast::gpu
