#include "pgas/arena.h"

namespace abreast::pgas {

LockedArena::LockedArena(Transport& transport, Sync& sync, Address arena, Region zone)
    : transport_(transport), sync_(sync), arena_(arena) {
  sync_.lockBriefly(arena_ + offsetof(Arena, lock));
  head_ = read<ArenaHead>(transport_, arena_ + offsetof(Arena, head));
  if (head_.lastRecord == 0) list(newRecord(zone.offset, zone.bytes, 0, 0));
}

LockedArena::~LockedArena() {
  write(transport_, arena_ + offsetof(Arena, head), head_);
  sync_.unlock(arena_ + offsetof(Arena, lock));
}

Record LockedArena::load(int32_t number) {
  return read<Record>(transport_, arena_ + (offsetof(Arena, records) + number * sizeof(Record)));
}

void LockedArena::store(int32_t number, const Record& record) {
  write(transport_, arena_ + (offsetof(Arena, records) + number * sizeof(Record)), record);
}

template <typename Change>
void LockedArena::edit(int32_t number, Change change) {
  if (number == 0) return;
  Record record = load(number);
  change(record);
  store(number, record);
}

// A record keeps its generation when it is used again.
int32_t LockedArena::newRecord(int64_t offset, int64_t bytes, int32_t below, int32_t above) {
  const int32_t number = head_.firstSpare ? head_.firstSpare : ++head_.lastRecord;
  edit(number, [&](Record& record) {
    head_.firstSpare = record.next;
    record.offset = offset;
    record.bytes = bytes;
    record.below = below;
    record.above = above;
  });
  edit(below, [&](Record& record) { record.above = number; });
  edit(above, [&](Record& record) { record.below = number; });
  return number;
}

void LockedArena::list(int32_t number) {
  edit(head_.firstFree, [&](Record& record) { record.previous = number; });
  edit(number, [&](Record& record) {
    record.state = Record::kFree;
    record.previous = 0;
    record.next = head_.firstFree;
  });
  head_.firstFree = number;
}

void LockedArena::unlist(int32_t number) {
  const Record gone = load(number);
  if (gone.previous == 0) head_.firstFree = gone.next;
  edit(gone.previous, [&](Record& record) { record.next = gone.next; });
  edit(gone.next, [&](Record& record) { record.previous = gone.previous; });
}

int32_t LockedArena::take(int64_t bytes) {
  for (int32_t number = head_.firstFree; number != 0;) {
    const Record found = load(number);
    if (found.bytes < bytes) {
      number = found.next;
      continue;
    }
    const bool splits = found.bytes > bytes;
    if (splits && head_.firstSpare == 0 && head_.lastRecord == kRecords - 1) return 0;
    unlist(number);
    edit(number, [&](Record& record) { record.bytes = bytes; });
    if (splits) list(newRecord(found.offset + bytes, found.bytes - bytes, number, found.above));
    return number;
  }
  return 0;
}

void LockedArena::absorbAbove(int32_t number) {
  const int32_t spare = load(number).above;
  Record upper = load(spare);
  edit(number, [&](Record& record) {
    record.bytes += upper.bytes;
    record.above = upper.above;
  });
  edit(upper.above, [&](Record& record) { record.below = number; });
  upper.state = Record::kSpare;
  upper.next = head_.firstSpare;
  store(head_.firstSpare = spare, upper);
}

// Record 0 is never written, so a missing neighbour reads as spare.
void LockedArena::give(int32_t number) {
  const Record given = load(number);
  if (load(given.above).state == Record::kFree) {
    unlist(given.above);
    absorbAbove(number);
  }
  if (load(given.below).state == Record::kFree) return absorbAbove(given.below);
  list(number);
}

}  // namespace abreast::pgas
