// A launch that runs while its caller does something else, and that can be paused, resumed and stopped.
//
// The process has one queue of tasks, and about one runner thread for each core. A runner takes a seat of the first
// task that has one free, runs pieces for a turn, and sends the task to the back. New tasks join at the front, so a
// short one waits for one turn at most. A runner that is held inside a piece, by a pause or a long item, stops counting
// against the cores, and another takes its place.
//
// One mutex guards the queue and every field here that is not atomic. A runner takes it before and after each turn and
// each pause, so whoever sees under it that a task has ended or is quiet also sees all that its pieces wrote.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <vector>

#include "pool/launch.h"
#include "pool/schedule.h"

namespace abreast {

class Task {
 public:
  using Clock = std::chrono::steady_clock;

  struct Terms {
    // The runners stop the task at this time, however busy its caller is.
    Clock::time_point deadline = Clock::time_point::max();
    bool startsPaused = false;
    // Work that never polls holds no core, and `stop` does not wait for it.
    bool polls = true;
    // Lives for as long as any piece can run.
    std::shared_ptr<void> owned;
  };

  struct Status {
    bool ended;
    bool stopped;
    int64_t done;
    // Summed over the threads.
    std::chrono::nanoseconds cpuTime;
  };

  // The launch has at least one piece. Its pieces run in order if it has one thread. Null if there is no thread to run
  // it on, or no memory.
  static std::shared_ptr<Task> start(const Launch& launch, Terms terms);

  // Lets it run for up to `time`. It returns once no thread is running its code, and it stays so until the next call.
  void runFor(Clock::duration time);

  // On return, no thread will run its code again, and no listener is called.
  void stop();

  // `listener` is called once when the task has ended, on any thread, under the mutex. It must not block.
  void listen(std::function<void()> listener);

  Status status() const;

 private:
  friend class Runners;
  friend class Turn;

  bool wantsRunner() const;

  Terms terms_;
  Schedule schedule_;
  // Highest first.
  std::vector<int> freeSeats_;
  // Written under the mutex. A poll reads it without, and on seeing it set takes the mutex to read it again. One that
  // misses it is waited for until a later poll.
  std::atomic<bool> paused_{false};
  int seated_ = 0;
  int parked_ = 0;
  bool ended_ = false;
  std::chrono::nanoseconds cpuTime_{0};
  std::function<void()> listener_;
  std::condition_variable changed_;
};

}  // namespace abreast
