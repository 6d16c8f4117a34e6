// Splits a range into chunks without queueing them. A task is only a token that says "one more chunk is there":
// whoever redeems one claims the next chunk from a shared cursor, and learns how many tokens to make in turn.
// Over a whole range there is exactly one token for each full chunk, and at most `workers` of them wait at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <type_traits>

namespace abreast {

class TaskStepper {
 public:
  struct Step {
    int64_t index;
    int64_t ncreate;
  };

  // Consecutive tokens, numbered from 0 in the order in which they are made.
  struct Tokens {
    int64_t first;
    int64_t count;
  };

  // `workers` is at least 1.
  explicit constexpr TaskStepper(int64_t workers) : workers_(workers), fanOut_(fanOutFor(workers)) {}

  // The caller handles the remainder [0, index) itself. It must publish the cursor along with the first token.
  template <typename Index>
  Step start(int64_t length, std::atomic<Index>& cursor, int64_t chunk) const {
    const int64_t remainder = length % chunk;
    cursor.store(static_cast<Index>(remainder), std::memory_order_relaxed);
    return {remainder, length >= chunk ? 1 : 0};
  }

  // Claims [index, index + chunk). A claim made after the last chunk has gone gets an index of at least `length`.
  //
  // Read-modify-writes of one location are totally ordered whatever their memory order, so each claim gets an index
  // of its own. The rest is a function of that index. The cursor publishes no data, so relaxed order is enough.
  template <typename Index>
  Step next(int64_t length, std::atomic<Index>& cursor, int64_t chunk) const {
    const Index claimed = cursor.fetch_add(static_cast<Index>(chunk), std::memory_order_relaxed);
    // Unsigned, so that a 32-bit cursor which is pushed past its top still reads as past the end.
    const auto index = static_cast<int64_t>(static_cast<std::make_unsigned_t<Index>>(claimed));
    return {index, tokensOf(index / chunk, length / chunk).count};
  }

  // The tokens that claim number `claim` makes, of `chunks` claims in all. Token t pays for claim t, so these are the
  // children of `claim` in a tree that reaches every claim.
  constexpr Tokens tokensOf(int64_t claim, int64_t chunks) const {
    const int64_t left = chunks - claim;
    if (left <= 0) return {chunks, 0};
    const int64_t waiting = std::min({(fanOut_ - 1) * claim + 1, left, workers_});
    return {claim + waiting, std::min(fanOut_, std::min(left, workers_ + 1) - waiting)};
  }

 private:
  static constexpr int64_t fanOutFor(int64_t workers) {
    const int log2 = 63 - __builtin_clzll(static_cast<uint64_t>(workers));
    return log2 < 2 ? log2 + 1 : log2;
  }

  int64_t workers_;
  int64_t fanOut_;
};

}  // namespace abreast
