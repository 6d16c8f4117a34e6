// The allocator of one zone: first fit, with neighbours joined when they are free. Its state is in the control zone of
// one thread, so any thread can allocate and free with no help from another. An instance holds the arena's lock.
#pragma once

#include "pgas/control.h"
#include "pgas/sync.h"

namespace abreast::pgas {

class LockedArena {
 public:
  LockedArena(Transport& transport, Sync& sync, Address arena, Region zone);
  ~LockedArena();
  LockedArena(const LockedArena&) = delete;

  // Returns the record of a stretch that is no longer free, or 0 if there is no room.
  int32_t take(int64_t bytes);
  void give(int32_t number);

  Record load(int32_t number);
  void store(int32_t number, const Record& record);

 private:
  template <typename Change>
  void edit(int32_t number, Change change);
  int32_t newRecord(int64_t offset, int64_t bytes, int32_t below, int32_t above);
  void list(int32_t number);
  void unlist(int32_t number);
  void absorbAbove(int32_t number);

  Transport& transport_;
  Sync& sync_;
  const Address arena_;
  ArenaHead head_;
};

}  // namespace abreast::pgas
