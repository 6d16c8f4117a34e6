// The pieces write plain memory, so that ThreadSanitizer reports any ordering that the pool fails to give.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "check.h"
#include "pool/launch.h"

namespace {

template <typename Body>
void launch(int64_t begin, int64_t end, int64_t chunk, int threads, Body body) {
  const abreast::Kernel kernel = [](void* frame, int64_t from, int64_t to, int64_t worker) {
    (*static_cast<Body*>(frame))(from, to, worker);
  };
  abreast::runOnPool({kernel, &body, begin, end, chunk, threads});
}

void checkCoverage(int64_t begin, int64_t length, int64_t chunk, int threads) {
  std::vector<int> visits(length);
  std::vector<int64_t> itemsByWorker(threads);
  launch(begin, begin + length, chunk, threads, [&](int64_t from, int64_t to, int64_t worker) {
    CHECK(worker >= 0 && worker < threads);
    CHECK((from - begin) % chunk == 0);
    CHECK(to == (threads == 1 ? begin + length : std::min(from + chunk, begin + length)));
    for (int64_t i = from; i < to; i++) visits[i - begin]++;
    itemsByWorker[worker] += to - from;
  });
  CHECK(std::count(visits.begin(), visits.end(), 1) == length);
  CHECK(std::accumulate(itemsByWorker.begin(), itemsByWorker.end(), int64_t{0}) == length);
}

// Returns only if `threads` threads are inside the launch at once. Nobody can steal before then, so each is at home.
void meet(int threads) {
  std::atomic<int> arrived{0};
  launch(0, threads, 1, threads, [&](int64_t piece, int64_t, int64_t worker) {
    CHECK(worker == piece);
    arrived.fetch_add(1, std::memory_order_relaxed);
    awaitCount(arrived, threads);
  });
}

void coversEachItemOnce() {
  for (const int threads : {1, 2, 3, 8, 33}) {
    for (const int64_t length : {0, 1, 2, 63, 64, 65, 1000}) {
      for (const int64_t chunk : {1, 7, 64}) checkCoverage(-5, length, chunk, threads);
    }
  }
  checkCoverage((int64_t{1} << 53) - 100, 100, 3, 4);
}

// Helpers of one launch are still arriving and leaving while the next ones begin.
void survivesLateHelpers() {
  for (int round = 0; round < 20000; round++) checkCoverage(0, 2 + round % 7, 1, 2 + round % 5);
}

// The pauses straddle the moment at which a spinning thread goes to sleep. A lost wake-up hangs.
void losesNoWakeUp() {
  for (int micros = 0; micros < 400; micros++) {
    const std::chrono::microseconds pause(micros);
    std::this_thread::sleep_for(pause);
    std::atomic<int> arrived{0};
    launch(0, 2, 1, 2, [&](int64_t, int64_t, int64_t worker) {
      arrived++;
      awaitCount(arrived, 2);
      if (worker == 1) std::this_thread::sleep_for(pause);
    });
    CHECK(arrived == 2);
  }
}

// The first piece ends only when all the others have, its own part's included.
void stealsFromAStuckWorker() {
  std::atomic<int> done{0};
  launch(0, 100, 1, 2, [&](int64_t piece, int64_t, int64_t) {
    if (piece == 0) awaitCount(done, 99);
    done++;
  });
  CHECK(done == 100);
}

void nest(int depth, std::atomic<int>& leaves) {
  if (depth == 0) {
    leaves++;
    return checkCoverage(0, 10, 1, 3);
  }
  launch(0, 4, 1, 4, [&](int64_t, int64_t, int64_t) { nest(depth - 1, leaves); });
}

void nests() {
  std::atomic<int> leaves{0};
  nest(4, leaves);
  CHECK(leaves == 256);
}

void servesManyCallers() {
  onThreads(6, [](int caller) {
    for (int round = 0; round < 1000; round++) checkCoverage(0, 50, 3, 2 + (caller + round) % 4);
  });
}

// Every launch is held open until all have begun, and there are more of them than the pool has slots.
void outlastsItsSlots() {
  constexpr int kCallers = 80;
  std::atomic<int> begun{0};
  onThreads(kCallers, [&](int) {
    int visits[2] = {};
    launch(0, 2, 1, 2, [&](int64_t from, int64_t to, int64_t) {
      CHECK(to == from + 1);
      visits[from]++;
      if (from > 0) return;
      begun++;
      awaitCount(begun, kCallers);
    });
    CHECK(visits[0] == 1 && visits[1] == 1);
  });
}

}  // namespace

void testPool() {
  coversEachItemOnce();
  for (const int threads : {2, 3, 4, 17, 64}) meet(threads);
  survivesLateHelpers();
  losesNoWakeUp();
  stealsFromAStuckWorker();
  nests();
  servesManyCallers();
  outlastsItsSlots();
  meet(8);
}
