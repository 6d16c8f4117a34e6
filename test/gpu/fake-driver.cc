// Stands in for NVIDIA's driver, so that the planning of transfers can be tested with no GPU. It cannot run PTX: each
// module names a function that fake-driver.cjs has compiled for this CPU, from the same IR. Fresh memory is filled with
// rubbish and ends at a guard page, so a missed upload or a stray access shows.
#include <sys/mman.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace {

constexpr size_t kPage = 4096;
constexpr int kThreads = 256;

struct Module {
  void (*run)(const int64_t* frame, int64_t thread, int64_t blocks, int64_t);
  int parameters;
};

// Of all the streams.
std::atomic<int> unfinishedWork{0};

// Each has a thread of its own.
class Stream {
 public:
  Stream() {
    std::thread([this] { serve(); }).detach();
  }

  void add(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    unfinished_++, unfinishedWork++;
    work_.push_back(std::move(work));
    added_.notify_one();
  }

  bool isIdle() const { return unfinished_ == 0; }

 private:
  void serve() {
    for (;; unfinished_--, unfinishedWork--) {
      std::unique_lock lock(mutex_);
      added_.wait(lock, [this] { return !work_.empty(); });
      const auto work = std::move(work_.front());
      work_.pop_front();
      lock.unlock();
      work();
    }
  }

  std::atomic<int> unfinished_{0};
  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::function<void()>> work_;
};

using Flag = std::shared_ptr<std::atomic<bool>>;

template <typename Test>
int await(Test test) {
  while (!test()) std::this_thread::yield();
  return 0;
}

std::mutex heapMutex;
auto& blocks = *new std::map<char*, size_t>;
size_t used = 0;

size_t capacity() {
  return getenv("FAKE_GPU_BYTES") ? strtoull(getenv("FAKE_GPU_BYTES"), nullptr, 10) : size_t{1} << 32;
}
size_t roundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

extern "C" {

int cuInit(unsigned) { return 0; }
int cuGetErrorString(int, const char** text) { return *text = "fake failure", 0; }
int cuDeviceGet(int* device, int) { return *device = 0; }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "Fake GPU"), 0; }
int cuDeviceGetAttribute(int* value, int which, int) { return *value = which == 75 ? 9 : which == 76 ? 0 : 2, 0; }
int cuDevicePrimaryCtxRetain(void**, int) { return 0; }
int cuCtxSetCurrent(void*) { return 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = (*total = capacity()) - used, 0; }

int cuMemAlloc_v2(char** address, size_t bytes) {
  const std::lock_guard lock(heapMutex);
  if (used + bytes > capacity()) return 2;
  const size_t mapped = roundUp(bytes, kPage);
  auto* pages =
      static_cast<char*>(mmap(nullptr, mapped + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + mapped, kPage, PROT_NONE);
  memset(pages, 0xcd, std::min<size_t>(mapped, 1 << 24));
  *address = pages + mapped - roundUp(bytes, 256);
  blocks[*address] = bytes;
  used += bytes;
  return 0;
}

int cuMemFree_v2(char* address) {
  await([] { return unfinishedWork == 0; });
  const std::lock_guard lock(heapMutex);
  const size_t bytes = blocks.at(address);
  munmap(address + roundUp(bytes, 256) - roundUp(bytes, kPage), roundUp(bytes, kPage) + kPage);
  blocks.erase(address);
  used -= bytes;
  return 0;
}

int cuMemHostAlloc(void** memory, size_t bytes, unsigned) { return *memory = malloc(bytes), 0; }
int cuMemFreeHost(void* memory) { return free(memory), 0; }

int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) {
  return stream->add([=] { memcpy(to, from, bytes); }), 0;
}
// A slow bus shows a launch that does not wait for its data.
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) {
  stream->add([=] { std::this_thread::sleep_for(std::chrono::nanoseconds(bytes / 2)); });
  return cuMemcpyDtoHAsync_v2(to, from, bytes, stream);
}
int cuMemsetD32Async(uint32_t* to, unsigned word, size_t count, Stream* stream) {
  return stream->add([=] { std::fill_n(to, count, word); }), 0;
}

int cuModuleLoadData(Module** module, const char* ptx) {
  const auto numberAfter = [&](const char* name) { return strtoull(strstr(ptx, name) + strlen(name), nullptr, 10); };
  *module = new Module{reinterpret_cast<decltype(Module::run)>(numberAfter("fake_address = ")),
                       static_cast<int>(numberAfter("fake_parameters = "))};
  return 0;
}
int cuModuleGetFunction(Module** function, Module* module, const char*) { return *function = module, 0; }
int cuModuleUnload(Module* module) { return delete module, 0; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* count, Module*, int, size_t) { return *count = 1, 0; }

int cuLaunchKernel(Module* function, unsigned count, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Stream* stream, int64_t** given, void**) {
  if (getenv("FAKE_GPU_FAILS")) return 719;
  std::vector<int64_t> frame;
  for (int k = 0; k < function->parameters; k++) frame.push_back(*given[k]);
  stream->add([run = function->run, frame, count] {
    // Backwards, as nothing promises an order.
    for (int64_t thread = int64_t{count} * kThreads; thread-- > 0;) run(frame.data(), thread, count, 0);
  });
  return 0;
}

int cuStreamCreate(Stream** stream, unsigned) { return *stream = new Stream, 0; }
int cuStreamDestroy_v2(Stream*) { return 0; }
int cuStreamQuery(Stream* stream) { return stream->isIdle() ? 0 : (std::this_thread::yield(), 600); }
int cuStreamSynchronize(Stream* stream) {
  return await([=] { return stream->isIdle(); });
}
int cuStreamWaitEvent(Stream* stream, Flag* event, unsigned) {
  return stream->add([flag = *event] { await([&] { return flag->load(); }); }), 0;
}

int cuEventCreate(Flag** event, unsigned) { return *event = new Flag(new std::atomic<bool>(true)), 0; }
int cuEventDestroy_v2(Flag* event) { return delete event, 0; }
int cuEventRecord(Flag* event, Stream* stream) {
  event->reset(new std::atomic<bool>(false));
  return stream->add([flag = *event] { *flag = true; }), 0;
}
int cuEventQuery(Flag* event) { return **event ? 0 : (std::this_thread::yield(), 600); }
int cuEventSynchronize(Flag* event) {
  return await([=] { return (*event)->load(); });
}
}
