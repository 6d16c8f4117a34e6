// The transport for threads of one process.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "pgas/transport.h"
#include "pool/sleeper.h"

namespace abreast::pgas {

// What the threads of one job share. Its heap is address space that is reserved at once, and backed as it is touched.
class ThreadJob {
 public:
  // `heapBytes` bounds each zone of each thread, and 0 leaves that to the machine's memory. Without `sharesMemory`, a
  // thread gets direct addresses only for its own heap, as on a cluster.
  ThreadJob(int threads, int64_t heapBytes, bool sharesMemory);
  ~ThreadJob();

  // Each thread joins once.
  static std::unique_ptr<Transport> join(std::shared_ptr<ThreadJob> job, int thread);

  // Returns the thread that was the first to fail.
  int abort(int thread);

  const int threads;

 private:
  friend class ThreadTransport;

  struct alignas(64) Arrival {
    std::atomic<uint64_t> round{0};
    Token token{};
  };

  struct Member {
    Arrival arrivals[2];
    alignas(64) std::atomic<const void*> awaited{nullptr};
    Sleeper sleeper;
  };

  size_t mappedBytes() const;

  const bool sharesMemory_;
  const bool spins_;
  Zones zones_;
  std::byte* heap_;
  std::vector<Member> members_;
  std::atomic<int> firstToFail_{-1};
  alignas(64) std::atomic<int> waitingOnWords_{0};
};

}  // namespace abreast::pgas
