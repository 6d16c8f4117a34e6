#include "pool/task.h"

#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <new>
#include <utility>

#include "pool/cores.h"
#include "pool/threads.h"

namespace abreast {
namespace {

using Lock = std::unique_lock<std::mutex>;

constexpr std::chrono::microseconds kTurn{1000};
// In CPU time, so that threads which merely wait for a core do not bring on more threads.
constexpr std::chrono::milliseconds kLongPiece{4};
constexpr std::chrono::seconds kSpareRunnerLife{2};
// Past this many held runners, tasks wait for one of them.
constexpr int kMaxHeldRunners = 256;
[[maybe_unused]] constexpr int kRunnerNiceness = 5;

std::chrono::nanoseconds threadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// A caller's event loop must get a core at once, even when runners fill them all. Only Linux sets this for one thread.
void giveWayToCallers() {
#ifdef __linux__
  const sched_param none{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
  setpriority(PRIO_PROCESS, 0, std::min(getpriority(PRIO_PROCESS, getpid()) + kRunnerNiceness, 19));
#endif
}

}  // namespace

// Never destroyed, as its threads are detached.
class Runners {
 public:
  static Runners& instance() {
    static Runners* const runners = new Runners;
    return *runners;
  }

  std::mutex mutex;

  // The rest needs the mutex.

  bool add(std::shared_ptr<Task> task) {
    if (threads_ == 0 && !startRunner()) return false;
    queue_.push_front(std::move(task));
    recruit();
    return true;
  }

  // Called after every change that may have made work or freed a core. Each runner that finds work calls it in turn.
  void recruit() {
    if (active_ >= cores_ || findWork() == queue_.end()) return;
    if (idle_ > 0) {
      woken_.notify_one();
    } else if (starting_ == 0 && threads_ < cores_ + kMaxHeldRunners) {
      startRunner();
    }
  }

  void takeCore() { active_++; }

  void leaveCore() {
    active_--;
    recruit();
  }

  // Ends a task that no thread is in, and that has nothing left to run.
  void endIfOver(Task& task) {
    if (task.ended_ || task.seated_ > 0 || !(task.schedule_.finished() || task.schedule_.stopped())) return;
    task.ended_ = true;
    if (task.listener_) std::exchange(task.listener_, nullptr)();
    queue_.remove_if([&](const auto& queued) { return queued.get() == &task; });
  }

 private:
  using Queue = std::list<std::shared_ptr<Task>>;

  Queue::iterator findWork() {
    return std::find_if(queue_.begin(), queue_.end(), [](const auto& task) { return task->wantsRunner(); });
  }

  bool startRunner() {
    const auto main = [](void*) -> void* {
      giveWayToCallers();
      instance().serve();
      return nullptr;
    };
    if (!startThread(main, nullptr)) return false;
    threads_++;
    starting_++;
    return true;
  }

  void serve() {
    Lock lock(mutex);
    starting_--;
    for (bool isSpare = false;;) {
      const auto found = active_ < cores_ ? findWork() : queue_.end();
      if (found != queue_.end()) {
        queue_.splice(queue_.end(), queue_, found);
        takeTurn(*found, lock);
        isSpare = false;
        continue;
      }
      if (isSpare && threads_ > cores_) break;
      idle_++;
      if (threads_ > cores_) {
        isSpare = woken_.wait_for(lock, kSpareRunnerLife) == std::cv_status::timeout;
      } else {
        woken_.wait(lock);
      }
      idle_--;
    }
    threads_--;
  }

  void takeTurn(std::shared_ptr<Task> task, Lock& lock);

  const int cores_ = usableCores();
  Queue queue_;
  int threads_ = 0;
  int starting_ = 0;
  int idle_ = 0;
  // The runners that count against the cores.
  int active_ = 0;
  std::condition_variable woken_;
};

// One runner's stay in one task.
class Turn final : public Watch {
 public:
  explicit Turn(Task& task) : task_(task), holdsCore_(task.terms_.polls) {}

