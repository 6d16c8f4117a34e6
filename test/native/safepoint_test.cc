// Tasks, and launches that are cut short. As in pool_test.cc, kernels and callers share plain memory, so a kernel that
// runs when it should not is a race, or a use of freed memory.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "check.h"
#include "pool/cores.h"
#include "pool/task.h"

namespace {

using abreast::poll;
using abreast::Task;
using namespace std::chrono_literals;

// A stop jumps out of it, so nothing with a destructor may be alive in it when it polls.
using Body = std::function<void(int64_t from, int64_t to, int64_t worker)>;

void runBody(void* frame, int64_t from, int64_t to, int64_t worker) { (*static_cast<Body*>(frame))(from, to, worker); }

Task::Terms paused() { return {Task::Clock::time_point::max(), true, true, nullptr}; }

std::shared_ptr<Task> start(int64_t length, int64_t chunk, int threads, Body body, Task::Terms terms = {}) {
  const auto owned = std::make_shared<Body>(std::move(body));
  terms.owned = owned;
  const auto task = Task::start({runBody, owned.get(), 0, length, chunk, threads}, terms);
  CHECK(task);
  return task;
}

void awaitEnd(Task& task) {
  std::atomic<int> calls{0};
  task.listen([&] { calls.fetch_add(1, std::memory_order_relaxed); });
  awaitCount(calls, 1);
  CHECK(task.status().ended && calls == 1);
}

// Items that never end, each counting its rounds in its worker's place.
struct Endless {
  explicit Endless(int threads) : rounds(threads) {}

  Body body() {
    return [this](int64_t, int64_t, int64_t worker) {
      for (inside.fetch_add(1, std::memory_order_relaxed);; poll()) rounds[worker]++;
    };
  }

