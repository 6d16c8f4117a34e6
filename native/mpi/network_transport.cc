// Each rank's heap is one stretch of a window, in a passive epoch that lasts as long as the job. The heaps of one host
// are in one segment, and are loaded and stored directly. Atomics always go through MPI, since its own are atomic only
// against each other.
//
// A put returns once its source may be used again. It is completed at its target by the next fence, or before another
// access to the same bytes, as MPI would otherwise order neither.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <thread>
#include <unordered_map>

#include "mpi/segment.h"
#include "mpi/transports.h"
#include "pgas/direct.h"
#include "pgas/error.h"

namespace abreast::mpi {
namespace {

using namespace pgas;

constexpr int64_t kFillBytes = 1 << 20;
// One message describes this many small pieces. A larger piece is worth a message of its own.
constexpr size_t kMostPieces = 4096;
constexpr int64_t kLargePiece = 64 << 10;

struct Handles {
  MPI_Comm comm;
  MPI_Win window;
};

MPI_Op operatorOf(Update update) {
  const MPI_Op operators[] = {MPI_NO_OP, MPI_REPLACE, MPI_SUM, MPI_BAND, MPI_BOR, MPI_BXOR};
  return operators[static_cast<int>(update)];
}

class NetworkTransport final : public Transport {
 public:
  // `neighbours` are the ranks whose heaps the segment holds, in order.
  NetworkTransport(Zones zones, Handles handles, std::shared_ptr<Segment> segment, const std::vector<int>& neighbours)
      : Transport(world().size, world().rank, zones),
        comm_(handles.comm),
        window_(handles.window),
        segment_(std::move(segment)) {
    for (size_t k = 0; k < neighbours.size(); k++) heaps_[neighbours[k]] = segment_->start() + k * zones.total();
  }

  std::byte* direct(Address at) override {
    const auto found = heaps_.find(at.thread);
    return found == heaps_.end() ? nullptr : found->second + at.offset;
  }

  std::byte* directToAll(Region region) override { return threads == 1 ? direct({0, region.offset, region}) : nullptr; }
  std::shared_ptr<void> memory() override { return segment_; }

  void get(void* to, Address from, int64_t bytes) override {
    if (const std::byte* source = direct(from)) return copyBytes(to, source, bytes);
    transfer(Direction::kGet, {from, static_cast<std::byte*>(to), bytes});
  }

  void put(Address to, const void* from, int64_t bytes) override {
    if (std::byte* target = direct(to)) return copyBytes(target, from, bytes);
    transfer(Direction::kPut, {to, static_cast<std::byte*>(const_cast<void*>(from)), bytes});
  }

  void fill(Address to, uint8_t value, int64_t bytes) override {
    if (std::byte* target = direct(to)) return fillBytes(target, value, bytes, Mapping::kShared);
    const std::vector<uint8_t> source(std::min(bytes, kFillBytes), value);
    for (int64_t done = 0; done < bytes; done += kFillBytes) {
      put(to + done, source.data(), std::min(kFillBytes, bytes - done));
    }
  }

  // Open MPI's flush of one target also waits for gets that it has not yet sent to others, and so for ever. All that
  // needs one therefore comes before the first transfer.
  void transferAll(Direction direction, const std::vector<Piece>& pieces) override {
    std::vector<Piece> remote;
    for (const Piece& piece : pieces) {
      const auto& [shared, local, bytes] = piece;
      if (!direct(shared)) {
        remote.push_back(piece);
      } else {
        direction == Direction::kGet ? get(local, shared, bytes) : put(shared, local, bytes);
      }
    }
    if (remote.empty()) return;
    for (const Piece& piece : remote) finishOverlapping(piece);
    std::vector<Piece> batch;
    for (const Piece& piece : remote) {
      if (direction == Direction::kPut) noteUnfinished(piece);
      const bool isFull = batch.size() == kMostPieces;
      if (isFull || (!batch.empty() && batch[0].shared.thread != piece.shared.thread)) startBatch(direction, batch);
      piece.bytes < kLargePiece ? batch.push_back(piece) : start(direction, piece);
    }
    startBatch(direction, batch);
    ABREAST_MPI(MPI_Win_flush_local_all, window_);
    // This rank now runs a loop, and those that are a little behind it will want its elements for the same loop.
    if (direction == Direction::kGet) expectRequests();
  }

  void fence() override {
    for (const auto& [thread, range] : unfinished_) ABREAST_MPI(MPI_Win_flush, thread, window_);
    unfinished_.clear();
    synchronise();
  }

  uint64_t update(Address word, Width width, Update update, uint64_t operand) override {
    return atomically(word, width, operand, 0, [&](void* given, void*, void* old, MPI_Datatype type) {
      ABREAST_MPI(MPI_Fetch_and_op, given, old, type, word.thread, word.offset, operatorOf(update), window_);
    });
  }

  uint64_t compareSwap(Address word, Width width, uint64_t expected, uint64_t desired) override {
    return atomically(word, width, desired, expected, [&](void* given, void* compared, void* old, MPI_Datatype type) {
      ABREAST_MPI(MPI_Compare_and_swap, given, compared, old, type, word.thread, word.offset, window_);
    });
  }

