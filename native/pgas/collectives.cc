// The collectives that move bytes, from section 7.4.2 of UPC 1.3. Each is a barrier, one thread's share of the copies,
// and a barrier. The arguments are checked after the first, where they are known to be the same on all threads, so that
// all throw or none does.
#include <algorithm>

#include "pgas/error.h"
#include "pgas/runtime.h"

namespace abreast::pgas {
namespace {

// A source or a destination: so many bytes on its own thread, or on every thread.
struct Side {
  Place place;
  int64_t bytes;
  bool isSpread;

  Place on(int thread) const { return {place.id, isSpread ? thread : place.thread, place.at}; }
};

bool overlap(const Side& a, const Side& b) {
  return a.place.id == b.place.id && (a.isSpread || b.isSpread || a.place.thread == b.place.thread) &&
         a.place.at < b.place.at + b.bytes && b.place.at < a.place.at + a.bytes;
}

Pattern patternOf(Call call) {
  static_assert(int(Call::kExchange) - int(Call::kBroadcast) == int(Pattern::kExchange));
  return static_cast<Pattern>(static_cast<int>(call) - static_cast<int>(Call::kBroadcast));
}

void checkPermutation(const int32_t* permutation, int threads) {
  std::vector<bool> isTaken(threads);
  for (int k = 0; k < threads; k++) {
    const int32_t target = permutation[k];
    if (target < 0 || target >= threads || isTaken[target]) {
      throw Error("ERR_UPC_INVALID_PERMUTATION", "perm must name each thread once, but element ", k, " is ", target);
    }
    isTaken[target] = true;
  }
}

}  // namespace

ObjectId Runtime::allocateTogether(Call call, Signature signature, const std::function<ObjectId()>& allocate) {
  sync.agree(call, signature);
  Object object{};
  if (const ObjectId id = transport.me == 0 ? allocate() : 0) object = heap.holdForAll(id);
  sync.share(call, {}, Pattern::kBroadcast, 0, &object, sizeof object, &object);
  if (object.id != 0) heap.adopt(object);
  sync.agree(call);
  return object.id;
}

void Runtime::relocate(Call call, Place to, Place from, int64_t bytes, const int32_t* permutation) {
  const int threads = transport.threads, me = transport.me;
  Signature signature{to.id, to.thread, to.at, from.id, from.thread, from.at, bytes};
  if (call == Call::kPermute) std::for_each(permutation, permutation + threads, [&](int t) { signature.add(t); });
  sync.agree(call, signature);

  const bool takesAll = call == Call::kGather || call == Call::kGatherAll || call == Call::kExchange;
  const bool givesEach = call == Call::kScatter || call == Call::kExchange;
  const int64_t wide = std::min(bytes, kMaxExact / threads) * threads;
  const Side target{to, takesAll ? wide : bytes, call != Call::kGather};
  const Side source{from, givesEach ? wide : bytes, call != Call::kBroadcast && call != Call::kScatter};
  for (const Side& side : {target, source}) {
    if (side.isSpread && side.place.thread != 0) {
      throw Error("ERR_UPC_AFFINITY", "An argument that has a part on each thread must point at thread 0, not ",
                  side.place.thread);
    }
    // No part is larger than the first, nor smaller than the last.
    for (const int thread : {0, threads - 1}) heap.resolve(side.on(thread), side.bytes);
  }
  if (overlap(target, source)) throw Error("ERR_UPC_OVERLAP", "The source and the destination overlap");
  if (call == Call::kPermute) checkPermutation(permutation, threads);

  const auto send = [&](int sender, int receiver) {
    move(heap.resolve(target.on(receiver), target.bytes) + (takesAll ? sender * bytes : 0),
         heap.resolve(source.on(sender), source.bytes) + (givesEach ? receiver * bytes : 0), bytes);
  };
  const auto ownPart = [&](const Side& side) {
    return side.on(me).thread == me ? transport.direct(heap.resolve(side.on(me), side.bytes)) : nullptr;
  };
  const int root = target.isSpread ? from.thread : to.thread;
  if (call == Call::kPermute) {
    send(me, permutation[me]);
  } else if (transport.collective(patternOf(call), root, ownPart(target), ownPart(source), bytes)) {
    // The transport has made the copies.
  } else if (source.isSpread && target.isSpread) {
    // Each thread starts with a different peer.
    for (int k = 0; k < threads; k++) send((me + k) % threads, me);
  } else {
    send(me, me);
  }
  sync.agree(call);
}

}  // namespace abreast::pgas
