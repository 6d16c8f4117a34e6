#include <algorithm>
#include <cstring>

#include "pgas/error.h"
#include "pgas/runtime.h"

namespace abreast::pgas {
namespace {

constexpr int64_t kStagingBytes = 1 << 20;

// Calls `visit(in the span, in the part, bytes)` for each of a thread's blocks. `first` is its first element's index.
template <typename Visit>
void eachRun(const Span& span, int threads, int64_t first, int64_t count, Visit visit) {
  int64_t run = span.block - (span.phase + first) % span.block;
  for (int64_t index = first, done = 0; done < count; run = span.block) {
    run = std::min(run, count - done);
    visit(index * span.elemSize, done * span.elemSize, run * span.elemSize);
    done += run;
    if (done < count) index += run + (threads - 1) * span.block;
  }
}

}  // namespace

void Runtime::move(Address to, Address from, int64_t bytes) {
  if (std::byte* target = transport.direct(to)) return transport.get(target, from, bytes);
  if (const std::byte* source = transport.direct(from)) return transport.put(to, source, bytes);
  std::vector<std::byte> staging(std::min(bytes, kStagingBytes));
  for (int64_t done = 0; done < bytes; done += kStagingBytes) {
    const int64_t piece = std::min(kStagingBytes, bytes - done);
    transport.get(staging.data(), from + done, piece);
    transport.put(to + done, staging.data(), piece);
  }
}

void Runtime::copy(Place to, Place from, int64_t bytes) {
  const Address target = heap.resolve(to, bytes), source = heap.resolve(from, bytes);
  if (to.id == from.id && to.thread == from.thread && std::abs(to.at - from.at) < bytes) {
    throw Error("ERR_UPC_OVERLAP", "The source and the destination overlap");
  }
  move(target, source, bytes);
}

void Runtime::transferImage(Direction direction, ObjectId id, std::byte* image, const std::vector<int64_t>& bounds) {
  const Object& object = heap.hold(id);
  std::vector<Piece> pieces;
  for (size_t k = 0; k + 1 < bounds.size(); k += 2) {
    for (int64_t start = bounds[k], end = bounds[k + 1]; start < end;) {
      const int64_t part = start / object.partBytes, at = start % object.partBytes;
      const int thread = object.owner == Object::kSpread ? static_cast<int>(part) : object.owner;
      const int64_t bytes = std::min(end - start, heap.bytesOn(object, thread) - at);
      if (bytes > 0) pieces.push_back({heap.resolve({id, thread, at}, bytes), image + start, bytes});
      start += object.partBytes - at;
    }
  }
  transport.transferAll(direction, pieces);
}

std::pair<Place, int64_t> Runtime::partOf(const Span& span, int thread) const {
  const Place& start = span.start;
  if (span.block == 0) return {{start.id, thread, start.at}, thread == start.thread ? span.count : 0};
  // As if the span were the end of an array whose first block is on the span's first thread.
  const Layout layout{transport.threads, span.block, span.elemSize};
  const int turn = (thread - start.thread + transport.threads) % transport.threads;
  const int64_t skipped = turn == 0 ? span.phase : 0;
  const int64_t first = skipped - span.phase + (thread < start.thread ? span.block : 0);
  return {{start.id, thread, start.at + first * span.elemSize},
          layout.countOn(turn, span.phase + span.count) - skipped};
}

// Calls `visit(address, index of the first element, count)` for each thread that has any of the span.
template <typename Visit>
void Runtime::eachPart(const Span& span, Visit visit) {
  for (int turn = 0; turn < transport.threads; turn++) {
    const auto [place, count] = partOf(span, (span.start.thread + turn) % transport.threads);
    if (count == 0) return;
    visit(heap.resolve(place, count * span.elemSize), turn == 0 ? 0 : turn * span.block - span.phase, count);
  }
}

void Runtime::checkBounds(const Span& span) {
  heap.hold(span.start.id);
  eachPart(span, [](Address, int64_t, int64_t) {});
}

void Runtime::readSpan(const Span& span, std::byte* to) {
  checkBounds(span);
  std::vector<std::byte> staging;
  eachPart(span, [&](Address at, int64_t first, int64_t count) {
    const int64_t bytes = count * span.elemSize;
    if (count == span.count) return transport.get(to, at, bytes);
    const std::byte* part = transport.direct(at);
    if (!part) {
      staging.resize(bytes);
      transport.get(staging.data(), at, bytes);
      part = staging.data();
    }
    eachRun(span, transport.threads, first, count,
            [&](int64_t inSpan, int64_t inPart, int64_t run) { std::memmove(to + inSpan, part + inPart, run); });
  });
}

void Runtime::writeSpan(const Span& span, const std::byte* from) {
  checkBounds(span);
  std::vector<std::byte> staging;
  eachPart(span, [&](Address at, int64_t first, int64_t count) {
    const int64_t bytes = count * span.elemSize;
    if (count == span.count) return transport.put(at, from, bytes);
    std::byte* const direct = transport.direct(at);
    if (!direct) staging.resize(bytes);
    std::byte* const part = direct ? direct : staging.data();
    eachRun(span, transport.threads, first, count,
            [&](int64_t inSpan, int64_t inPart, int64_t run) { std::memmove(part + inPart, from + inSpan, run); });
    if (!direct) transport.put(at, part, bytes);
  });
}

}  // namespace abreast::pgas
