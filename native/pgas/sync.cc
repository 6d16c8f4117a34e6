#include "pgas/sync.h"

#include <algorithm>
#include <limits>

#include "pgas/control.h"
#include "pgas/error.h"

namespace abreast::pgas {
namespace {

constexpr const char* kCallNames[] = {"barrier()",
                                      "sharedArray()",
                                      "allAlloc()",
                                      "allFree()",
                                      "allLockAlloc()",
                                      "a call on an atomic domain",
                                      "broadcast()",
                                      "scatter()",
                                      "gather()",
                                      "gatherAll()",
                                      "exchange()",
                                      "permute()",
                                      "reduce()",
                                      "prefixReduce()",
                                      "allReduce()",
                                      "spmd()",
                                      "the end of its program"};

// A token has two words for each thing that must agree: the number and its negation, each above the thread that gave
// it. Their maxima then give the highest and the lowest number, and a thread for each.
enum Field { kCall = 0, kSignature = 2, kValue = 4 };
constexpr int64_t kThreadSpan = 1 << 20;
constexpr int64_t kAbsent = std::numeric_limits<int64_t>::min();

struct Claim {
  int64_t number, thread;
};

void setField(Token& token, Field field, int64_t number, int thread) {
  token[field] = number * kThreadSpan + thread;
  token[field + 1] = -number * kThreadSpan + thread;
}

std::pair<Claim, Claim> extremesOf(const Token& token, Field field) {
  const auto claimOf = [](int64_t word, int sign) {
    const int64_t thread = word & (kThreadSpan - 1);
    return Claim{(word - thread) / kThreadSpan * sign, thread};
  };
  return {claimOf(token[field + 1], -1), claimOf(token[field], 1)};
}

constexpr uint32_t kRetired = ~uint32_t{0};

Error freedLock() { return Error("ERR_UPC_USE_AFTER_FREE", "The lock has been freed"); }

}  // namespace

// Tells the other threads what this one waits for. Only a wait that lasts a tick pays for that.
class Sync::Blocked {
 public:
  Blocked(Sync& sync, int64_t cause) : sync_(sync), cause_(cause) {}
  ~Blocked() {
    if (isPublished_) publish(0);
  }

  void tick() {
    if (!isPublished_) publish(cause_);
    isPublished_ = true;
    sync_.poll_();
  }

 private:
  void publish(int64_t cause) {
    Transport& transport = sync_.transport_;
    transport.update(controlOf(transport, transport.me, offsetof(Control, blockedOn)), Width::k64, Update::kSwap,
                     cause);
  }

