// The process's one pool of helper threads, shared by every thread that launches.
//
// A launch takes a job slot, sits in seat 0 and invites its children in the task stepper's tree. Each helper that
// arrives invites its own children, and works. The caller waits only for pieces that are running, never for a helper
// to arrive or to leave. So busy, late and missing helpers cost speed alone, and nested launches cannot deadlock.
//
// Slots and helpers are never freed, and helpers are detached: they neither delay exit nor see it destroy anything.
#include <algorithm>
#include <atomic>
#include <new>

#include "pool/caller.h"
#include "pool/cores.h"
#include "pool/launch.h"
#include "pool/schedule.h"
#include "pool/sleeper.h"
#include "pool/task_stepper.h"
#include "pool/threads.h"

namespace abreast {
namespace {

// One bit of a helper's invitations for each. Launches beyond this many at once run on their callers alone.
constexpr int kSlots = 64;
constexpr int kMaxHelpers = kMaxThreads - 1;

// Guards a job slot: two flags, and a count of the helpers inside.
//
// The caller writes the job only between `tryOwn` and `open`. Helpers read it only between a successful `tryEnter`
// and `leave`. `tryOwn` succeeds on zero alone, so every helper of the last job has left (their release, its acquire).
// `tryEnter` succeeds only while the gate is open, so it sees the whole job (`open`'s release, its acquire).
// A helper that is still inside after `close` finds every part empty, and so never touches the kernel or its frame.
class Gate {
 public:
  bool tryOwn() {
    uint32_t free = 0;
    return state_.compare_exchange_strong(free, kOwned, std::memory_order_acquire, std::memory_order_relaxed);
  }
  bool owned() const { return state_.load(std::memory_order_relaxed) & kOwned; }
  void open() { state_.fetch_or(kOpen, std::memory_order_release); }
  void close() { state_.fetch_and(~(kOwned | kOpen), std::memory_order_release); }

  bool tryEnter() {
    if (state_.fetch_add(1, std::memory_order_acquire) & kOpen) return true;
    leave();
    return false;
  }
  void leave() { state_.fetch_sub(1, std::memory_order_release); }

 private:
  static constexpr uint32_t kOwned = 1u << 31;
  static constexpr uint32_t kOpen = 1u << 30;
  std::atomic<uint32_t> state_{0};
};

// Seats 1 and up go to consecutive helpers on a ring. The mapping is one to one, so no two threads share a seat.
struct Seating {
  int ring;
  int firstHelper;

  int helperOf(int seat) const { return (firstHelper + seat - 1) % ring; }
  int seatOf(int helper) const { return helper < ring ? (helper - firstHelper + ring) % ring + 1 : kMaxThreads; }
};

struct Job {
  Gate gate;
  Seating seating{};
  // Off when there are more seats than cores, since a spinning thread would then keep out a working one.
  bool spin = false;
  Schedule schedule;
  Sleeper caller;
};

struct alignas(kFalseSharingBytes) Helper {
  explicit Helper(int index) : index(index) {}

  // A bit for each slot worth a look. It is only a hint, since the gate decides, so a stale bit is harmless.
  std::atomic<uint64_t> invitations{0};
  Sleeper sleeper;
  // Whoever turns this on starts the thread, and turns it off again on failure.
  alignas(kFalseSharingBytes) std::atomic<bool> started{false};
  const int index;
  // A hint that the helper will be slow to pass an invitation on.
  alignas(kFalseSharingBytes) std::atomic<bool> busy{false};
};

class Pool {
 public:
  // Null if memory ran out.
  static Pool* instance() {
    static Pool* const pool = new (std::nothrow) Pool;
    return pool;
  }

  // False, with nothing run, if there is no slot or no memory for the launch.
  bool tryRun(const Launch& launch, Caller& caller) {
    int launchesAhead = 0;
    for (int slot = 0; slot < kSlots; slot++) {
      Gate& gate = jobs_[slot].gate;
      if (gate.tryOwn()) {
        const bool ready = jobs_[slot].schedule.reset(launch);
        if (ready) lead(slot, launchesAhead, caller);
        gate.close();
        return ready;
      }
      if (gate.owned()) launchesAhead++;
    }
    return false;
  }

