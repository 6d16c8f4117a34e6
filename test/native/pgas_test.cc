// The data that these tests share is plain memory, so ThreadSanitizer reports any order that a protocol fails to give.
#include <cstring>
#include <string>

#include "check.h"
#include "pgas/error.h"
#include "pgas/runtime.h"
#include "pgas/thread_transport.h"

namespace {

using namespace abreast::pgas;

constexpr int kRounds = 300;

template <typename Program>
void runJob(int threads, Program program) {
  const auto job = std::make_shared<ThreadJob>(threads, 1 << 21, true);
  onThreads(threads, [&](int thread) {
    Runtime self(ThreadJob::join(job, thread), [] {});
    program(self, thread);
  });
}

// Thread 0's value, on every thread.
ObjectId fromFirst(Runtime& self, ObjectId id) {
  self.sync.share(Call::kAllAlloc, {}, Pattern::kBroadcast, 0, &id, sizeof id, &id);
  return id;
}

Address newLock(Runtime& self) {
  return self.heap.resolve({fromFirst(self, self.transport.me == 0 ? self.heap.allocate(4, 0, false) : 0), 0, 0}, 4);
}

template <typename Run>
std::string codeOf(Run run) {
  try {
    run();
  } catch (const Error& error) {
    return error.code;
  }
  return "";
}

void barriersOrderAccesses(int threads) {
  std::vector<int> values(threads);
  runJob(threads, [&](Runtime& self, int thread) {
    for (int round = 1; round <= kRounds; round++) {
      values[thread] = round;
      self.sync.notify(round);
      self.sync.wait(round);
      for (const int value : values) CHECK(value == round);
      CHECK(fromFirst(self, round + thread) == round);
    }
  });
}

void locksExclude(int threads) {
  int count = 0;
  runJob(threads, [&](Runtime& self, int) {
    const Address lock = newLock(self);
    for (int round = 0; round < 10 * kRounds; round++) {
      if (round % 2 || !self.sync.attempt(lock)) self.sync.lock(lock);
      count++;
      self.sync.unlock(lock);
    }
  });
  CHECK(count == 10 * kRounds * threads);
}

void objectsAreApartAndStartAsZeros(int threads) {
  runJob(threads, [&](Runtime& self, int thread) {
    for (int round = 0; round < kRounds; round++) {
      const int bytes = 1 + (round * 37 + thread * 101) % 300;
      const ObjectId id = self.heap.allocate(bytes * threads, bytes, round % 2);
      for (int owner = 0; owner < threads; owner++) {
        std::byte* part = self.transport.direct(self.heap.resolve({id, owner, 0}, bytes));
        for (int k = 0; k < bytes; k++) CHECK(part[k] == std::byte{0});
        std::memset(part, 1, bytes);
      }
      self.heap.free(id);
      self.heap.release(id);
    }
    self.sync.agree(Call::kBarrier);
    if (thread == 0) CHECK(self.heap.allocate(self.transport.zones.spread * threads, 64, false) != 0);
  });
}

void anAbortEndsEveryWait(int threads) {
  runJob(threads, [&](Runtime& self, int thread) {
    const Address lock = newLock(self);
    if (thread == 0) self.sync.lock(lock);
    self.sync.agree(Call::kBarrier);
    if (thread == 0) return self.transport.abort();
    CHECK(codeOf([&] { thread % 2 ? self.sync.lock(lock) : self.sync.agree(Call::kBarrier); }) == "ERR_UPC_ABORTED");
  });
}

}  // namespace

void testPgas() {
  for (const int threads : {1, 2, 5}) {
    barriersOrderAccesses(threads);
    locksExclude(threads);
    objectsAreApartAndStartAsZeros(threads);
    anAbortEndsEveryWait(threads);
  }
}
