// Shares the pieces of one launch among its seats. A seat is a value of the kernel's `worker` argument.
//
// Each seat has a home part of the range, with a cursor of its own. The parts depend only on the range and the number
// of seats, so a repeated launch finds its data in the same core's cache. A seat that has emptied its own part claims
// from the others, so the launch completes whichever seats are ever taken.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "pool/launch.h"
#include "pool/safepoint.h"

namespace abreast {

// Two cache lines, because adjacent lines are prefetched in pairs.
constexpr int kFalseSharingBytes = 128;

// Runs a launch that has no use for a second thread, and says whether it was one.
bool runIfTrivial(const Launch& launch, Watch& watch);

// Runs the pieces in order on the calling thread.
void runAlone(const Launch& launch, Watch& watch);

class Schedule {
 public:
  // Needs exclusive access, and at least one piece. False if memory ran out.
  bool reset(const Launch& launch);

  int seats() const { return seats_; }

  // Runs pieces until none is left to claim, or the watch says to leave. True for the one call that completes the
  // launch. If the watch says to stop, every seat does.
  bool work(int seat, Watch* watch = nullptr);

  // Has running pieces end at their next poll, and the rest count as finished as soon as any seat comes to them.
  // The flag orders nothing, so it is relaxed: a late reader only runs a little longer, and `finished` waits for it.
  void stop() { stopped_.store(true, std::memory_order_relaxed); }
  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  // Every update of `unfinished_` is a read-modify-write that follows the pieces it counts. So a load that reads zero
  // synchronises with all of them, and sees every piece's writes. Sequential consistency is for Sleeper.
  bool finished() const { return unfinished_.load() == 0; }

  bool hasUnclaimed() const;

  // The positions of the pieces that have been counted as finished. It lags behind seats that are still at work.
  int64_t done() const;

 private:
  struct alignas(kFalseSharingBytes) Part {
    std::atomic<int64_t> cursor;
    int64_t first;
    int64_t count;
  };
  class Seat;

  int64_t drain(Part& part, int seat, Seat& watch) const;

  Launch launch_{};
  int seats_ = 0;
  int capacity_ = 0;
  std::unique_ptr<Part[]> parts_;
  std::atomic<bool> stopped_{false};
  alignas(kFalseSharingBytes) std::atomic<int64_t> unfinished_{0};
};

}  // namespace abreast