  // Each look is a message to the word's rank, so the looks grow rarer as the wait goes on.
  void waitWhile(Address word, uint32_t value, const Tick& tick) override {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point began = Clock::now();
    for (Patience patience(kServing, tick); update(word, Width::k32, Update::kNone, 0) == value;) {
      const Clock::time_point now = Clock::now();
      const auto next = now + std::min<Clock::duration>((now - began) / 2, std::chrono::milliseconds(20));
      do {
        poll();
        patience.pause();
      } while (Clock::now() < next);
    }
  }

  void wakeOne(Address) override {}

  void notify(const Token& token) override {
    fence();
    token_ = token;
    countCollective(sizeof token_);
    ABREAST_MPI(MPI_Iallreduce, MPI_IN_PLACE, token_.data(), token_.size(), MPI_INT64_T, MPI_MAX, comm_, &barrier_);
  }

  Token wait(const Tick& tick) override {
    await(barrier_, tick);
    fence();
    return token_;
  }

  // The process is about to exit, and that ends the job.
  void abort() override {}

  bool hasCollectives() const override { return true; }

  // All ranks have just left a barrier, so these block only briefly, and libraries tune them best.
  bool collective(Pattern pattern, int root, void* to, const void* from, int64_t bytes) override {
    const bool isWide = pattern != Pattern::kBroadcast;
    if (bytes > kMostBytes / (isWide ? threads : 1)) return false;
    const auto count = static_cast<int>(bytes);
    const bool movesAll = pattern == Pattern::kGatherAll || pattern == Pattern::kExchange || (isWide && me == root);
    countCollective(movesAll ? bytes * (threads - 1) : bytes);
    switch (pattern) {
      case Pattern::kBroadcast:
        if (me == root) std::memmove(to, from, bytes);
        ABREAST_MPI(MPI_Bcast, to, count, MPI_BYTE, root, comm_);
        break;
      case Pattern::kScatter:
        ABREAST_MPI(MPI_Scatter, from, count, MPI_BYTE, to, count, MPI_BYTE, root, comm_);
        break;
      case Pattern::kGather:
        ABREAST_MPI(MPI_Gather, from, count, MPI_BYTE, to, count, MPI_BYTE, root, comm_);
        break;
      case Pattern::kGatherAll:
        ABREAST_MPI(MPI_Allgather, from, count, MPI_BYTE, to, count, MPI_BYTE, comm_);
        break;
      case Pattern::kExchange:
        ABREAST_MPI(MPI_Alltoall, from, count, MPI_BYTE, to, count, MPI_BYTE, comm_);
    }
    return true;
  }

  // The pages of this rank's part are mapped a second time, in the middle of a private mapping.
  std::shared_ptr<std::byte> mirror(Region region) override {
    const int64_t page = granule(), before = roundedUp(me * region.bytes, page);
    const int64_t bytes = before + roundedUp((threads - me) * region.bytes, page);
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const std::shared_ptr<void> mapping(mapped, [bytes](void* start) { munmap(start, bytes); });
    std::byte* own = static_cast<std::byte*>(mapped) + before;
    const int64_t offset = direct({me, region.offset, region}) - segment_->start();
    if (!segment_->mapAgain(own, offset, roundedUp(region.bytes, page))) return nullptr;
    return {mapping, own - me * region.bytes};
  }

  int64_t granule() const override { return sysconf(_SC_PAGESIZE); }

 private:
  struct Range {
    int64_t start, end;
  };

  static void countMessage(int64_t bytes) {
    traffic().messages++;
    traffic().bytes += bytes;
  }

  static void countCollective(int64_t bytes) {
    traffic().collectives++;
    traffic().bytes += bytes;
  }

