// Shared objects, as one thread sees them.
//
// A thread holds each object that it uses. Freeing an object retires it and tells the holders, who let go at their next
// synchronisation. Its memory is cleared and used again only after the last has done so. So an access that is ordered
// after the free is an error, and one that races with it harms no other object.
#pragma once

#include <unordered_map>
#include <vector>

#include "pgas/arena.h"

namespace abreast::pgas {

// Below 2^53, and not used again for a very long time. 0 is no object.
using ObjectId = int64_t;

struct Object {
  static constexpr int kSpread = -1;

  ObjectId id;
  int owner;       // Or kSpread.
  int64_t offset;  // The same on each thread.
  int64_t total;   // In bytes, as are the next two.
  int64_t blockBytes;
  int64_t partBytes;  // From one thread's part to the next, where they lie end to end.
};

// A byte of an object's part on a thread, counted from the start of that part.
struct Place {
  ObjectId id;
  int thread;
  int64_t at;
};

class Heap {
 public:
  Heap(Transport& transport, Sync& sync) : transport_(transport), sync_(sync) {}

  // Zeros, dealt out in blocks from thread 0, or all on the caller if `blockBytes` is 0. Returns 0 if there is no room.
  // With `isPacked`, parts are not padded to whole cache lines.
  ObjectId allocate(int64_t total, int64_t blockBytes, bool isPacked);
  void free(ObjectId id);

  // Throws if the object was freed before this thread first used it, or if it has let go of it.
  const Object& hold(ObjectId id);
  void release(ObjectId id);

  // A collective allocation or free takes the arena's lock once, and not on each thread. The allocator holds a new
  // object for all, and each thread then adopts it.
  Object holdForAll(ObjectId id);
  void adopt(const Object& object);
  // Each thread clears its own part and forgets the object. After a barrier, one of them discards it.
  void forget(ObjectId id);
  void discard(ObjectId id);

  // `Transport::mirror` of a spread object, which lasts while this thread holds it.
  std::byte* mirrorOf(ObjectId id);
  // Null unless `mirrorOf` has made one.
  std::byte* existingMirrorOf(ObjectId id) const {
    const auto found = mirrors_.find(id);
    return found == mirrors_.end() ? nullptr : found->second.get();
  }

  // Whether `retired` may have anything to give. It is cheap enough for every barrier.
  bool hasNotices();
  // The objects that this thread should now release.
  std::vector<ObjectId> retired();

  int64_t bytesOn(const Object& object, int thread) const;
  // Throws unless all the bytes are within the object.
  Address resolve(Place place, int64_t bytes);

 private:
  struct Name {
    int owner;
    int32_t record;
    int64_t generation;
  };

  Name nameOf(ObjectId id) const;
  LockedArena lockArena(int owner);
  Address addressOf(const Object& object, int thread) const;
  void clear(const Object& object, int thread);

  Transport& transport_;
  Sync& sync_;
  std::unordered_map<ObjectId, Object> held_;
  std::unordered_map<ObjectId, std::shared_ptr<std::byte>> mirrors_;
  uint64_t noticesSeen_ = 0;
};

}  // namespace abreast::pgas
