// Ranks on one host map one heap, laid out as that of threads, and need no message. The barrier is as theirs too, in
// two lines for each rank before the heap, but a rank polls where a thread would be woken.
#include <algorithm>
#include <atomic>

#include "mpi/segment.h"
#include "mpi/transports.h"
#include "pgas/direct.h"

namespace abreast::mpi {
namespace {

using namespace pgas;

struct alignas(64) Arrival {
  std::atomic<uint64_t> round;
  Token token;
};

int64_t headBytes() { return roundedUp(2 * sizeof(Arrival) * world().size, kHugePage); }

class HostTransport final : public Transport {
 public:
  HostTransport(std::shared_ptr<Segment> segment, Zones zones)
      : Transport(world().size, world().rank, zones),
        segment_(std::move(segment)),
        arrivals_(reinterpret_cast<Arrival*>(segment_->start())),
        heap_(segment_->start() + headBytes()) {}

  std::byte* direct(Address at) override { return heap_ + endToEnd(at, threads); }
  std::byte* directToAll(Region region) override { return direct({0, region.offset, region}); }
  std::shared_ptr<void> memory() override { return segment_; }

  void get(void* to, Address from, int64_t bytes) override { copyBytes(to, direct(from), bytes); }
  void put(Address to, const void* from, int64_t bytes) override { copyBytes(direct(to), from, bytes); }
  void fill(Address to, uint8_t value, int64_t bytes) override {
    fillBytes(direct(to), value, bytes, Mapping::kShared);
  }
  void fence() override { std::atomic_thread_fence(std::memory_order_seq_cst); }

  uint64_t update(Address word, Width width, Update update, uint64_t operand) override {
    return updateWord(direct(word), width, update, operand);
  }

  uint64_t compareSwap(Address word, Width width, uint64_t expected, uint64_t desired) override {
    return compareSwapWord(direct(word), width, expected, desired);
  }

  void waitWhile(Address word, uint32_t value, const Tick& tick) override {
    for (Patience patience(kIdle, tick); update(word, Width::k32, Update::kNone, 0) == value;) patience.pause();
  }

  void wakeOne(Address) override {}

  void notify(const Token& token) override {
    round_++;
    arrivalOf(me).token = token;
    arrivalOf(me).round.store(round_);
  }

  Token wait(const Tick& tick) override {
    Patience patience(kIdle, tick);
    Token merged = arrivalOf(me).token;
    for (int thread = 0; thread < threads; thread++) {
      const Arrival& arrival = arrivalOf(thread);
      while (arrival.round.load() != round_) patience.pause();
      for (size_t k = 0; k < merged.size(); k++) merged[k] = std::max(merged[k], arrival.token[k]);
    }
    return merged;
  }

  // The process is about to exit, and that ends the job.
  void abort() override {}

 private:
  Arrival& arrivalOf(int thread) const { return arrivals_[2 * thread + (round_ & 1)]; }

  const std::shared_ptr<Segment> segment_;
  Arrival* const arrivals_;
  std::byte* const heap_;
  uint64_t round_ = 0;
};

}  // namespace

Job openOnHost(int64_t heapBytes) {
  const Zones own = zonesFor(world().size, heapBytes);
  const Zones zones = zonesOf(leastOf(own.spread, world().comm), leastOf(own.single, world().comm));
  const auto segment = Segment::share(world().comm, headBytes() + zones.total() * world().size);
  if (!segment) return {};
  return {std::make_unique<HostTransport>(segment, zones), [] {}};
}

}  // namespace abreast::mpi
