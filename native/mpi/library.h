// This process's use of MPI: starting and ending it, calling it from any thread, waiting, and keeping it going.
//
// Only standard MPI-3 calls are made. Open MPI's window over TCP refuses MPI_THREAD_MULTIPLE, so a mutex serialises the
// calls. A call that blocks while holding it makes progress itself, and waits on no other thread of this process.
#pragma once

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

#include <chrono>
#include <mutex>

#include "pgas/transport.h"

namespace abreast::mpi {

// Counts are `int`, so more than this goes in several calls.
constexpr int64_t kMostBytes = int64_t{1} << 30;

struct World {
  int size, rank;
  MPI_Comm comm;
  // The ranks on this host.
  MPI_Comm host;
  int hostSize;
  // This rank's share of the cores that it may run on. With 0, ranks outnumber them.
  int cores;
};

// What this rank has asked of MPI for its jobs. A transfer to another rank is one message, and so is a collective.
struct Traffic {
  int64_t messages = 0, collectives = 0, bytes = 0;
};

// A process that exits between these two ends the whole job, with the status that it last gave, or 1.
void start();
void finish();
void setExitStatus(int status);

const World& world();
Traffic& traffic();

// Throws if MPI has been finished.
std::unique_lock<std::mutex> enter();
void check(int code, const char* call);

#define ABREAST_MPI(function, ...) (::abreast::mpi::enter(), ::abreast::mpi::check(function(__VA_ARGS__), #function))

// Lets MPI serve other ranks' one-sided operations.
void poll();
// Polls from a thread of its own until `finish`, for the times when JavaScript computes or sits idle.
void keepPolling();
// Answers the requests that have come, and makes that thread poll more often for a moment.
void expectRequests();

// No rank can wake another. So one that has a core spins for a while, and then sleeps for a share of the time so far.
struct Pace {
  std::chrono::microseconds spinTime, longestSleep;
};

// For a wait that also serves other ranks' one-sided operations, and for one that does not.
constexpr Pace kServing{std::chrono::seconds(2), std::chrono::microseconds(100)};
constexpr Pace kIdle{std::chrono::milliseconds(10), std::chrono::milliseconds(1)};

// The pauses of one wait.
class Patience {
 public:
  Patience(Pace pace, const pgas::Tick& tick) : pace_(pace), tick_(tick) {}
  void pause();

 private:
  using Clock = std::chrono::steady_clock;

  const Pace pace_;
  const pgas::Tick& tick_;
  Clock::time_point began_{}, ticked_{};
};

void await(MPI_Request& request, const pgas::Tick& tick = {}, Pace pace = kServing);

// Collective.
int64_t leastOf(int64_t value, MPI_Comm comm);

}  // namespace abreast::mpi
