// What a launch is, and the two executors that run one. Nothing in this folder knows of Node-API or LLVM.
#pragma once

#include <cstdint>

namespace abreast {

using Kernel = void (*)(void* frame, int64_t begin, int64_t end, int64_t worker);

constexpr int kMaxThreads = 1024;

// The kernel is called once for each piece [begin + k * chunk, begin + (k + 1) * chunk), the last cut short at `end`.
// `worker` is below `threads`, and no two calls of one launch that overlap in time share it.
// With one thread, the whole range is a single piece.
struct Launch {
  Kernel kernel;
  void* frame;
  int64_t begin;
  int64_t end;
  int64_t chunk;  // at least 1
  int threads;    // 1 to kMaxThreads
  // Called every few milliseconds on the thread that launched, while a launch lasts. True stops it.
  bool (*isInterrupted)(void* asker) = nullptr;
  void* asker = nullptr;
};

// Both executors return once every piece has run, with the pieces' writes visible to the caller. They may be called
// from any number of threads at once, and from inside a piece. They return false if the launch was interrupted.
bool runOnPool(const Launch& launch);

// Requires hasOpenMp().
bool runOnOpenMp(const Launch& launch);

// Opens the OpenMP runtime on first use.
bool hasOpenMp();

}  // namespace abreast