  void synchronise() {
    ABREAST_MPI(MPI_Win_sync, window_);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  void finishOverlapping(const Piece& piece) {
    const auto& [shared, local, bytes] = piece;
    const auto found = unfinished_.find(shared.thread);
    if (found == unfinished_.end()) return;
    if (found->second.end <= shared.offset || shared.offset + bytes <= found->second.start) return;
    ABREAST_MPI(MPI_Win_flush, shared.thread, window_);
    unfinished_.erase(found);
  }

  void noteUnfinished(const Piece& piece) {
    const Range range{piece.shared.offset, piece.shared.offset + piece.bytes};
    Range& hull = unfinished_.try_emplace(piece.shared.thread, range).first->second;
    hull = {std::min(hull.start, range.start), std::max(hull.end, range.end)};
  }

  void issue(Direction direction, const Piece& piece, int count, MPI_Datatype type) {
    const auto& [shared, local, bytes] = piece;
    countMessage(bytes);
    if (direction == Direction::kGet) {
      ABREAST_MPI(MPI_Get, local, count, type, shared.thread, shared.offset, count, type, window_);
    } else {
      ABREAST_MPI(MPI_Put, local, count, type, shared.thread, shared.offset, count, type, window_);
    }
  }

  void start(Direction direction, const Piece& piece) {
    const auto& [shared, local, bytes] = piece;
    for (int64_t done = 0; done < bytes; done += kMostBytes) {
      const int64_t part = std::min(kMostBytes, bytes - done);
      issue(direction, {shared + done, local + done, part}, static_cast<int>(part), MPI_BYTE);
    }
  }

  void transfer(Direction direction, const Piece& piece) {
    if (piece.bytes == 0) return;
    finishOverlapping(piece);
    if (direction == Direction::kPut) noteUnfinished(piece);
    start(direction, piece);
    ABREAST_MPI(MPI_Win_flush_local, piece.shared.thread, window_);
  }

  // Sends one thread's pieces as one message, and empties the list.
  void startBatch(Direction direction, std::vector<Piece>& batch) {
    if (batch.size() == 1) start(direction, batch[0]);
    if (batch.size() <= 1) return batch.clear();
    const Piece first = batch.front();
    std::vector<int> lengths;
    std::vector<MPI_Aint> places;
    for (const Piece& piece : batch) {
      lengths.push_back(static_cast<int>(piece.bytes));
      places.push_back(piece.local - first.local);
    }
    batch.clear();
    MPI_Datatype type;
    ABREAST_MPI(MPI_Type_create_hindexed, lengths.size(), lengths.data(), places.data(), MPI_BYTE, &type);
    ABREAST_MPI(MPI_Type_commit, &type);
    issue(direction, {first.shared, first.local, std::accumulate(lengths.begin(), lengths.end(), int64_t{0})}, 1, type);
    ABREAST_MPI(MPI_Type_free, &type);
  }

  template <typename Call>
  uint64_t atomically(Address word, Width width, uint64_t a, uint64_t b, Call call) {
    const auto as = [&](auto first, auto second, MPI_Datatype type) -> uint64_t {
      decltype(first) old = 0;
      call(&first, &second, &old, type);
      ABREAST_MPI(MPI_Win_flush, word.thread, window_);
      synchronise();
      return old;
    };
    fence();
    if (word.thread != me) countMessage(static_cast<int>(width));
    return width == Width::k32 ? as(uint32_t(a), uint32_t(b), MPI_UINT32_T) : as(a, b, MPI_UINT64_T);
  }

  const MPI_Comm comm_;
  const MPI_Win window_;
  const std::shared_ptr<Segment> segment_;
  std::unordered_map<int, std::byte*> heaps_;
  // By rank: the hull of the puts that may not have arrived.
  std::unordered_map<int, Range> unfinished_;
  Token token_{};
  MPI_Request barrier_ = MPI_REQUEST_NULL;
};

// A fast network may pin a whole window, so the default leaves most of the host's memory alone.
Zones zonesOnNetwork(int64_t heapBytes) {
  const int64_t share = zonesFor(world().hostSize, 0).spread;
  const Zones own = heapBytes > 0 ? zonesOf(heapBytes, heapBytes) : zonesOf(share / 4, share / 8);
  return zonesOf(leastOf(own.spread, world().comm), leastOf(own.single, world().comm));
}

}  // namespace

Job openOnNetwork(int64_t heapBytes, bool sharesMemory) {
  const Zones zones = zonesOnNetwork(heapBytes);
  std::vector<int> neighbours(world().hostSize);
  ABREAST_MPI(MPI_Allgather, &world().rank, 1, MPI_INT, neighbours.data(), 1, MPI_INT, world().host);
  auto segment = sharesMemory ? Segment::share(world().host, zones.total() * world().hostSize) : nullptr;
  if (!segment) {
    neighbours = {world().rank};
    segment = Segment::share(MPI_COMM_SELF, zones.total());
  }
  if (!leastOf(segment != nullptr, world().comm)) {
    throw Error("ERR_UPC_OUT_OF_MEMORY", "Could not reserve ", zones.total(), " bytes for each rank's shared heap");
  }

  const int64_t place = std::find(neighbours.begin(), neighbours.end(), world().rank) - neighbours.begin();
  Handles handles{};
  ABREAST_MPI(MPI_Comm_dup, world().comm, &handles.comm);
  ABREAST_MPI(MPI_Win_create, segment->start() + place * zones.total(), zones.total(), 1, MPI_INFO_NULL, handles.comm,
              &handles.window);
  ABREAST_MPI(MPI_Win_set_errhandler, handles.window, MPI_ERRORS_RETURN);
  int* model = nullptr;
  int hasModel = 0;
  ABREAST_MPI(MPI_Win_get_attr, handles.window, MPI_WIN_MODEL, &model, &hasModel);
  if (!hasModel || *model != MPI_WIN_UNIFIED) {
    throw Error("ERR_UPC_MPI", "This MPI library's windows do not have the unified memory model");
  }
  ABREAST_MPI(MPI_Win_lock_all, MPI_MODE_NOCHECK, handles.window);
  keepPolling();

  const auto close = [handles, segment]() mutable {
    ABREAST_MPI(MPI_Win_unlock_all, handles.window);
    ABREAST_MPI(MPI_Win_free, &handles.window);
    ABREAST_MPI(MPI_Comm_free, &handles.comm);
  };
  return {std::make_unique<NetworkTransport>(zones, handles, segment, neighbours), close};
}

}  // namespace abreast::mpi
