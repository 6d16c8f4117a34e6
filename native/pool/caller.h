// The watch of a thread that takes part in its own launch. It alone can learn that it is being terminated.
#pragma once

#include <chrono>

#include "pool/launch.h"
#include "pool/safepoint.h"
#include "pool/schedule.h"
#include "pool/sleeper.h"

namespace abreast {

class Caller final : public Watch {
 public:
  static constexpr std::chrono::milliseconds kAskEvery{5};

  explicit Caller(const Launch& launch) : launch_(launch) {}

  // A short launch never reads the clock.
  bool mustStop() override { return ++polls_ % kPollsPerClockRead == 0 ? askIfDue() : interrupted_; }

  bool askIfDue() {
    if (interrupted_ || !launch_.isInterrupted) return interrupted_;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return false;
    if (next_ != decltype(next_){}) interrupted_ = launch_.isInterrupted(launch_.asker);
    next_ = now + kAskEvery;
    return interrupted_;
  }

  // Takes seat 0, and waits for the other seats. Whichever of them completes the launch must wake `sleeper`.
  void lead(Schedule& schedule, Sleeper& sleeper, bool spin) {
    schedule.work(0, this);
    const auto tick = [&] {
      if (askIfDue()) schedule.stop();
    };
    sleeper.waitUntil([&] { return schedule.finished(); }, spin, kAskEvery, tick);
  }

  bool interrupted() const { return interrupted_; }

 private:
  static constexpr unsigned kPollsPerClockRead = 16;

  const Launch& launch_;
  unsigned polls_ = 0;
  bool interrupted_ = false;
  std::chrono::steady_clock::time_point next_{};
};

}  // namespace abreast