  bool holdsCore() const { return holdsCore_; }
  std::chrono::nanoseconds cpuTime() const { return threadCpuTime() - cpuAtStart_; }

  bool mustStop() override {
    if (task_.paused_.load(std::memory_order_relaxed)) park();
    now_ = Task::Clock::now();
    if (holdsCore_ && now_ > start_ + kLongPiece && cpuTime() > kLongPiece) {
      const Lock lock(Runners::instance().mutex);
      leaveCore();
    }
    return now_ >= task_.terms_.deadline;
  }

  bool mustLeave() override { return now_ > start_ + kTurn || task_.paused_.load(std::memory_order_relaxed); }

 private:
  void leaveCore() {
    if (std::exchange(holdsCore_, false)) Runners::instance().leaveCore();
  }

  void park() {
    Lock lock(Runners::instance().mutex);
    const bool hadCore = holdsCore_;
    leaveCore();
    task_.parked_++;
    task_.changed_.notify_all();
    task_.changed_.wait(lock, [&] { return !task_.paused_ || task_.schedule_.stopped(); });
    task_.parked_--;
    if ((holdsCore_ = hadCore)) Runners::instance().takeCore();
  }

  Task& task_;
  bool holdsCore_;
  const Task::Clock::time_point start_ = Task::Clock::now();
  const std::chrono::nanoseconds cpuAtStart_ = threadCpuTime();
  Task::Clock::time_point now_ = start_;
};

void Runners::takeTurn(std::shared_ptr<Task> task, Lock& lock) {
  const int seat = task->freeSeats_.back();
  task->freeSeats_.pop_back();
  task->seated_++;
  if (task->terms_.polls) takeCore();
  recruit();
  lock.unlock();

  Turn turn(*task);
  task->schedule_.work(seat, &turn);
  const auto spent = turn.cpuTime();

  lock.lock();
  if (turn.holdsCore()) active_--;
  auto& seats = task->freeSeats_;
  seats.insert(std::upper_bound(seats.begin(), seats.end(), seat, std::greater<>()), seat);
  task->seated_--;
  task->cpuTime_ += spent;
  endIfOver(*task);
  if (task->ended_ || task->paused_) task->changed_.notify_all();
}

bool Task::wantsRunner() const {
  return !paused_ && !freeSeats_.empty() && !schedule_.stopped() && schedule_.hasUnclaimed();
}

std::shared_ptr<Task> Task::start(const Launch& launch, Terms terms) {
  try {
    auto task = std::make_shared<Task>();
    if (!task->schedule_.reset(launch)) return nullptr;
    for (int seat = task->schedule_.seats() - 1; seat >= 0; seat--) task->freeSeats_.push_back(seat);
    task->paused_ = terms.startsPaused;
    task->terms_ = std::move(terms);
    const Lock lock(Runners::instance().mutex);
    return Runners::instance().add(task) ? task : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void Task::runFor(Clock::duration time) {
  Lock lock(Runners::instance().mutex);
  paused_ = false;
  changed_.notify_all();
  Runners::instance().recruit();
  if (changed_.wait_for(lock, time, [&] { return ended_; }) || !terms_.polls) return;
  paused_ = true;
  changed_.wait(lock, [&] { return parked_ == seated_; });
}

void Task::stop() {
  Lock lock(Runners::instance().mutex);
  listener_ = nullptr;
  if (ended_) return;
  schedule_.stop();
  changed_.notify_all();
  Runners::instance().endIfOver(*this);
  if (terms_.polls) changed_.wait(lock, [&] { return ended_; });
}

void Task::listen(std::function<void()> listener) {
  const Lock lock(Runners::instance().mutex);
  if (ended_) return listener();
  listener_ = std::move(listener);
}

Task::Status Task::status() const {
  const Lock lock(Runners::instance().mutex);
  return {ended_, schedule_.stopped(), schedule_.done(), cpuTime_};
}

}  // namespace abreast
