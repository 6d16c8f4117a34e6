// The plainest ways to keep one resource busy, which rates.ts times. Each does about `count` of its thing in all.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "openmp.h"

namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif
typedef double Doubles __attribute__((vector_size(kVectorBytes)));
typedef uint32_t Integers __attribute__((vector_size(kVectorBytes)));

// Enough to hide the latency, and few enough for the registers.
constexpr int kChains = 12;

// The compiler must then compute the value.
template <typename Value>
void keep(Value value) {
  asm volatile("" : : "m"(value));
}

// The same memory on every run of this process. A hypervisor may back pages that are alike with one page, so none are.
uint64_t* memory(size_t words) {
  static std::vector<uint64_t> all;
  for (size_t k = all.size(); k < words; k++) all.push_back(k);
  return all.data();
}

// Each thread reads from several places at once, which keeps more lines in flight than one stream does.
double readMemory(int count) {
  const int quarter = count / 32;
  const uint64_t* const words = memory(4 * quarter);
  uint64_t all = 0;
#pragma omp parallel for simd schedule(static) reduction(| : all)
  for (int i = 0; i < quarter; i++)
    all |= words[i] | words[i + quarter] | words[i + 2 * quarter] | words[i + 3 * quarter];
  return all;
}
KERNEL(readMemory);

// At large sizes memcpy bypasses the cache, so it does not read the lines that it writes.
void copyMemory(int count) {
  const int half = count / 16;
  uint64_t* const words = memory(2 * half);
#pragma omp parallel
  {
    const auto [begin, end] = bench::shareOf(half);
    std::memcpy(words + half + begin, words + begin, (end - begin) * sizeof *words);
  }
}
KERNEL(copyMemory);

// Takes steps on independent values. `step` gets a value and the number of its chain.
template <typename Value, typename Step>
void inChains(int steps, Value start, Step step) {
#pragma omp parallel firstprivate(step)
  {
    Value values[kChains];
    for (int k = 0; k < kChains; k++) values[k] = start + static_cast<uint8_t>(k);
    for (int round = steps / kChains / omp_get_num_threads(); round > 0; round--) {
#pragma GCC unroll kChains
      for (int k = 0; k < kChains; k++) values[k] = step(values[k], k);
    }
    Value all{};
    for (const Value& value : values) all += value;
    keep(all);
  }
}

// The operands arrive at run time, so that the compiler cannot fold them.
void doubleOperations(int count, double by) {
  inChains(count / (kVectorBytes / 8), Doubles{} + by, [by](Doubles x, int k) { return k % 2 ? x + by : x * by; });
}
KERNEL(doubleOperations);

void integerOperations(int count, uint32_t by) {
  inChains(count / (kVectorBytes / 4) / 2, Integers{} + by, [by](Integers x, int) { return (x + by) ^ (by * 7); });
}
KERNEL(integerOperations);

void divisions(int count, double by) {
  inChains(count / (kVectorBytes / 8), Doubles{} + by, [by](Doubles x, int) { return x / by; });
}
KERNEL(divisions);

void roots(int count, double by) {
  constexpr int kLength = 512;
#pragma omp parallel
  {
    std::vector<double> values(kLength, by);
    double* const x = values.data();
    for (int round = count / kLength / omp_get_num_threads(); round > 0; round--) {
#pragma omp simd simdlen(kVectorBytes / 8)
      for (int k = 0; k < kLength; k++) x[k] = std::sqrt(x[k] + by);
    }
    keep(x[count % kLength]);
  }
}
KERNEL(roots);

double dependentSteps(int count, double by) {
  double x = 0;
  for (int k = 0; k < count; k++) x += by;
  return x;
}
KERNEL(dependentSteps);

// `tableBytes` is a power of two. No address waits for a load, so as many are in flight as the core allows.
void scatteredLoads(int count, int tableBytes) {
  const uint64_t* const words = memory(tableBytes / 8);
  const uint32_t mask = tableBytes / 8 - 1;
#pragma omp parallel
  {
    uint64_t all = 0, state = omp_get_thread_num();
    for (int round = count / 4 / omp_get_num_threads(); round > 0; round--) {
      const uint64_t bits = (state += 0x9e3779b97f4a7c15);
      const uint32_t a = (bits >> 40) & mask, b = (bits >> 16) & mask;
      all += words[a] + words[b] + words[a ^ mask] + words[b ^ mask];
      asm("" : "+r"(all));  // Keeps the loop from becoming gathers, which are slower on some processors.
    }
    keep(all);
  }
}
KERNEL(scatteredLoads);

}  // namespace
