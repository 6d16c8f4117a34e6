#include "pgas/heap.h"

#include "pgas/error.h"
#include "pgas/layout.h"

namespace abreast::pgas {
namespace {

constexpr int64_t kCacheLine = 64;
// Each takes three of a process's mappings, of which Linux allows about 65,000.
constexpr size_t kMostMirrors = 4096;

Object objectOf(ObjectId id, int owner, const Record& record) {
  return {id, owner, record.offset, record.total, record.blockBytes, record.partBytes};
}

Address freedAt(const Transport& transport, int thread, uint64_t notice) {
  return controlOf(transport, thread, offsetof(Control, freed) + notice % kNoticesKept * sizeof(ObjectId));
}

}  // namespace

Heap::Name Heap::nameOf(ObjectId id) const {
  const int64_t arenas = transport_.threads + 1;
  return {static_cast<int>(id / kRecords % arenas) - 1, static_cast<int32_t>(id % kRecords), id / kRecords / arenas};
}

LockedArena Heap::lockArena(int owner) {
  if (owner == Object::kSpread) {
    const Region zone{transport_.zones.control, transport_.zones.spread};
    return {transport_, sync_, controlOf(transport_, 0, offsetof(Control, spread)), zone};
  }
  return {transport_, sync_, controlOf(transport_, owner, offsetof(Control, single)), singleZoneOf(transport_)};
}

ObjectId Heap::allocate(int64_t total, int64_t blockBytes, bool isPacked) {
  const int owner = blockBytes == 0 ? transport_.me : Object::kSpread;
  const int64_t largestPart = Layout{transport_.threads, blockBytes, 1}.countOn(0, total);
  LockedArena arena = lockArena(owner);
  // An empty object has a line too, so that it has an address of its own.
  const int64_t bytes = roundedUp(std::max<int64_t>(largestPart, 1), kCacheLine);
  const int32_t number = arena.take(owner == Object::kSpread ? roundedUp(bytes, transport_.granule()) : bytes);
  if (number == 0) return 0;

  const int64_t arenas = transport_.threads + 1;
  Record record = arena.load(number);
  record.state = Record::kLive;
  record.holders = 0;
  record.holderBits = 0;
  record.generation = (record.generation + 1) % (kMaxExact / kRecords / arenas);
  record.total = total;
  record.blockBytes = blockBytes;
  record.partBytes = isPacked ? largestPart : bytes;
  arena.store(number, record);
  return (record.generation * arenas + owner + 1) * kRecords + number;
}

const Object& Heap::hold(ObjectId id) {
  if (const auto found = held_.find(id); found != held_.end()) return found->second;
  const Name name = nameOf(id);
  LockedArena arena = lockArena(name.owner);
  Record record = arena.load(name.record);
  if (record.state != Record::kLive || record.generation != name.generation) {
    throw Error("ERR_UPC_USE_AFTER_FREE", "The shared object has been freed");
  }
  record.holders++;
  record.holderBits |= uint64_t{1} << transport_.me % 64;
  arena.store(name.record, record);
  return held_[id] = objectOf(id, name.owner, record);
}

void Heap::free(ObjectId id) {
  const Name name = nameOf(id);
  hold(id);
  LockedArena arena = lockArena(name.owner);
  Record record = arena.load(name.record);
  if (record.state != Record::kLive) throw Error("ERR_UPC_DOUBLE_FREE", "The shared object has already been freed");
  record.state = Record::kRetired;
  arena.store(name.record, record);
  for (int thread = 0; thread < transport_.threads && record.holders > 1; thread++) {
    if (thread == transport_.me || !(record.holderBits >> thread % 64 & 1)) continue;
    const Guard guard(transport_, sync_, thread);
    const Address notices = controlOf(transport_, thread, offsetof(Control, notices));
    write(transport_, freedAt(transport_, thread, transport_.update(notices, Width::k64, Update::kAdd, 1)), id);
  }
}

void Heap::release(ObjectId id) {
  const auto held = held_.extract(id);
  if (!held) return;
  mirrors_.erase(id);
  const Object& object = held.mapped();
  const Name name = nameOf(id);
  LockedArena arena = lockArena(name.owner);
  Record record = arena.load(name.record);
  record.holders--;
  arena.store(name.record, record);
  if (record.holders > 0 || record.state != Record::kRetired) return;

  const bool isSpread = object.owner == Object::kSpread;
  for (int k = 0; k < (isSpread ? transport_.threads : 1); k++) clear(object, isSpread ? k : object.owner);
  arena.give(name.record);
}

void Heap::clear(const Object& object, int thread) {
  const int64_t unit = object.owner == Object::kSpread ? transport_.granule() : 1;
  transport_.fill(addressOf(object, thread), 0, roundedUp(object.partBytes, unit));
}

Object Heap::holdForAll(ObjectId id) {
  const Name name = nameOf(id);
  LockedArena arena = lockArena(name.owner);
  Record record = arena.load(name.record);
  record.holders = transport_.threads;
  record.holderBits = ~uint64_t{0};
  arena.store(name.record, record);
  return objectOf(id, name.owner, record);
}

void Heap::adopt(const Object& object) { held_[object.id] = object; }

void Heap::forget(ObjectId id) {
  const Object& object = hold(id);
  if (object.owner == Object::kSpread || object.owner == transport_.me) clear(object, transport_.me);
  mirrors_.erase(id);
  held_.erase(id);
}

void Heap::discard(ObjectId id) {
  const Name name = nameOf(id);
  LockedArena arena = lockArena(name.owner);
  Record record = arena.load(name.record);
  record.state = Record::kRetired;
  arena.store(name.record, record);
  arena.give(name.record);
}

std::byte* Heap::mirrorOf(ObjectId id) {
  const Object& object = hold(id);
  if (object.owner != Object::kSpread || object.partBytes == 0) return nullptr;
  if (mirrors_.size() >= kMostMirrors) return nullptr;
  std::shared_ptr<std::byte>& mirror = mirrors_[id];
  if (!mirror) mirror = transport_.mirror({object.offset, object.partBytes});
  return mirror.get();
}

bool Heap::hasNotices() {
  return read<uint64_t>(transport_, controlOf(transport_, transport_.me, offsetof(Control, notices))) != noticesSeen_;
}

std::vector<ObjectId> Heap::retired() {
  std::vector<ObjectId> ids;
  {
    const Guard guard(transport_, sync_, transport_.me);
    uint64_t next = noticesSeen_;
    noticesSeen_ = read<uint64_t>(transport_, controlOf(transport_, transport_.me, offsetof(Control, notices)));
    if (noticesSeen_ - next <= kNoticesKept) {
      for (; next < noticesSeen_; next++) {
        const auto id = read<ObjectId>(transport_, freedAt(transport_, transport_.me, next));
        if (held_.count(id)) ids.push_back(id);
      }
      return ids;
    }
  }
  // The ring has wrapped round.
  for (const auto& [id, object] : held_) {
    if (lockArena(object.owner).load(nameOf(id).record).state == Record::kRetired) ids.push_back(id);
  }
  return ids;
}

int64_t Heap::bytesOn(const Object& object, int thread) const {
  if (object.owner != Object::kSpread) return thread == object.owner ? object.total : 0;
  return Layout{transport_.threads, object.blockBytes, 1}.countOn(thread, object.total);
}

Address Heap::addressOf(const Object& object, int thread) const {
  const bool isSpread = object.owner == Object::kSpread;
  return {thread, object.offset, isSpread ? Region{object.offset, object.partBytes} : singleZoneOf(transport_)};
}

Address Heap::resolve(Place place, int64_t bytes) {
  const Object& object = hold(place.id);
  const int64_t size = bytesOn(object, place.thread);
  if (place.at < 0 || bytes > size - place.at) {
    throw Error("ERR_UPC_OUT_OF_BOUNDS", "Cannot reach ", bytes, " bytes from byte ", place.at, " of the ", size,
                " that the shared object has on thread ", place.thread);
  }
  return addressOf(object, place.thread) + place.at;
}

}  // namespace abreast::pgas
