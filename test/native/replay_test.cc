// Runs generated code, instrumented, on the launches that record.ts wrote down. Each array is a heap block of its
// exact size, so a kernel that strays from an arena, a lane's memory or the undo log is caught.
#include <dlfcn.h>

#include <chrono>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "check.h"
#include "pool/task.h"

extern "C" void safepoint() { abreast::poll(); }

namespace {

using Bytes = std::vector<char>;

// The file is 64-bit integers and runs of bytes, in the order in which they are read here.
class Recording {
 public:
  explicit Recording(const std::string& path) : file_(std::fopen(path.c_str(), "rb")) { CHECK(file_); }
  ~Recording() { std::fclose(file_); }

  int64_t integer() {
    int64_t value = 0;
    CHECK(std::fread(&value, sizeof value, 1, file_) == 1);
    return value;
  }

  // Zeros at the end are left out of the file.
  Bytes bytes() {
    Bytes bytes(integer());
    const size_t stored = integer();
    CHECK(stored == 0 || std::fread(bytes.data(), stored, 1, file_) == 1);
    return bytes;
  }

 private:
  std::FILE* const file_;
};

void runWithPauses(const abreast::Launch& launch) {
  const auto task = abreast::Task::start(launch, {abreast::Task::Clock::time_point::max(), true, true, nullptr});
  CHECK(task);
  while (!task->status().ended) task->runFor(std::chrono::microseconds(200));
}

void replay(const std::string& path, abreast::Kernel kernel, bool pauses) {
  Recording recording(path);
  Bytes frame = recording.bytes();
  const abreast::Launch launch{kernel,
                               frame.data(),
                               recording.integer(),
                               recording.integer(),
                               recording.integer(),
                               static_cast<int>(recording.integer())};
  std::vector<Bytes> slots(frame.size() / sizeof(double));
  for (int64_t count = recording.integer(); count > 0; count--) {
    const int64_t slot = recording.integer();
    slots[slot] = recording.bytes();
    const auto address = static_cast<double>(reinterpret_cast<uintptr_t>(slots[slot].data()));
    std::memcpy(&frame[slot * sizeof address], &address, sizeof address);
  }

  if (pauses) runWithPauses(launch);
  if (!pauses) CHECK(abreast::runOnPool(launch));

  const int64_t resultSlot = recording.integer();
  CHECK(slots[resultSlot] == recording.bytes());
  const int64_t bitmapSlot = recording.integer();
  int64_t bailed = 0;
  for (const unsigned char bits : slots[bitmapSlot]) bailed += __builtin_popcount(bits);
  CHECK(bailed == recording.integer());
}

}  // namespace

void testReplay(const char* library, const char* recording) {
  void* const handle = dlopen(library, RTLD_NOW);
  if (!handle) std::fprintf(stderr, "%s\n", dlerror());
  CHECK(handle);
  const auto kernel = reinterpret_cast<abreast::Kernel>(dlsym(handle, "kernel"));
  for (const bool pauses : {false, true}) replay(recording, kernel, pauses);
}
