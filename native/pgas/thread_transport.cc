// A region's parts lie end to end, at `threads` times its offset. So one typed array can cover a whole shared array.
//
// The barrier: a thread writes its token and then the number of the round into a line of its own, and waits until every
// thread's line shows that round. Two lines are used in turn. A thread can reach round r + 2, and reuse a line, only
// after all have notified r + 1, and so have read round r. Arrivals are sequentially consistent, so the last thread to
// arrive sees all the others, and wakes them.
#include "pgas/thread_transport.h"

#include <sys/mman.h>

#include <algorithm>

#include "pgas/direct.h"
#include "pgas/error.h"
#include "pool/cores.h"

namespace abreast::pgas {
namespace {

constexpr std::chrono::milliseconds kTickPeriod{20};
constexpr int kOrder = __ATOMIC_SEQ_CST;

}  // namespace

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(std::shared_ptr<ThreadJob> job, int thread)
      : Transport(job->threads, thread, job->zones_), job_(std::move(job)), self_(job_->members_[thread]) {}

  std::byte* direct(Address at) override { return job_->sharesMemory_ || at.thread == me ? locate(at) : nullptr; }

  std::byte* directToAll(Region region) override {
    return job_->sharesMemory_ || threads == 1 ? locate({0, region.offset, region}) : nullptr;
  }

  std::shared_ptr<void> memory() override { return job_; }

  void get(void* to, Address from, int64_t bytes) override { copyBytes(to, locate(from), bytes); }
  void put(Address to, const void* from, int64_t bytes) override { copyBytes(locate(to), from, bytes); }
  void fill(Address to, uint8_t value, int64_t bytes) override {
    fillBytes(locate(to), value, bytes, Mapping::kPrivate);
  }

  // An update that releases and acquires is a full fence too, and ThreadSanitizer understands it.
  void fence() override {
#ifdef __SANITIZE_THREAD__
    job_->waitingOnWords_.fetch_add(0);
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  }

  uint64_t update(Address word, Width width, Update update, uint64_t operand) override {
    return updateWord(locate(word), width, update, operand);
  }

  uint64_t compareSwap(Address word, Width width, uint64_t expected, uint64_t desired) override {
    return compareSwapWord(locate(word), width, expected, desired);
  }

  void waitWhile(Address word, uint32_t value, const Tick& tick) override {
    struct Listing {
      ThreadTransport& transport;
      ~Listing() {
        transport.self_.awaited.store(nullptr);
        transport.job_->waitingOnWords_.fetch_sub(1);
      }
    } listing{*this};
    const auto* address = reinterpret_cast<const uint32_t*>(locate(word));
    job_->waitingOnWords_.fetch_add(1);
    self_.awaited.store(address);
    waitUntil([&] { return __atomic_load_n(address, kOrder) != value; }, tick);
  }

  void wakeOne(Address word) override {
    if (job_->waitingOnWords_.load() == 0) return;
    for (int k = 1; k < threads; k++) {
      ThreadJob::Member& member = job_->members_[(me + k) % threads];
      if (member.awaited.load() == locate(word)) return member.sleeper.wake();
    }
  }

  void notify(const Token& token) override {
    ThreadJob::Arrival& arrival = self_.arrivals[++round_ & 1];
    arrival.token = token;
    arrival.round.store(round_);
    arrived_ = 0;
    if (!haveAllArrived()) return;
    for (ThreadJob::Member& member : job_->members_) member.sleeper.wake();
  }

  Token wait(const Tick& tick) override {
    waitUntil([this] { return haveAllArrived(); }, tick);
    Token merged = self_.arrivals[round_ & 1].token;
    for (const ThreadJob::Member& member : job_->members_) {
      const Token& token = member.arrivals[round_ & 1].token;
      for (size_t k = 0; k < merged.size(); k++) merged[k] = std::max(merged[k], token[k]);
    }
    return merged;
  }

  void abort() override { job_->abort(me); }

 private:
  std::byte* locate(Address at) const { return job_->heap_ + endToEnd(at, threads); }

  bool haveAllArrived() {
    while (arrived_ < threads && job_->members_[arrived_].arrivals[round_ & 1].round.load() == round_) arrived_++;
    return arrived_ == threads;
  }

  // A wait that is over anyway succeeds, so a thread gets as far as it would have without the failure.
  template <typename Ready>
  void waitUntil(Ready ready, const Tick& tick) {
    bool isReady = false;
    const auto isOver = [&] {
      const bool hasFailed = job_->firstToFail_.load() >= 0;
      return (isReady = ready()) || hasFailed;
    };
    self_.sleeper.waitUntil(isOver, job_->spins_, kTickPeriod, std::cref(tick));
    if (!isReady) throw Error("ERR_UPC_ABORTED", "The job was ended by thread ", job_->firstToFail_.load());
  }

  const std::shared_ptr<ThreadJob> job_;
  ThreadJob::Member& self_;
  uint64_t round_ = 0;
  // The threads below this are known to have reached the round.
  int arrived_ = 0;
};

ThreadJob::ThreadJob(int threads, int64_t heapBytes, bool sharesMemory)
    : threads(threads), sharesMemory_(sharesMemory), spins_(threads <= usableCores()), members_(threads) {
  // Address space may be limited, as by `ulimit -v`.
  for (Zones wanted = zonesFor(threads, heapBytes);; wanted = zonesOf(wanted.spread / 2, wanted.single / 2)) {
    zones_ = wanted;
    void* heap =
        mmap(nullptr, mappedBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    heap_ = static_cast<std::byte*>(heap);
    if (heap != MAP_FAILED) break;
    if (heapBytes > 0 || wanted.single <= kHugePage) {
      throw Error("ERR_UPC_OUT_OF_MEMORY", "Could not reserve ", mappedBytes(), " bytes for the shared heap");
    }
  }
#ifdef MADV_HUGEPAGE
  madvise(heap_ + zones_.control * threads, zones_.spread * threads, MADV_HUGEPAGE);
#endif
}

ThreadJob::~ThreadJob() { munmap(heap_, mappedBytes()); }

size_t ThreadJob::mappedBytes() const { return zones_.total() * threads; }

std::unique_ptr<Transport> ThreadJob::join(std::shared_ptr<ThreadJob> job, int thread) {
  return std::make_unique<ThreadTransport>(std::move(job), thread);
}

int ThreadJob::abort(int thread) {
  int none = -1;
  firstToFail_.compare_exchange_strong(none, thread);
  for (Member& member : members_) member.sleeper.wake();
  return firstToFail_.load();
}

}  // namespace abreast::pgas
