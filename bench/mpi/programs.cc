// The programs of examples/upc and the calls of timings.ts, written as one would for MPI alone. This is C, but for its
// containers and std::sort, which is faster than qsort. Rank 0 prints the figures as JSON, and saves the result.
// Usage: programs <name> <size> <the result's file> <the keys' file>
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

const MPI_Comm kWorld = MPI_COMM_WORLD;
int me, ranks;
char** arguments;

double start() {
  MPI_Barrier(kWorld);
  return MPI_Wtime();
}

template <typename T>
void finish(double started, const T* values, int count) {
  MPI_Barrier(kWorld);
  if (me == 0) std::printf("{\"milliseconds\": %f}\n", (MPI_Wtime() - started) * 1e3);
  for (int turn = 0; turn < ranks; turn++, MPI_Barrier(kWorld)) {
    if (turn != me) continue;
    std::FILE* file = std::fopen(arguments[3], me == 0 ? "wb" : "ab");
    std::fwrite(values, sizeof(T), count, file);
    std::fclose(file);
  }
}

void heat(int side) {
  const int band = (side + ranks - 1) / ranks, first = me * band, rows = std::clamp(side - first, 0, band);
  const int above = me > 0 ? me - 1 : MPI_PROC_NULL, below = me < ranks - 1 ? me + 1 : MPI_PROC_NULL;
  std::vector<double> a((rows + 2) * side), b(a.size());
  double *from = a.data() + side, *to = b.data() + side;
  if (me == 0) std::fill_n(from, side, 100), std::fill_n(to, side, 100);
  const double started = start();
  for (int step = 0; step < 400; step++, std::swap(from, to)) {
    MPI_Sendrecv(from, side, MPI_DOUBLE, above, 0, from + rows * side, side, MPI_DOUBLE, below, 0, kWorld,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(from + (rows - 1) * side, side, MPI_DOUBLE, below, 0, from - side, side, MPI_DOUBLE, above, 0, kWorld,
                 MPI_STATUS_IGNORE);
    for (int y = first == 0; y < std::min(rows, side - 1 - first); y++) {
      for (int i = y * side + 1; i < (y + 1) * side - 1; i++) {
        to[i] = 0.25 * (from[i - side] + from[i + side] + from[i - 1] + from[i + 1]);
      }
    }
  }
  finish(started, from, rows * side);
}

uint32_t update(uint32_t k) {
  k = (k ^ k >> 16) * 0x85ebca6b;
  k = (k ^ k >> 13) * 0xc2b2ae35;
  return (k ^ k >> 16) >> 1;
}

std::vector<int> startsOf(const std::vector<int>& counts) {
  std::vector<int> starts(ranks + 1);
  for (int k = 0; k < ranks; k++) starts[k + 1] = starts[k] + counts[k];
  return starts;
}

// Sends each rank its stretch of `values`, and gives how many came.
int deal(const std::vector<uint32_t>& values, const std::vector<int>& starts, const std::vector<int>& counts,
         std::vector<uint32_t>& into) {
  std::vector<int> incoming(ranks);
  MPI_Alltoall(counts.data(), 1, MPI_INT, incoming.data(), 1, MPI_INT, kWorld);
  const std::vector<int> places = startsOf(incoming);
  if (into.size() < size_t(places[ranks])) into.resize(places[ranks]);
  MPI_Alltoallv(values.data(), counts.data(), starts.data(), MPI_UINT32_T, into.data(), incoming.data(), places.data(),
                MPI_UINT32_T, kWorld);
  return places[ranks];
}

void randomAccess(int length) {
  constexpr int kBatch = 1 << 14;
  const int block = (length + ranks - 1) / ranks, updates = 4 * length;
  std::vector<uint32_t> table(std::clamp(length - me * block, 0, block)), outbox(ranks * kBatch), inbox;
  const std::vector<int> starts = startsOf(std::vector<int>(ranks, kBatch));
  const double started = start();
  for (int done = 0; done < updates; done += ranks * kBatch) {
    std::vector<int> counts(ranks);
    for (int k = done + me * kBatch; k < std::min(updates, done + (me + 1) * kBatch); k++) {
      const uint32_t value = update(k), owner = value % length / block;
      outbox[starts[owner] + counts[owner]++] = value;
    }
    const int count = deal(outbox, starts, counts, inbox);
    for (int k = 0; k < count; k++) table[inbox[k] % length - me * block] += inbox[k];
  }
  finish(started, table.data(), table.size());
}

void sampleSort(int length) {
  constexpr int kSamples = 64;
  const int block = (length + ranks - 1) / ranks;
  std::vector<uint32_t> keys(std::clamp(length - me * block, 0, block)), samples(ranks * kSamples), splitters, bucket;
  std::FILE* file = std::fopen(arguments[4], "rb");
  std::fseek(file, 4L * me * block, SEEK_SET);
  if (std::fread(keys.data(), 4, keys.size(), file) != keys.size()) MPI_Abort(kWorld, 1);
  std::fclose(file);

  const double started = start();
  MPI_Allgather(keys.data(), kSamples, MPI_UINT32_T, samples.data(), kSamples, MPI_UINT32_T, kWorld);
  std::sort(samples.begin(), samples.end());
  for (int k = 1; k < ranks; k++) splitters.push_back(samples[k * kSamples]);
  const auto bucketOf = [&](uint32_t key) {
    return std::lower_bound(splitters.begin(), splitters.end(), key) - splitters.begin();
  };
  std::vector<int> counts(ranks);
  for (const uint32_t key : keys) counts[bucketOf(key)]++;
  std::vector<int> starts = startsOf(counts), next = starts;
  std::vector<uint32_t> grouped(keys.size());
  for (const uint32_t key : keys) grouped[next[bucketOf(key)]++] = key;
  const int count = deal(grouped, starts, counts, bucket);
  std::sort(bucket.begin(), bucket.end());
  finish(started, bucket.data(), count);
}

template <typename Call>
double microsecondsOf(int calls, Call call) {
  double least = 1e9;
  for (int round = 0; round < 20; round++) {
    const double started = start();
    for (int k = 0; k < calls; k++) call();
    least = std::min(least, MPI_Wtime() - started);
  }
  return least * 1e6 / calls;
}

// Rank 0 puts and gets, while the others wait at a barrier.
void calls(int count) {
  double *base, value = 1;
  MPI_Win window;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, kWorld, &base, &window);
  MPI_Win_lock_all(0, window);
  const double barrier = microsecondsOf(count, [] { MPI_Barrier(kWorld); });
  const double put = microsecondsOf(me == 0 ? count : 0, [&] {
    MPI_Put(&value, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window);
    MPI_Win_flush(1, window);
  });
  const double get = microsecondsOf(me == 0 ? count : 0, [&] {
    MPI_Get(&value, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window);
    MPI_Win_flush(1, window);
  });
  if (me == 0) std::printf("{\"barrier\": %f, \"put\": %f, \"get\": %f}\n", barrier, put, get);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(kWorld, &me);
  MPI_Comm_size(kWorld, &ranks);
  arguments = argv;
  const std::string name = argv[1];
  (name == "heat"            ? heat
   : name == "random-access" ? randomAccess
   : name == "calls"         ? calls
                             : sampleSort)(atoi(argv[2]));
  MPI_Finalize();
}
