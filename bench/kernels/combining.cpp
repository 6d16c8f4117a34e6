#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "../runners/openmp.h"

double sum(int n, const double* __restrict x) {
  double total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
  for (int i = 0; i < n; i++) total += x[i];
  return total;
}
KERNEL(sum);

double dotProduct(int n, const double* __restrict x, const double* __restrict y) {
  double total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
  for (int i = 0; i < n; i++) total += x[i] * y[i];
  return total;
}
KERNEL(dotProduct);

// Two passes by hand. For `omp scan`, g++ allocates a copy of the whole array on each run, which is far slower.
void scan(int n, const double* __restrict x, double* __restrict prefixes) {
  std::vector<double> totals(omp_get_max_threads());
#pragma omp parallel
  {
    const auto [begin, end] = bench::shareOf(n);
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = begin; i < end; i++) total += x[i];
    totals[omp_get_thread_num()] = total;
#pragma omp barrier
    double prefix = std::accumulate(totals.begin(), totals.begin() + omp_get_thread_num(), 0.0);
    for (int i = begin; i < end; i++) prefixes[i] = prefix += x[i];
  }
}
KERNEL(scan);

bench::NewArray filter(int n, double threshold, const double* __restrict x) {
  std::vector<size_t> starts(omp_get_max_threads() + 1);
  bench::NewArray kept;
#pragma omp parallel
  {
    const auto [begin, end] = bench::shareOf(n);
    const int thread = omp_get_thread_num();
    starts[thread + 1] = std::count_if(x + begin, x + end, [=](double value) { return value > threshold; });
#pragma omp barrier
#pragma omp single
    {
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      kept = {std::unique_ptr<double[]>(new double[starts.back()]), starts.back()};
    }
    // Without a branch on the test, which would be mispredicted half of the time.
    double* const last = kept.values.get() + starts[thread + 1];
    double* next = kept.values.get() + starts[thread];
    for (int i = begin; next < last; i++) {
      *next = x[i];
      next += x[i] > threshold;
    }
  }
  return kept;
}
KERNEL(filter);

void histogram(int n, const uint8_t* __restrict bytes, uint32_t* __restrict counts) {
  std::fill_n(counts, 256, 0);
#pragma omp parallel for schedule(static) reduction(+ : counts[:256])
  for (int i = 0; i < n; i++) counts[bytes[i]]++;
}
KERNEL(histogram);
