#include "mpi/library.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <thread>
#include <vector>

#include "pgas/error.h"
#include "pool/cores.h"

namespace abreast::mpi {
namespace {

using namespace std::chrono_literals;

constexpr auto kTickPeriod = 20ms;
// Where ranks outnumber the cores, this takes the place of spinning.
constexpr auto kYieldTime = 500us;
// Each poll takes some microseconds from the rank's own work, and the period is the longest wait of a remote operation.
constexpr auto kShortestPeriod = 30us, kLongestPeriod = 500us;
constexpr auto kPollerSlice = 100us;
// A launcher may drop what it has not yet read from the ranks that it kills.
constexpr auto kOutputGrace = 250ms;

struct State {
  std::mutex mutex;
  World world{};
  Traffic traffic;
  std::atomic<bool> isRunning{false};
  std::atomic<int> exitStatus{1};
  std::thread poller;
  std::condition_variable expectsRequests;
};

// Never destroyed, as its threads may still run while the process exits.
State& state = *new State;

// A variable that the user has set is kept.
void chooseDefaults() {
#ifdef OPEN_MPI
  // Its plug-ins may need the library's symbols, which Node loads as local.
  if (Dl_info found; dladdr(reinterpret_cast<void*>(MPI_Init_thread), &found)) {
    dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  }
  // V8 has uses of its own for SIGSEGV.
  setenv("OMPI_MCA_opal_signal", "", 0);
  // Recursive doubling takes half the steps of the default for a barrier's few bytes.
  setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "4", 0);
#if OMPI_MAJOR_VERSION < 5
  // Debian turns off the only window that works over TCP, and the one that is left crashes in a 64-bit swap on one
  // host.
  setenv("OMPI_MCA_osc", "pt2pt", 0);
  setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
#endif
#endif
}

// Ranks that the launcher has bound to the same cores have the same first one.
int shareOfCores(const World& world) {
  int first = 0;
#ifdef __linux__
  if (cpu_set_t sets[8]; sched_getaffinity(0, sizeof sets, sets) == 0) {
    while (!CPU_ISSET_S(first, sizeof sets, sets)) first++;
  }
#endif
  std::vector<int> firsts(world.hostSize);
  ABREAST_MPI(MPI_Allgather, &first, 1, MPI_INT, firsts.data(), 1, MPI_INT, world.host);
  return usableCores() / static_cast<int>(std::count(firsts.begin(), firsts.end(), first));
}

// This runs after Node has printed an uncaught error, which its `exit` event does not.
void abortIfUnfinished() {
  if (!state.isRunning) return;
  std::this_thread::sleep_for(kOutputGrace);
  state.isRunning = false;
  // Another thread may be blocked in MPI for good.
  for (int tries = 0; tries < 100 && !state.mutex.try_lock(); tries++) std::this_thread::sleep_for(1ms);
  MPI_Abort(MPI_COMM_WORLD, state.exitStatus);
}

void probe() {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, state.world.comm, &found, MPI_STATUS_IGNORE);
}

// The poller shares a core with a loop. Since Linux 6.6 a thread that wakes may wait out the loop's time slice, of some
// milliseconds, unless its own is shorter, which it can ask for since 6.12. Older kernels ignore the request.
void wakePromptly() {
  prctl(PR_SET_TIMERSLACK, 1000);
  // The kernel's `sched_attr`, which older C libraries lack.
  struct {
    uint32_t size = sizeof *this, policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t runtime = std::chrono::nanoseconds(kPollerSlice).count(), deadline = 0, period = 0;
  } attributes;
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void start() {
  chooseDefaults();
  int level = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), "MPI_Init_thread");
  state.isRunning = true;
  std::atexit(abortIfUnfinished);
  if (level < MPI_THREAD_SERIALIZED) throw pgas::Error("ERR_UPC_MPI", "This MPI library lacks MPI_THREAD_SERIALIZED");
  World& world = state.world;
  ABREAST_MPI(MPI_Comm_dup, MPI_COMM_WORLD, &world.comm);
  ABREAST_MPI(MPI_Comm_set_errhandler, world.comm, MPI_ERRORS_RETURN);
  ABREAST_MPI(MPI_Comm_size, world.comm, &world.size);
  ABREAST_MPI(MPI_Comm_rank, world.comm, &world.rank);
  ABREAST_MPI(MPI_Comm_split_type, world.comm, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &world.host);
  ABREAST_MPI(MPI_Comm_size, world.host, &world.hostSize);
  world.cores = shareOfCores(world);
}

void finish() {
  if (!state.isRunning.exchange(false)) return;
  if (state.poller.joinable()) state.poller.join();
  const std::lock_guard lock(state.mutex);
  MPI_Finalize();
}

void setExitStatus(int status) { state.exitStatus = status; }

const World& world() { return state.world; }
Traffic& traffic() { return state.traffic; }

std::unique_lock<std::mutex> enter() {
  if (!state.isRunning) throw pgas::Error("ERR_UPC_ABORTED", "The job has ended");
  return std::unique_lock(state.mutex);
}

void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw pgas::Error("ERR_UPC_MPI", call, " failed: ", std::string(text, length));
}

void poll() { enter(), probe(); }

void keepPolling() {
  if (state.poller.joinable()) return;
  state.poller = std::thread([] {
    wakePromptly();
    std::mutex own;
    std::unique_lock napping(own);
    for (auto period = kLongestPeriod; state.isRunning;) {
      // One poll may only read a request, and leave the answer to the next.
      if (const std::unique_lock lock(state.mutex, std::try_to_lock); lock) probe(), probe();
      const bool isWoken = state.expectsRequests.wait_for(napping, period) == std::cv_status::no_timeout;
      period = isWoken ? kShortestPeriod : std::min(2 * period, kLongestPeriod);
    }
  });
}

void expectRequests() {
  // The wait that has just ended may have read requests without answering them.
  poll(), poll();
  state.expectsRequests.notify_one();
}

void Patience::pause() {
  const Clock::time_point now = Clock::now();
  if (began_ == Clock::time_point{}) began_ = ticked_ = now;
  const Clock::duration waited = now - began_;
  const bool hasCore = world().cores > 0;
  if (waited > (hasCore ? pace_.spinTime : kYieldTime)) {
    std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, pace_.longestSleep));
  } else if (!hasCore) {
    sched_yield();
  }
  if (!tick_ || now - ticked_ < kTickPeriod) return;
  ticked_ = now;
  tick_();
}

void await(MPI_Request& request, const pgas::Tick& tick, Pace pace) {
  for (Patience patience(pace, tick);; patience.pause()) {
    int isDone = 0;
    ABREAST_MPI(MPI_Test, &request, &isDone, MPI_STATUS_IGNORE);
    if (isDone) return;
  }
}

int64_t leastOf(int64_t value, MPI_Comm comm) {
  MPI_Request request;
  ABREAST_MPI(MPI_Iallreduce, MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, comm, &request);
  await(request);
  return value;
}

}  // namespace abreast::mpi
