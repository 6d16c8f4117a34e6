#include "pool/schedule.h"

#include <algorithm>
#include <new>

#include "pool/task_stepper.h"

namespace abreast {
namespace {

// A part is stepped over piece ordinals, one at a time, so that pieces stay aligned and no remainder arises. Its
// tokens are implicit: whoever is working simply comes back for more.
constexpr TaskStepper kPartStepper(1);

int64_t countPieces(const Launch& launch) { return (launch.end - launch.begin - 1) / launch.chunk + 1; }

void runPiece(const Launch& launch, int64_t ordinal, int seat) {
  const int64_t begin = launch.begin + ordinal * launch.chunk;
  launch.kernel(launch.frame, begin, begin + std::min(launch.chunk, launch.end - begin), seat);
}

}  // namespace

bool runIfTrivial(const Launch& launch) {
  if (launch.begin >= launch.end) return true;
  if (launch.threads > 1 && launch.end - launch.begin > launch.chunk) return false;
  launch.kernel(launch.frame, launch.begin, launch.end, 0);
  return true;
}

void runAlone(const Launch& launch) {
  const int64_t pieces = countPieces(launch);
  for (int64_t ordinal = 0; ordinal < pieces; ordinal++) runPiece(launch, ordinal, 0);
}

bool Schedule::reset(const Launch& launch) {
  const int64_t pieces = countPieces(launch);
  launch_ = launch;
  seats_ = static_cast<int>(std::min<int64_t>(launch.threads, pieces));
  if (seats_ > capacity_) {
    parts_.reset(new (std::nothrow) Part[seats_]);
    capacity_ = parts_ ? seats_ : 0;
    if (!parts_) return false;
  }

  const int64_t share = pieces / seats_;
  const int64_t extra = pieces % seats_;
  for (int seat = 0; seat < seats_; seat++) {
    Part& part = parts_[seat];
    part.first = seat * share + std::min<int64_t>(seat, extra);
    part.count = share + (seat < extra ? 1 : 0);
    kPartStepper.start(part.count, part.cursor, 1);
  }
  unfinished_.store(pieces, std::memory_order_relaxed);
  return true;
}

// Cursors only grow, so a part that was seen empty stays empty, and one round over the parts is enough.
bool Schedule::work(int seat) {
  for (int visited = 0, owner = seat; visited < seats_; visited++, owner = owner + 1 < seats_ ? owner + 1 : 0) {
    const int64_t ran = drain(parts_[owner], seat);
    if (ran > 0 && unfinished_.fetch_sub(ran) == ran) return true;
  }
  return false;
}

int64_t Schedule::drain(Part& part, int seat) const {
  int64_t ran = 0;
  // Looking first keeps the line of an empty part shared while every seat passes by.
  while (part.cursor.load(std::memory_order_relaxed) < part.count) {
    const int64_t index = kPartStepper.next(part.count, part.cursor, 1).index;
    if (index >= part.count) break;
    runPiece(launch_, part.first + index, seat);
    ran++;
  }
  return ran;
}

}  // namespace abreast
