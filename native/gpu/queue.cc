#include "gpu/queue.h"

#include <cstring>
#include <thread>
#include <utility>

#include "pool/launch.h"

namespace abreast::gpu {
namespace {

constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kEventWithoutTiming = 2;
constexpr int64_t kCopyPieceBytes = 128 << 10;
constexpr std::chrono::microseconds kSpinTime{2000};
constexpr std::chrono::microseconds kNap{50};

// One thread moves a fraction of what the bus does.
void copyOnPool(void* to, const void* from, size_t bytes, int threads) {
  std::pair<char*, const char*> ends{static_cast<char*>(to), static_cast<const char*>(from)};
  const Kernel copy = [](void* frame, int64_t begin, int64_t end, int64_t) {
    const auto [target, source] = *static_cast<std::pair<char*, const char*>*>(frame);
    std::memcpy(target + begin, source + begin, static_cast<size_t>(end - begin));
  };
  runOnPool({copy, &ends, 0, static_cast<int64_t>(bytes), kCopyPieceBytes, threads});
}

template <typename Query>
bool pollFor(Queue::Duration time, Query query) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    const Result result = query();
    if (result != kNotReady) check(result, "run a kernel");
    if (result != kNotReady) return true;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= time) return false;
    if (waited > kSpinTime) std::this_thread::sleep_for(kNap);
  }
}

}  // namespace

Queue::Queue() {
  try {
    for (Handle* stream : {&in_, &compute_, &out_}) {
      check(driver().cuStreamCreate(stream, kNonBlockingStream), "make a stream");
    }
    check(driver().cuEventCreate(&marker_, kEventWithoutTiming), "make an event");
    check(driver().cuMemAlloc(&stopWord_, sizeof(uint32_t)), "allocate memory");
    setStopWord(false);
  } catch (const Error&) {
    destroy();
    throw;
  }
}

Queue::~Queue() {
  try {
    stop(Duration::max());
  } catch (const Error&) {
    // The context has been lost, so nothing is running.
  }
  longLaunch_.reset();
  destroy();
}

void Queue::destroy() {
  retire([streams = std::array{in_, compute_, out_}, rings = std::array{uploads_, downloads_}, marker = marker_,
          word = stopWord_] {
    const Driver& cuda = driver();
    for (const auto& ring : rings) {
      for (const Stage& stage : ring) {
        if (stage.memory) cuda.cuMemFreeHost(stage.memory);
        if (stage.copied) cuda.cuEventDestroy(stage.copied);
      }
    }
    for (Handle stream : streams) {
      if (stream) cuda.cuStreamDestroy(stream);
    }
    if (marker) cuda.cuEventDestroy(marker);
    if (word) cuda.cuMemFree(word);
  });
}

void Queue::prepare(Stage& stage) {
  if (!stage.copied) check(driver().cuEventCreate(&stage.copied, kEventWithoutTiming), "make an event");
  if (!stage.memory) check(driver().cuMemHostAlloc(&stage.memory, kStageBytes, 0), "pin memory");
}

// A wait is for the event as it was then recorded, so one event serves them all.
void Queue::order(Handle later, Handle earlier) {
  check(driver().cuEventRecord(marker_, earlier), "order its streams");
  check(driver().cuStreamWaitEvent(later, marker_, 0), "order its streams");
}

void Queue::upload(Address to, const void* from, size_t bytes, int threads) {
  Stage& stage = uploads_[uploaded_++ % kStages];
  prepare(stage);
  check(driver().cuEventSynchronize(stage.copied), "upload");
  copyOnPool(stage.memory, from, bytes, threads);
  check(driver().cuMemcpyHtoDAsync(to, stage.memory, bytes, in_), "upload");
  check(driver().cuEventRecord(stage.copied, in_), "upload");
  hasNewUploads_ = true;
}

void Queue::fill(Address to, uint32_t word, size_t count) {
  check(driver().cuMemsetD32Async(to, word, count, compute_), "fill memory");
  hasNewLaunches_ = true;
}

void Queue::launch(const Function& function, int64_t begin, int64_t end, std::vector<int64_t>& parameters, int blocks,
                   bool mayBeLong) {
  if (std::exchange(hasNewUploads_, false)) order(compute_, in_);
  if (mayBeLong && !longLaunch_) longLaunch_.emplace();
  std::vector<void*> pointers{&begin, &end, &stopWord_};
  for (int64_t& parameter : parameters) pointers.push_back(&parameter);
  check(driver().cuLaunchKernel(function.handle, static_cast<unsigned>(blocks), 1, 1, kBlockThreads, 1, 1, 0, compute_,
                                pointers.data(), nullptr),
        "launch a kernel");
  hasNewLaunches_ = true;
}

bool Queue::request(Address from, size_t bytes) {
  if (requested_ - collected_ == kStages) return false;
  if (std::exchange(hasNewLaunches_, false)) order(out_, compute_);
  Stage& stage = downloads_[requested_ % kStages];
  prepare(stage);
  stage.bytes = bytes;
  check(driver().cuMemcpyDtoHAsync(stage.memory, from, bytes, out_), "download");
  check(driver().cuEventRecord(stage.copied, out_), "download");
  requested_++;
  return true;
}

bool Queue::collect(void* to, Duration time, int threads) {
  if (collected_ == requested_) throw std::logic_error("no download has been requested");
  const Stage& stage = downloads_[collected_ % kStages];
  const Driver& cuda = driver();
  if (!pollFor(time, [&] { return cuda.cuEventQuery(stage.copied); })) return false;
  copyOnPool(to, stage.memory, stage.bytes, threads);
  collected_++;
  return true;
}

bool Queue::waitFor(Duration time) {
  if (std::exchange(hasNewUploads_, false)) order(compute_, in_);
  const Driver& cuda = driver();
  if (!pollFor(time, [&] { return cuda.cuStreamQuery(compute_); })) return false;
  longLaunch_.reset();
  return true;
}

// A fill would need a free multiprocessor, and a copy does not.
void Queue::setStopWord(bool stops) {
  const uint32_t word = stops;
  upload(stopWord_, &word, sizeof word, 1);
  isStopping_ = stops;
}

bool Queue::stop(Duration time) {
  collected_ = requested_;
  if (!isStopping_ && !waitFor({})) setStopWord(true);
  if (!waitFor(time)) return false;
  if (isStopping_) setStopWord(false);
  for (Handle stream : {in_, out_}) check(driver().cuStreamSynchronize(stream), "stop a kernel");
  return true;
}

}  // namespace abreast::gpu