 private:
  void lead(int slot, int launchesAhead, Caller& caller) {
    Job& job = jobs_[slot];
    const int wanted = job.schedule.seats() - 1;
    const int ring = std::max(wanted, cores_ - 1);
    // A lone launch always gets the same helpers. Narrow launches that overlap spread over the ring.
    job.seating = {ring, launchesAhead * wanted % ring};
    job.spin = wanted < cores_;
    job.gate.open();

    inviteChildren(slot, 0);
    caller.lead(job.schedule, job.caller, job.spin);
  }

  void inviteChildren(int slot, int seat) {
    const int seats = jobs_[slot].schedule.seats();
    const TaskStepper::Tokens children = TaskStepper(seats).tokensOf(seat, seats);
    for (int i = 0; i < children.count; i++) invite(slot, static_cast<int>(children.first) + i);
  }

  void invite(int slot, int seat) {
    Helper* helper = runningHelper(jobs_[slot].seating.helperOf(seat));
    // Without a thread the launch is just narrower. The next threads would most likely fail to start too.
    if (!helper) return;
    const bool isParent = 2 * seat + 1 < jobs_[slot].schedule.seats();
    if (isParent && helper->busy.load(std::memory_order_relaxed)) inviteChildren(slot, seat);
    helper->invitations.fetch_or(uint64_t{1} << slot);
    helper->sleeper.wake();
  }

  Helper* runningHelper(int index) {
    Helper* helper = helpers_[index].load(std::memory_order_acquire);
    if (!helper) {
      // Of two threads that race to make the helper, the loser adopts the winner's.
      Helper* made = new (std::nothrow) Helper(index);
      if (!made) return nullptr;
      if (helpers_[index].compare_exchange_strong(helper, made, std::memory_order_acq_rel)) {
        helper = made;
      } else {
        delete made;
      }
    }
    if (helper->started.load(std::memory_order_relaxed) || helper->started.exchange(true)) return helper;
    if (startThread(threadMain, helper)) return helper;
    helper->started.store(false);
    return nullptr;
  }

  static void* threadMain(void* helper) { instance()->serve(*static_cast<Helper*>(helper)); }

  [[noreturn]] void serve(Helper& helper) {
    bool spin = false;
    for (;;) {
      helper.sleeper.waitUntil([&] { return helper.invitations.load() != 0; }, spin);
      for (uint64_t slots = helper.invitations.exchange(0); slots != 0; slots &= slots - 1) {
        const int slot = __builtin_ctzll(slots);
        Job& job = jobs_[slot];
        // Even when it came too late, a helper that has a core to itself stays up for the next launch.
        spin = helper.index + 1 < cores_;
        if (!job.gate.tryEnter()) continue;
        spin = job.spin;
        help(helper, slot);
        job.gate.leave();
      }
    }
  }

  void help(Helper& helper, int slot) {
    Job& job = jobs_[slot];
    const int seat = job.seating.seatOf(helper.index);
    // The invitation may have been to an earlier job in this slot.
    if (seat >= job.schedule.seats()) return;
    inviteChildren(slot, seat);
    helper.busy.store(true, std::memory_order_relaxed);
    if (job.schedule.work(seat)) job.caller.wake();
    helper.busy.store(false, std::memory_order_relaxed);
  }

  const int cores_ = std::min(usableCores(), kMaxThreads);
  Job jobs_[kSlots];
  std::atomic<Helper*> helpers_[kMaxHelpers] = {};
};

}  // namespace

bool runOnPool(const Launch& launch) {
  Caller caller(launch);
  if (!runIfTrivial(launch, caller)) {
    Pool* pool = Pool::instance();
    if (!pool || !pool->tryRun(launch, caller)) runAlone(launch, caller);
  }
  return !caller.interrupted();
}

}  // namespace abreast
