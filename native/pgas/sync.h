// One thread's barriers and locks. They notice threads that disagree, and waits that can never end.
#pragma once

#include <initializer_list>
#include <optional>

#include "pgas/transport.h"

namespace abreast::pgas {

// Why a thread is at a barrier. lib/upc/native.ts has the same list.
enum class Call {
  kBarrier,
  kSharedArray,
  kAllAlloc,
  kAllFree,
  kAllLockAlloc,
  kAtomicDomain,
  kBroadcast,
  kScatter,
  kGather,
  kGatherAll,
  kExchange,
  kPermute,
  kReduce,
  kPrefixReduce,
  kAllReduce,
  kSpmd,
  kExit,
};

// A digest of the arguments that must be the same on all threads.
class Signature {
 public:
  Signature(std::initializer_list<int64_t> arguments = {}) {
    for (const int64_t argument : arguments) add(argument);
  }

  void add(int64_t argument) {
    hash_ = (hash_ ^ static_cast<uint64_t>(argument)) * 0x9e3779b97f4a7c15 + 1;
    hash_ ^= hash_ >> 29;
  }

  int64_t digest() const { return static_cast<int64_t>(hash_ >> 24); }

 private:
  uint64_t hash_ = 0;
};

// How many threads' pieces `Sync::share` gives this thread.
inline int piecesReceived(Pattern pattern, int root, const Transport& transport) {
  if (pattern == Pattern::kBroadcast) return 1;
  return pattern == Pattern::kGather && root != transport.me ? 0 : transport.threads;
}

class Sync {
 public:
  // `poll` is called during long waits, and ends one by throwing.
  Sync(Transport& transport, Tick poll) : transport_(transport), poll_(std::move(poll)) {}

  void notify(std::optional<int32_t> value);
  void wait(std::optional<int32_t> value);

  // A barrier inside a collective. It throws on every thread unless all make the same call with the same arguments.
  void agree(Call call, Signature signature = {});
  // The same, and `all` gets the `bytes` that the root gave, or those that each thread gave, end to end. The pattern is
  // a broadcast or one of the two gathers.
  void share(Call call, Signature signature, Pattern pattern, int root, const void* mine, int64_t bytes, void* all);

  // A lock is a 32-bit word in the zone of single objects, which holds its holder plus one.
  void lock(Address word);
  bool attempt(Address word);
  void unlock(Address word);
  // Makes every later use an error, and the present waits too.
  void retire(Address word);

  // For the run time's own locks, which are never held during another wait.
  void lockBriefly(Address word);

 private:
  class Blocked;

  void arrive(Call call, Signature signature, std::optional<int32_t> value);
  // Returns the value that the threads agreed on, if any gave one.
  std::optional<int32_t> leave();

  uint32_t tryLock(Address word);
  bool isHeldForEver(Address word, int depth);

  Transport& transport_;
  const Tick poll_;
  int64_t round_ = 0;
  bool hasNotified_ = false;
};

// Holds the `guard` of a thread's `Control`. No other lock may be taken meanwhile.
class Guard {
 public:
  Guard(Transport& transport, Sync& sync, int thread);
  ~Guard() { sync_.unlock(word_); }
  Guard(const Guard&) = delete;

 private:
  Sync& sync_;
  const Address word_;
};

}  // namespace abreast::pgas
