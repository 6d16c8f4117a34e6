// Where a running kernel can be paused or stopped. Compiled code calls `poll` every few tens of microseconds at most.
//
// To the kernel a poll is an ordinary call, so a pause inside it leaves every live value as it was. A stop does not
// return to the kernel: it jumps out, and no further store runs, not even one that LLVM has moved past a loop.
#pragma once

#include <cstdint>

#include "pool/launch.h"

namespace abreast {

// Speaks for one thread's share of one launch.
class Watch {
 public:
  // Asked at each poll, and before each piece. It may block, which pauses the kernel.
  virtual bool mustStop() = 0;
  // Asked between pieces: whether to leave the rest to others.
  virtual bool mustLeave() { return false; }

 protected:
  ~Watch() = default;
};

// False if the piece was cut short. The kernel must hold nothing that needs a destructor when it polls.
bool runWatched(const Launch& launch, int64_t begin, int64_t end, int seat, Watch& watch);

// Only for a kernel that `runWatched` is running on this thread.
void poll();

}  // namespace abreast
