// Runs a launch on an OpenMP team. The runtime is opened at run time, so the addon loads where there is none.
#include <dlfcn.h>

#include <initializer_list>

#include "pool/caller.h"
#include "pool/launch.h"
#include "pool/schedule.h"

namespace abreast {
namespace {

// GCC's entry point for `#pragma omp parallel`, which LLVM's runtime has too.
struct Runtime {
  void (*parallel)(void (*body)(void*), void* data, unsigned threads, unsigned flags) = nullptr;
  int (*threadNumber)() = nullptr;
};

Runtime openRuntime() {
  for (const char* name : {"libgomp.so.1", "libomp.so.5", "libomp.so"}) {
    void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) continue;
    Runtime found;
    found.parallel = reinterpret_cast<decltype(found.parallel)>(dlsym(library, "GOMP_parallel"));
    found.threadNumber = reinterpret_cast<decltype(found.threadNumber)>(dlsym(library, "omp_get_thread_num"));
    if (found.parallel && found.threadNumber) return found;
    dlclose(library);
  }
  return {};
}

const Runtime& runtime() {
  static const Runtime opened = openRuntime();
  return opened;
}

struct Team {
  Caller caller;
  Schedule schedule;
  Sleeper sleeper;
};

// Thread 0 is the one that launched.
void teamMember(void* data) {
  Team& team = *static_cast<Team*>(data);
  const int seat = runtime().threadNumber();
  if (seat == 0) return team.caller.lead(team.schedule, team.sleeper, true);
  if (team.schedule.work(seat)) team.sleeper.wake();
}

}  // namespace

bool hasOpenMp() { return runtime().parallel != nullptr; }

// The team may be smaller than asked for, which a schedule allows. The region's closing barrier is the join.
bool runOnOpenMp(const Launch& launch) {
  Team team{Caller(launch), {}, {}};
  if (runIfTrivial(launch, team.caller)) return !team.caller.interrupted();
  if (team.schedule.reset(launch)) {
    runtime().parallel(teamMember, &team, static_cast<unsigned>(team.schedule.seats()), 0);
  } else {
    runAlone(launch, team.caller);
  }
  return !team.caller.interrupted();
}

}  // namespace abreast
