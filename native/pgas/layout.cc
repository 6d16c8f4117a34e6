#include "pgas/layout.h"

#include <algorithm>
#include <cmath>

#include "pgas/error.h"

namespace abreast::pgas {
namespace {

__extension__ using Wide = __int128;

int64_t floorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0); }

int64_t exact(Wide value, const char* what) {
  if (value < -kMaxExact || value > kMaxExact) throw Error("ERR_UPC_OVERFLOW", what, " is 2^53 or more in size");
  return static_cast<int64_t>(value);
}

bool isIntegerIn(double value, int64_t min, int64_t max) {
  return value >= static_cast<double>(min) && value <= static_cast<double>(max) && value == std::trunc(value);
}

}  // namespace

Pointer Layout::advance(Pointer p, int64_t steps) const {
  Wide elements = steps;
  if (block > 0) {
    const int64_t blocks = floorDiv(p.phase + steps, block);
    const int64_t rounds = floorDiv(p.thread + blocks, threads);
    const int64_t phase = p.phase + steps - blocks * block;
    elements = Wide{rounds} * block + phase - p.phase;
    p = {p.thread + blocks - rounds * threads, phase, p.offset};
  }
  return {p.thread, p.phase, exact(p.offset + elements * elemSize, "The pointer's offset")};
}

int64_t Layout::diff(Pointer p, Pointer q) const {
  const int64_t phases = p.phase - q.phase;
  const int64_t whole = (p.offset - q.offset) / elemSize - phases;
  if ((p.offset - q.offset) % elemSize != 0 || (block > 0 ? whole % block != 0 : p.thread != q.thread)) {
    throw Error("ERR_UPC_UNRELATED_POINTERS", "No number of steps leads from one pointer to the other and its phase");
  }
  return exact(block > 0 ? Wide{whole} * threads + Wide{p.thread - q.thread} * block + phases : whole,
               "The pointers' difference");
}

int64_t Layout::countOn(int64_t thread, int64_t length) const {
  if (block == 0) return thread == 0 ? length : 0;
  const int64_t blocks = length / block;
  const int64_t edge = blocks % threads;
  return blocks / threads * block + (thread < edge ? block : thread == edge ? length % block : 0);
}

int64_t Layout::phaseAfterCast(int64_t phase, const Layout& to) const {
  if (to.elemSize == 0) return phase;
  if (elemSize > 0) return block == to.block && elemSize == to.elemSize ? phase : 0;
  if (to.block <= 1) return 0;
  if (phase < to.block) return phase;
  throw Error("ERR_UPC_INVALID_CAST", "A generic pointer of phase ", phase, " cannot take the block size ", to.block,
              ". Call resetPhase() first");
}

Pointer Layout::checked(double thread, double phase, double offset) const {
  const int64_t lastPhase = elemSize == 0 ? kMaxExact : std::max<int64_t>(block - 1, 0);
  const auto check = [](double value, const char* name, int64_t min, int64_t max) {
    if (isIntegerIn(value, min, max)) return static_cast<int64_t>(value);
    throw Error("ERR_OUT_OF_RANGE", "A pointer's ", name, " must be an integer from ", min, " to ", max);
  };
  return {check(thread, "thread", 0, threads - 1), check(phase, "phase", 0, lastPhase),
          check(offset, "offset", -kMaxExact, kMaxExact)};
}

}  // namespace abreast::pgas
