// One thread of a job: all that the library does above the transport.
#pragma once

#include <memory>

#include "pgas/heap.h"
#include "pgas/layout.h"
#include "pgas/sync.h"

namespace abreast::pgas {

// Elements in index order, which may start anywhere in a block.
struct Span {
  Place start;
  int64_t phase;
  int64_t block;
  int64_t elemSize;
  int64_t count;
};

class Runtime {
  const std::unique_ptr<Transport> owned_;

 public:
  Runtime(std::unique_ptr<Transport> transport, Tick poll)
      : owned_(std::move(transport)), transport(*owned_), sync(*owned_, std::move(poll)), heap(*owned_, sync) {}

  Transport& transport;
  Sync sync;
  Heap heap;

  // Bytes that are contiguous on one thread.
  void copy(Place to, Place from, int64_t bytes);

  // A span's elements on one thread are contiguous there. This gives the first, and how many there are.
  std::pair<Place, int64_t> partOf(const Span& span, int thread) const;
  void checkBounds(const Span& span);
  // These take one transfer for each thread, whatever the block size.
  void readSpan(const Span& span, std::byte* to);
  void writeSpan(const Span& span, const std::byte* from);

  // Between an object and a local image of it, whose parts lie end to end. `bounds` has the start and the end of each
  // stretch of the image's bytes, in rising order.
  void transferImage(Direction direction, ObjectId id, std::byte* image, const std::vector<int64_t>& bounds);

  // Collective. Thread 0 calls `allocate`, and all hold the object before any returns. Gives 0 if there is no room.
  ObjectId allocateTogether(Call call, Signature signature, const std::function<ObjectId()>& allocate);

  // Collective: any call from kBroadcast to kPermute. `permutation` is for the last, and says where each part goes.
  void relocate(Call call, Place to, Place from, int64_t bytes, const int32_t* permutation);

 private:
  void move(Address to, Address from, int64_t bytes);
  template <typename Visit>
  void eachPart(const Span& span, Visit visit);
};

}  // namespace abreast::pgas
