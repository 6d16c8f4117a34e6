// What the transports have in common: the sizes of a heap, and the operations on memory that is in direct reach.
#pragma once

#include "pgas/transport.h"

namespace abreast::pgas {

constexpr int64_t kHugePage = 2 << 20;

Zones zonesOf(int64_t spread, int64_t single);
// For so many threads on this machine. A `heapBytes` of 0 leaves it to the machine's memory.
Zones zonesFor(int threads, int64_t heapBytes);

// Where a byte is, if a region's parts lie end to end at `threads` times its offset.
inline int64_t endToEnd(Address at, int threads) {
  return at.region.offset * threads + at.thread * at.region.bytes + (at.offset - at.region.offset);
}

// An aligned word is not torn.
void copyBytes(void* to, const void* from, int64_t bytes);

enum class Mapping { kPrivate, kShared };
// Whole pages of zeros go back to the system. This is how freed objects stop costing memory.
void fillBytes(std::byte* start, uint8_t value, int64_t bytes, Mapping mapping);

uint64_t updateWord(std::byte* word, Width width, Update update, uint64_t operand);
uint64_t compareSwapWord(std::byte* word, Width width, uint64_t expected, uint64_t desired);

}  // namespace abreast::pgas