  std::vector<int64_t> rounds;
  std::atomic<int> inside{0};
};

// Each item ends only after many pauses. The caller writes the kernel's memory during them, as JavaScript may.
void resumesMidPiece(int threads) {
  constexpr int kItems = 8, kPausesPerItem = 40;
  int pauses = 0;
  std::vector<int64_t> stores(kItems), counted(kItems);
  const Body body = [&](int64_t item, int64_t, int64_t) {
    int64_t rounds = 0;
    for (const int until = pauses + kPausesPerItem; pauses < until; poll()) {
      stores[item]++;
      rounds++;
    }
    counted[item] = rounds;
  };
  const auto task = start(kItems, 1, threads, body, paused());
  std::this_thread::sleep_for(2ms);
  CHECK(task->status().cpuTime == 0ns);
  std::vector<int64_t> taken(kItems);
  for (; !task->status().ended; pauses++) {
    task->runFor(std::chrono::microseconds(pauses % 200));
    for (int item = 0; item < kItems; item++) taken[item] += std::exchange(stores[item], 0);
  }
  CHECK(taken == counted && std::count(counted.begin(), counted.end(), 0) == 0);
  CHECK(!task->status().stopped && task->status().done == kItems);
}

// A piece often runs on another thread than the one before it.
void keepsOrderOnOneSeat() {
  constexpr int64_t kLength = 2000;
  for (const bool pauses : {false, true}) {
    int64_t next = 0;
    const Body body = [&](int64_t from, int64_t to, int64_t worker) {
      CHECK(from == next && worker == 0);
      std::this_thread::sleep_for(20us);
      poll();
      next = to;
    };
    const auto task = start(kLength, 7, 1, body, pauses ? paused() : Task::Terms{});
    for (int64_t done = 0; pauses && !task->status().ended; done = task->status().done) {
      task->runFor(300us);
      CHECK(done <= task->status().done && task->status().done <= next);
    }
    awaitEnd(*task);
    CHECK(next == kLength);
  }
}

// The stop meets the task queued, starting, running and parked. Its memory is freed straight after.
void stopsAtAnyMoment() {
  for (int round = 0; round < 300; round++) {
    const int threads = 1 + round % 4;
    const bool pauses = round % 3 == 0;
    const std::chrono::microseconds wait(round);
    const auto endless = std::make_unique<Endless>(threads);
    const auto task = start(int64_t{1} << 40, 1, threads, endless->body(), pauses ? paused() : Task::Terms{});
    task->listen([] { CHECK(!"a stopped task calls no listener"); });
    if (pauses) task->runFor(wait);
    if (!pauses && round % 2) std::this_thread::sleep_for(wait);
    task->stop();
    CHECK(task->status().ended && task->status().stopped && endless->inside <= threads);
    task->stop();
  }
}

void stopsAtItsDeadline() {
  for (int round = 0; round < 60; round++) {
    Endless endless(3);
    Task::Terms terms = round % 2 ? paused() : Task::Terms{};
    terms.deadline = Task::Clock::now() + round * 50us;
    const auto task = start(100, 1, 3, endless.body(), terms);
    while (terms.startsPaused && !task->status().ended) task->runFor(100us);
    awaitEnd(*task);
    CHECK(task->status().stopped && Task::Clock::now() >= terms.deadline);
  }
}

// Tasks from several callers end, are stopped and are paused among each other. Some end before their listener is set.
void runsManyAtOnce() {
  constexpr int kTasks = 150, kLength = 100;
  onThreads(4, [](int caller) {
    std::vector<std::vector<int>> visits(kTasks, std::vector<int>(kLength));
    std::vector<std::shared_ptr<Task>> tasks;
    for (int k = 0; k < kTasks; k++) {
      const Body body = [&own = visits[k]](int64_t from, int64_t to, int64_t) {
        for (int64_t i = from; i < to; i++, poll()) own[i]++;
      };
      tasks.push_back(start(kLength, 1 + k % 9, 1 + (caller + k) % 5, body, k % 3 == 1 ? paused() : Task::Terms{}));
      if (k % 3 == 2) tasks[k]->stop();
    }
    for (int k = 0; k < kTasks; k++) {
      while (k % 3 == 1 && !tasks[k]->status().ended) tasks[k]->runFor(50us);
      awaitEnd(*tasks[k]);
      CHECK(*std::max_element(visits[k].begin(), visits[k].end()) <= 1);
      CHECK(tasks[k]->status().stopped || std::count(visits[k].begin(), visits[k].end(), 1) == kLength);
      CHECK(k % 3 == 2 || !tasks[k]->status().stopped);
    }
  });
}

void checkShortTaskEnds() {
  int64_t last = 0;
  awaitEnd(*start(10, 1, 1, [&](int64_t, int64_t to, int64_t) { last = to; }));
  CHECK(last == 10);
}

// More threads than there are cores are held, first by items that never end, and then by a pause.
void passesLongTasks() {
  const int threads = abreast::usableCores() + 1;
  Endless endless(threads);
  const auto running = start(threads, 1, threads, endless.body());
  awaitCount(endless.inside, threads);
  checkShortTaskEnds();
  running->stop();

  const auto parked = start(threads, 1, threads, endless.body(), paused());
  while (endless.inside < 2 * threads) parked->runFor(10ms);
  checkShortTaskEnds();
  parked->stop();

  const auto manyPieces = start(int64_t{1} << 53, 1, threads, [](int64_t, int64_t, int64_t) {});
  while (manyPieces->status().done == 0) std::this_thread::yield();
  checkShortTaskEnds();
  manyPieces->stop();
}

// As a compilation does, it outlasts its caller's interest. What it owns goes only after it.
void abandonsWorkThatNeverPolls() {
  std::atomic<int> stage{0};
  auto memory = std::make_shared<int>(0);
  const std::weak_ptr<int> watched = memory;
  Body body = [&stage, memory = std::move(memory)](int64_t, int64_t, int64_t) {
    stage++;
    awaitCount(stage, 2);
    ++*memory;
    stage++;
  };
  auto task = start(1, 1, 1, std::move(body), {Task::Clock::time_point::max(), false, false, nullptr});
  awaitCount(stage, 1);
  task->runFor(100us);
  checkShortTaskEnds();
  task->stop();
  task.reset();
  CHECK(!watched.expired());
  stage++;
  while (!watched.expired() || stage < 3) std::this_thread::yield();
}

// The caller learns of it at a poll of its own, or while it waits for a helper.
void interruptsADirectLaunch() {
  for (const int threads : {1, 2, 5}) {
    for (const bool callerWaits : {false, threads > 1}) {
      struct Asker {
        Endless endless;
        std::thread::id thread = std::this_thread::get_id();
      } asker{Endless(threads)};
      const Body endless = asker.endless.body();
      Body body = [&](int64_t from, int64_t to, int64_t worker) {
        if (callerWaits && worker == 0) return awaitCount(asker.endless.inside, 1);
        endless(from, to, worker);
      };
      const auto isInterrupted = [](void* given) {
        CHECK(static_cast<Asker*>(given)->thread == std::this_thread::get_id());
        return static_cast<Asker*>(given)->endless.inside > 0;
      };
      CHECK(!abreast::runOnPool({runBody, &body, 0, 100, 1, threads, isInterrupted, &asker}));
      CHECK(*std::max_element(asker.endless.rounds.begin(), asker.endless.rounds.end()) > 0);

      std::vector<int> visits(100);
      Body next = [&](int64_t from, int64_t to, int64_t) { std::fill(&visits[from], visits.data() + to, 1); };
      CHECK(abreast::runOnPool({runBody, &next, 0, 100, 1, threads}));
      CHECK(std::count(visits.begin(), visits.end(), 1) == 100);
    }
  }
}

}  // namespace

void testSafepoints() {
  for (const int threads : {1, 4}) resumesMidPiece(threads);
  keepsOrderOnOneSeat();
  stopsAtAnyMoment();
  stopsAtItsDeadline();
  runsManyAtOnce();
  passesLongTasks();
  abandonsWorkThatNeverPolls();
  interruptsADirectLaunch();
}
