#include "pool/safepoint.h"

#include <setjmp.h>

#include <atomic>

namespace abreast {
namespace {

struct Piece {
  Watch* watch;
  jmp_buf exit;
};

thread_local Piece* running = nullptr;

}  // namespace

bool runWatched(const Launch& launch, int64_t begin, int64_t end, int seat, Watch& watch) {
  Piece piece;
  piece.watch = &watch;
  Piece* const outer = running;
  running = &piece;
  if (_setjmp(piece.exit) != 0) {
    running = outer;
    // Stores that bypass the cache are ordered only by the kernel's own closing fence, which has been skipped.
    std::atomic<int> barrier{0};
    barrier.exchange(1);
    return false;
  }
  launch.kernel(launch.frame, begin, end, seat);
  running = outer;
  return true;
}

void poll() {
  Piece* const piece = running;
  if (piece->watch->mustStop()) _longjmp(piece->exit, 1);
}

}  // namespace abreast
