// All that one thread of a job needs from the machinery under it. A transport moves bytes and waits. It checks nothing:
// allocation, locks, collectives and every error of the program's are written once, above it.
//
// Each thread has a heap of the same size, which starts as zeros.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace abreast::pgas {

// The same range of offsets on every thread. Regions that are in use together do not overlap.
struct Region {
  int64_t offset;
  int64_t bytes;
};

// `thread` and `offset` name a byte. Its region lets a transport keep a region's parts side by side, and may be
// ignored.
struct Address {
  int thread;
  int64_t offset;
  Region region;

  Address operator+(int64_t bytes) const { return {thread, offset + bytes, region}; }
};

// The heap has three zones, in this order.
struct Zones {
  int64_t control;
  int64_t spread;  // For objects that have a part on every thread.
  int64_t single;  // For objects on one thread.

  int64_t total() const { return control + spread + single; }
};

// `unit` is a power of two.
inline int64_t roundedUp(int64_t bytes, int64_t unit) { return (bytes + unit - 1) & -unit; }

// One of many transfers that travel together.
struct Piece {
  Address shared;
  std::byte* local;
  int64_t bytes;
};

enum class Direction { kGet, kPut };

// Who sends what to whom, as in MPI's collectives of these names.
enum class Pattern { kBroadcast, kScatter, kGather, kGatherAll, kExchange };

// What each thread brings to a barrier. All leave with the maximum of each word.
using Token = std::array<int64_t, 6>;

// A long wait calls this every few milliseconds. It may throw, and may use the transport, but not to wait.
using Tick = std::function<void()>;

enum class Width { k32 = 4, k64 = 8 };
enum class Update { kNone, kSwap, kAdd, kAnd, kOr, kXor };

class Transport {
 public:
  Transport(int threads, int me, Zones zones) : threads(threads), me(me), zones(zones) {}
  virtual ~Transport() = default;

  const int threads;
  const int me;
  const Zones zones;

  // Where this thread can load and store that byte and the rest of its part. Null if it cannot, which is never so for
  // its own heap.
  virtual std::byte* direct(Address at) = 0;
  // The same for all the parts of a region, if they lie end to end in thread order.
  virtual std::byte* directToAll(Region region) = 0;
  // Keeps those addresses valid, even after the transport has gone.
  virtual std::shared_ptr<void> memory() = 0;

  // These are complete, for the caller, on return. An aligned transfer of 1, 2, 4 or 8 bytes is not torn.
  virtual void get(void* to, Address from, int64_t bytes) = 0;
  virtual void put(Address to, const void* from, int64_t bytes) = 0;
  virtual void fill(Address to, uint8_t value, int64_t bytes) = 0;
  // Makes the caller's earlier accesses visible to all before its later ones.
  virtual void fence() = 0;

  // These are atomic against each other, act as fences, and return the old value.
  virtual uint64_t update(Address word, Width width, Update update, uint64_t operand) = 0;
  virtual uint64_t compareSwap(Address word, Width width, uint64_t expected, uint64_t desired) = 0;

  // Waits while a 32-bit word holds `value`, and may return sooner. Whoever changes the word then calls `wakeOne`.
  virtual void waitWhile(Address word, uint32_t value, const Tick& tick) = 0;
  virtual void wakeOne(Address word) = 0;

  // The two halves of a barrier, which the caller alternates. A fence comes before the first and after the second.
  virtual void notify(const Token& token) = 0;
  virtual Token wait(const Tick& tick) = 0;

  // Ends the job because of this thread. From then on, every wait throws.
  virtual void abort() = 0;

  // The rest are for a transport whose messages are dear.

  virtual bool hasCollectives() const { return false; }
  // Collective, and called only after a barrier. `bytes` is the size of one thread's piece, and an address that the
  // pattern does not use on this thread may be null. Gives false, on every thread, if the caller must make the copies.
  virtual bool collective(Pattern, int /*root*/, void* /*to*/, const void* /*from*/, int64_t /*bytes*/) {
    return false;
  }

  // Those of one thread are together, in rising order, and lie as far apart in local memory as they do there.
  virtual void transferAll(Direction direction, const std::vector<Piece>& pieces) {
    for (const auto& [shared, local, bytes] : pieces) {
      direction == Direction::kGet ? get(local, shared, bytes) : put(shared, local, bytes);
    }
  }

  // Room for all the parts of a region, end to end. This thread's part is the part itself, and the rest is private
  // memory. Null if there can be none.
  virtual std::shared_ptr<std::byte> mirror(Region) { return nullptr; }
  // A spread object starts and ends at multiples of this, if it is to have a mirror, which uses the padding.
  virtual int64_t granule() const { return 1; }
};

}  // namespace abreast::pgas
