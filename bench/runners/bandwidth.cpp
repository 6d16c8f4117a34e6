// The plainest ways to move memory, which bandwidth.ts times.
#include <cstdint>
#include <cstring>

#include "openmp.h"

// Each thread reads from several places at once, which keeps more lines in flight than one stream does.
double readMemory(int n, const uint64_t* __restrict words) {
  const int quarter = n / 4;
  uint64_t all = 0;
#pragma omp parallel for simd schedule(static) reduction(| : all)
  for (int i = 0; i < quarter; i++)
    all |= words[i] | words[i + quarter] | words[i + 2 * quarter] | words[i + 3 * quarter];
  return all;
}
KERNEL(readMemory);

// At this size memcpy bypasses the cache, so it does not read the lines that it writes.
void copyMemory(int n, const uint64_t* from, uint64_t* to) {
#pragma omp parallel
  {
    const auto [begin, end] = bench::shareOf(n);
    std::memcpy(to + begin, from + begin, (end - begin) * sizeof *to);
  }
}
KERNEL(copyMemory);
