// The run time's own data, at the start of each thread's heap. All zeros is its first state. It is reached through the
// transport like any other memory, so these structs serve to give offsets.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pgas/transport.h"

namespace abreast::pgas {

// One stretch of a zone. Links are numbers of records, and 0 is none.
struct Record {
  enum State : int32_t { kSpare, kFree, kLive, kRetired };

  int64_t offset, bytes;
  int32_t below, above;
  int32_t previous, next;  // In the list of free stretches, or of spare records.
  State state;
  int32_t holders;
  uint64_t holderBits;  // Bit t mod 64 is set for each thread t that has held it.
  int64_t generation;
  int64_t total, blockBytes, partBytes;
};

struct ArenaHead {
  int32_t firstFree, firstSpare;
  int32_t lastRecord;
};

constexpr int32_t kRecords = 1 << 20;
constexpr uint64_t kNoticesKept = 1024;
constexpr int64_t kMailboxBytes = 32 << 10;

struct Arena {
  alignas(64) uint32_t lock;
  ArenaHead head;
  Record records[kRecords];
};

struct Control {
  // What this thread has been waiting for since a tick or more: 0, a barrier's round, or minus a lock's number.
  alignas(64) int64_t blockedOn;
  // Counts the times that another thread freed an object which this one may hold.
  alignas(64) uint64_t notices;
  // The latest of those objects, in a ring.
  int64_t freed[kNoticesKept];
  // Held to use `freed`, and during a strict access to one of this thread's elements that is wider than a word.
  alignas(64) uint32_t guard;
  alignas(64) std::byte mailboxes[2][kMailboxBytes];
  Arena single;
  Arena spread;  // Only thread 0's is used.
};

inline Address controlOf(const Transport& transport, int thread, size_t offset) {
  return {thread, static_cast<int64_t>(offset), {0, transport.zones.control}};
}

inline Region singleZoneOf(const Transport& transport) {
  return {transport.zones.control + transport.zones.spread, transport.zones.single};
}

template <typename T>
T read(Transport& transport, Address at) {
  T value;
  transport.get(&value, at, sizeof value);
  return value;
}

template <typename T>
void write(Transport& transport, Address at, const T& value) {
  transport.put(at, &value, sizeof value);
}

}  // namespace abreast::pgas