  Sync& sync_;
  const int64_t cause_;
  bool isPublished_ = false;
};

void Sync::arrive(Call call, Signature signature, std::optional<int32_t> value) {
  if (hasNotified_) {
    throw Error("ERR_UPC_BARRIER_ORDER", "Thread ", transport_.me, " reached ",
                call == Call::kBarrier ? "notify() or barrier()" : kCallNames[static_cast<int>(call)],
                " after notify(), with no wait() between");
  }
  Token token{0, 0, 0, 0, kAbsent, kAbsent};
  setField(token, kCall, static_cast<int>(call), transport_.me);
  setField(token, kSignature, signature.digest(), transport_.me);
  if (value) setField(token, kValue, *value, transport_.me);
  hasNotified_ = true;
  round_++;
  transport_.notify(token);
}

std::optional<int32_t> Sync::leave() {
  if (!hasNotified_) throw Error("ERR_UPC_BARRIER_ORDER", "wait() was called with no notify() before it");
  hasNotified_ = false;
  Blocked blocked(*this, round_);
  const Token token = transport_.wait([&blocked] { blocked.tick(); });

  const auto [call, otherCall] = extremesOf(token, kCall);
  if (call.number != otherCall.number) {
    const bool areBarriers = call.number == 0 && otherCall.number == static_cast<int>(Call::kExit);
    throw Error(areBarriers ? "ERR_UPC_BARRIER_MISMATCH" : "ERR_UPC_COLLECTIVE_MISMATCH", "Thread ", call.thread,
                " is at ", kCallNames[call.number], ", but thread ", otherCall.thread, " is at ",
                kCallNames[otherCall.number]);
  }
  if (const auto [one, other] = extremesOf(token, kSignature); one.number != other.number) {
    throw Error("ERR_UPC_COLLECTIVE_MISMATCH", "Threads ", std::min(one.thread, other.thread), " and ",
                std::max(one.thread, other.thread), " gave different arguments to ", kCallNames[call.number]);
  }
  if (token[kValue] == kAbsent) return std::nullopt;
  const auto [low, high] = extremesOf(token, kValue);
  if (low.number != high.number) {
    throw Error("ERR_UPC_BARRIER_MISMATCH", "Thread ", low.thread, " gave the barrier the value ", low.number,
                ", but thread ", high.thread, " gave ", high.number);
  }
  return static_cast<int32_t>(low.number);
}

void Sync::notify(std::optional<int32_t> value) { arrive(Call::kBarrier, {}, value); }

void Sync::wait(std::optional<int32_t> value) {
  const std::optional<int32_t> agreed = leave();
  if (value && agreed && *value != *agreed) {
    throw Error("ERR_UPC_BARRIER_MISMATCH", "wait() was given the value ", *value, ", but notify() was given ",
                *agreed);
  }
}

void Sync::agree(Call call, Signature signature) {
  arrive(call, signature, std::nullopt);
  leave();
}

// Mailboxes are used in turn, by round. All have read one before they notify the next round, and so before its reuse.
void Sync::share(Call call, Signature signature, Pattern pattern, int root, const void* mine, int64_t bytes,
                 void* all) {
  signature.add(bytes);
  if (hasNotified_ || bytes == 0) return agree(call, signature);
  if (transport_.hasCollectives()) {
    agree(call, signature);
    if (transport_.collective(pattern, root, all, mine, bytes)) return;
  }
  const int first = pattern == Pattern::kBroadcast ? root : 0, count = piecesReceived(pattern, root, transport_);
  for (int64_t done = 0; done < bytes; done += kMailboxBytes) {
    const int64_t piece = std::min(kMailboxBytes, bytes - done);
    const size_t mailbox = offsetof(Control, mailboxes) + (round_ & 1) * kMailboxBytes;
    transport_.put(controlOf(transport_, transport_.me, mailbox), static_cast<const std::byte*>(mine) + done, piece);
    agree(call, signature);
    for (int k = 0; k < count; k++) {
      transport_.get(static_cast<std::byte*>(all) + k * bytes + done, controlOf(transport_, first + k, mailbox), piece);
    }
  }
}

// Returns what the word held, so 0 is success.
uint32_t Sync::tryLock(Address word) {
  const uint32_t self = transport_.me + 1;
  const auto seen = static_cast<uint32_t>(transport_.compareSwap(word, Width::k32, 0, self));
  if (seen == kRetired) throw freedLock();
  if (seen == self) throw Error("ERR_UPC_LOCK_HELD", "Thread ", transport_.me, " already holds the lock");
  return seen;
}

bool Sync::attempt(Address word) { return tryLock(word) == 0; }

void Sync::lock(Address word) {
  Blocked blocked(*this, -(word.offset / 4 * transport_.threads + word.thread));
  while (const uint32_t seen = tryLock(word)) {
    transport_.waitWhile(word, seen, [&] {
      blocked.tick();
      if (!isHeldForEver(word, 0)) return;
      throw Error("ERR_UPC_DEADLOCK", "Thread ", transport_.me, " waits for a lock whose holder waits for thread ",
                  transport_.me, ": at a barrier, at the end of its program, or for another lock");
    });
  }
}

void Sync::lockBriefly(Address word) {
  while (const uint32_t seen = tryLock(word)) transport_.waitWhile(word, seen, poll_);
}

// Whether the holder waits for this thread, at a barrier or through other locks. A thread that does so cannot move on.
// So each link of the chain is read again once the rest is known to be stuck, and is then stuck too.
bool Sync::isHeldForEver(Address word, int depth) {
  const auto holderNow = [&] { return transport_.update(word, Width::k32, Update::kNone, 0); };
  const uint64_t seen = holderNow();
  if (seen == 0 || seen == kRetired || depth == transport_.threads) return false;
  const int holder = static_cast<int>(seen) - 1;
  if (holder == transport_.me) return true;

  const Address status = controlOf(transport_, holder, offsetof(Control, blockedOn));
  const auto causeNow = [&] { return static_cast<int64_t>(transport_.update(status, Width::k64, Update::kNone, 0)); };
  const int64_t cause = causeNow();
  const Address next{static_cast<int>(-cause % transport_.threads), -cause / transport_.threads * 4, word.region};
  const bool isStuck = cause < 0 ? isHeldForEver(next, depth + 1) : cause > round_;
  return isStuck && causeNow() == cause && holderNow() == seen;
}

void Sync::unlock(Address word) {
  const uint64_t self = transport_.me + 1;
  const uint64_t seen = transport_.compareSwap(word, Width::k32, self, 0);
  if (seen == self) return transport_.wakeOne(word);
  if (seen == kRetired) throw freedLock();
  throw Error("ERR_UPC_LOCK_NOT_HELD", "Thread ", transport_.me, " cannot unlock a lock that ",
              seen == 0 ? "no thread" : "thread " + std::to_string(seen - 1), " holds");
}

void Sync::retire(Address word) {
  transport_.update(word, Width::k32, Update::kSwap, kRetired);
  transport_.wakeOne(word);
}

Guard::Guard(Transport& transport, Sync& sync, int thread)
    : sync_(sync), word_(controlOf(transport, thread, offsetof(Control, guard))) {
  sync_.lockBriefly(word_);
}

}  // namespace abreast::pgas
