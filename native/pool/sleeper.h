// Lets one thread wait for a condition on atomics: it spins for a while, then sleeps.
//
// No wake-up is lost. The waker makes the condition true and then reads `asleep_`; the waiter sets `asleep_` and then
// reads the condition. All four accesses are sequentially consistent, so one thread at least sees the other's write.
// If that is the waker, it takes the mutex, which the waiter holds until it is inside `wait`.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace abreast {

class Sleeper {
 public:
  // `ready` must read, and the waker must write, with sequentially consistent order.
  template <typename Ready>
  void waitUntil(Ready ready, bool spin) {
    if (ready() || (spin && spinUntil(ready))) return;
    std::unique_lock lock(mutex_);
    asleep_.store(true);
    woken_.wait(lock, ready);
    asleep_.store(false);
  }

  // The same, but it calls `tick`, with no lock held, after each `period` asleep.
  template <typename Ready, typename Tick>
  void waitUntil(Ready ready, bool spin, std::chrono::milliseconds period, Tick tick) {
    if (ready() || (spin && spinUntil(ready))) return;
    for (;; tick()) {
      std::unique_lock lock(mutex_);
      asleep_.store(true);
      const bool isReady = woken_.wait_for(lock, period, ready);
      asleep_.store(false);
      if (isReady) return;
    }
  }

  void wake() {
    if (!asleep_.load()) return;
    // Released before notifying, so that the waiter does not wake only to block on it.
    mutex_.lock();
    mutex_.unlock();
    woken_.notify_one();
  }

 private:
  // Long enough to bridge the JavaScript between two launches of a hot loop, which then cost no system call.
  static constexpr std::chrono::microseconds kSpinTime{200};
  static constexpr int kPollsPerClockRead = 32;

  template <typename Ready>
  static bool spinUntil(Ready ready) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int poll = 0; poll < kPollsPerClockRead; poll++) {
        if (ready()) return true;
        relax();
      }
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
  }

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
  }

  std::atomic<bool> asleep_{false};
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace abreast
