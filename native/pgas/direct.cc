#include "pgas/direct.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "pgas/control.h"

namespace abreast::pgas {
namespace {

// A job reserves no more than this for the objects that are on one thread, which leaves room for many jobs.
constexpr int64_t kMostReserved = int64_t{1} << 38;
constexpr int kOrder = __ATOMIC_SEQ_CST;

template <typename Word>
bool copiedAs(void* to, const void* from, int64_t bytes) {
  if (bytes != sizeof(Word) || (reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % sizeof(Word)) {
    return false;
  }
  const Word word = __atomic_load_n(static_cast<const Word*>(from), __ATOMIC_RELAXED);
  __atomic_store_n(static_cast<Word*>(to), word, __ATOMIC_RELAXED);
  return true;
}

template <typename Word>
Word updateAs(std::byte* address, Update update, Word operand) {
  Word* word = reinterpret_cast<Word*>(address);
  switch (update) {
    case Update::kSwap:
      return __atomic_exchange_n(word, operand, kOrder);
    case Update::kAdd:
      return __atomic_fetch_add(word, operand, kOrder);
    case Update::kAnd:
      return __atomic_fetch_and(word, operand, kOrder);
    case Update::kOr:
      return __atomic_fetch_or(word, operand, kOrder);
    case Update::kXor:
      return __atomic_fetch_xor(word, operand, kOrder);
    case Update::kNone:
      break;
  }
  return __atomic_load_n(word, kOrder);
}

template <typename Word>
Word compareSwapAs(std::byte* address, Word expected, Word desired) {
  __atomic_compare_exchange_n(reinterpret_cast<Word*>(address), &expected, desired, false, kOrder, kOrder);
  return expected;
}

}  // namespace

Zones zonesOf(int64_t spread, int64_t single) {
  return {roundedUp(sizeof(Control), kHugePage), roundedUp(spread, kHugePage), roundedUp(single, kHugePage)};
}

Zones zonesFor(int threads, int64_t heapBytes) {
  if (heapBytes > 0) return zonesOf(heapBytes, heapBytes);
  const int64_t machine = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return zonesOf(machine / threads, std::min(machine, kMostReserved / threads));
}

void copyBytes(void* to, const void* from, int64_t bytes) {
  if (copiedAs<uint64_t>(to, from, bytes) || copiedAs<uint32_t>(to, from, bytes)) return;
  if (!copiedAs<uint16_t>(to, from, bytes) && bytes > 0) std::memmove(to, from, bytes);
}

void fillBytes(std::byte* start, uint8_t value, int64_t bytes, [[maybe_unused]] Mapping mapping) {
#ifdef __linux__
  const int64_t head = -reinterpret_cast<uintptr_t>(start) & (kHugePage - 1);
  const int64_t pages = (bytes - head) & -kHugePage;
  const int advice = mapping == Mapping::kShared ? MADV_REMOVE : MADV_DONTNEED;
  if (value == 0 && pages > 0 && madvise(start + head, pages, advice) == 0) {
    std::memset(start + head + pages, 0, bytes - head - pages);
    bytes = head;
  }
#endif
  std::memset(start, value, bytes);
}

uint64_t updateWord(std::byte* word, Width width, Update update, uint64_t operand) {
  return width == Width::k32 ? updateAs<uint32_t>(word, update, operand) : updateAs<uint64_t>(word, update, operand);
}

uint64_t compareSwapWord(std::byte* word, Width width, uint64_t expected, uint64_t desired) {
  return width == Width::k32 ? compareSwapAs<uint32_t>(word, expected, desired)
                             : compareSwapAs<uint64_t>(word, expected, desired);
}

}  // namespace abreast::pgas
