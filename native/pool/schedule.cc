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

bool runPiece(const Launch& launch, int64_t ordinal, int seat, Watch& watch) {
  const int64_t begin = launch.begin + ordinal * launch.chunk;
  return runWatched(launch, begin, begin + std::min(launch.chunk, launch.end - begin), seat, watch);
}

}  // namespace

bool runIfTrivial(const Launch& launch, Watch& watch) {
  if (launch.begin >= launch.end) return true;
  if (launch.threads > 1 && launch.end - launch.begin > launch.chunk) return false;
  runWatched(launch, launch.begin, launch.end, 0, watch);
  return true;
}

void runAlone(const Launch& launch, Watch& watch) {
  const int64_t pieces = countPieces(launch);
  for (int64_t ordinal = 0; ordinal < pieces && !watch.mustStop(); ordinal++) runPiece(launch, ordinal, 0, watch);
}

class Schedule::Seat final : public Watch {
 public:
  Seat(Schedule& schedule, Watch* own) : schedule_(schedule), own_(own) {}

  bool mustStop() override {
    if (own_ && own_->mustStop()) schedule_.stop();
    return schedule_.stopped();
  }
  bool mustLeave() override { return own_ && !schedule_.stopped() && own_->mustLeave(); }

 private:
  Schedule& schedule_;
  Watch* const own_;
};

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
  stopped_.store(false, std::memory_order_relaxed);
  unfinished_.store(pieces, std::memory_order_relaxed);
  return true;
}

// A part that was seen empty stays empty, so one round over the parts is enough.
bool Schedule::work(int seat, Watch* watch) {
  Seat own(*this, watch);
  for (int visited = 0, owner = seat; visited < seats_; visited++, owner = owner + 1 < seats_ ? owner + 1 : 0) {
    const int64_t counted = drain(parts_[owner], seat, own);
    if (counted > 0 && unfinished_.fetch_sub(counted) == counted) return true;
  }
  return false;
}

int64_t Schedule::drain(Part& part, int seat, Seat& watch) const {
  int64_t counted = 0;
  // Looking first keeps the line of an empty part shared while every seat passes by.
  while (part.cursor.load(std::memory_order_relaxed) < part.count && !watch.mustLeave()) {
    if (watch.mustStop()) {
      // One exchange claims all that is left, so each piece is still counted by exactly one seat.
      return counted + std::max<int64_t>(part.count - part.cursor.exchange(part.count, std::memory_order_relaxed), 0);
    }
    const int64_t index = kPartStepper.next(part.count, part.cursor, 1).index;
    if (index >= part.count) break;
    runPiece(launch_, part.first + index, seat, watch);
    counted++;
  }
  return counted;
}

bool Schedule::hasUnclaimed() const {
  return std::any_of(parts_.get(), parts_.get() + seats_,
                     [](const Part& part) { return part.cursor.load(std::memory_order_relaxed) < part.count; });
}

int64_t Schedule::done() const {
  return std::min((countPieces(launch_) - unfinished_.load()) * launch_.chunk, launch_.end - launch_.begin);
}

}  // namespace abreast
