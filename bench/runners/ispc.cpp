// Runs the ISPC twins on OpenMP's threads. ispc.ts includes the header that ISPC writes for them, and gives a line
// of `target=library` for each target in BENCH_LIBRARIES.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "openmp.h"

#define TWIN(name) reinterpret_cast<decltype(&ispc::name)>(dlsym(library, #name))
#define IN_PARTS(name, partsPerThread) \
  const bench::Registration name##Registration(#name, inParts(#name, decltype(&ispc::name){}, partsPerThread))
// Like OpenMP's static schedule, and like its dynamic one.
#define EVEN(name) IN_PARTS(name, 1)
#define UNEVEN(name) IN_PARTS(name, 32)

namespace {

void* library;

[[maybe_unused]] const bool hasVariants = [] {
  const char* const list = std::getenv("BENCH_LIBRARIES");
  std::istringstream lines(list ? list : "");
  for (std::string target, file; std::getline(lines, target, '=') && std::getline(lines, file);) {
    bench::addVariant(target, [file] {
      library = dlopen(file.c_str(), RTLD_NOW);
      if (!library) throw std::runtime_error(dlerror());
    });
  }
  return true;
}();

// The twin as a function over the whole range. The pointer gives only its type.
template <typename... Parameters>
std::function<void(Parameters...)> inParts(const char* name, void (*type)(int, int, Parameters...), int perThread) {
  return [=](Parameters... arguments) {
    const auto twin = reinterpret_cast<decltype(type)>(dlsym(library, name));
    const int parts = omp_get_max_threads() * perThread;
    omp_set_schedule(perThread > 1 ? omp_sched_dynamic : omp_sched_static, 1);
#pragma omp parallel for schedule(runtime)
    for (int part = 0; part < parts; part++) twin(part, parts, arguments...);
  };
}

// For each thread, the sum of what the parts before its own return. The last element is the sum of all.
template <typename Twin, typename... Arguments>
std::vector<double> sumsBefore(Twin twin, Arguments... arguments) {
  std::vector<double> sums(omp_get_max_threads() + 1);
#pragma omp parallel
  sums[omp_get_thread_num() + 1] = twin(omp_get_thread_num(), omp_get_num_threads(), arguments...);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

double sum(int n, const double* x) { return sumsBefore(TWIN(sum), n, x).back(); }
KERNEL(sum);

double dotProduct(int n, const double* x, const double* y) { return sumsBefore(TWIN(dotProduct), n, x, y).back(); }
KERNEL(dotProduct);

double monteCarlo(int n, double seed) { return 4 * sumsBefore(TWIN(monteCarlo), n, seed).back() / n; }
KERNEL(monteCarlo);

void scan(int n, const double* x, double* prefixes) {
  const auto before = sumsBefore(TWIN(sum), n, x);
#pragma omp parallel
  TWIN(scan)(omp_get_thread_num(), omp_get_num_threads(), n, before[omp_get_thread_num()], x, prefixes);
}
KERNEL(scan);

bench::NewArray filter(int n, double threshold, const double* x) {
  const auto before = sumsBefore(TWIN(countAbove), n, threshold, x);
  const size_t length = before.back();
  bench::NewArray kept{std::unique_ptr<double[]>(new double[length]), length};
#pragma omp parallel
  {
    const int part = omp_get_thread_num();
    TWIN(filter)(part, omp_get_num_threads(), n, threshold, x, kept.values.get() + static_cast<size_t>(before[part]));
  }
  return kept;
}
KERNEL(filter);

void histogram(int n, const uint8_t* bytes, uint32_t* counts) {
  std::fill_n(counts, 256, 0);
#pragma omp parallel
  TWIN(histogram)(omp_get_thread_num(), omp_get_num_threads(), n, bytes, counts);
}
KERNEL(histogram);

EVEN(saxpy);
EVEN(stencil);
EVEN(hash);
EVEN(remainder64);
EVEN(blur);
EVEN(sepia);
EVEN(vignette);
EVEN(gradientRows);
EVEN(matrixProduct);
EVEN(matrixVector);
EVEN(nBody);
EVEN(firFilter);
EVEN(nearestCentre);
EVEN(rowSums);
EVEN(gather);
EVEN(binarySearch);
EVEN(blackScholes);
EVEN(haversine);
EVEN(softmax);
EVEN(splitmix64);
EVEN(fnv1a64);
EVEN(editDistance);
EVEN(wordCount);
EVEN(pageRank);
EVEN(triangles);
EVEN(pointInPolygon);
EVEN(bondYield);
EVEN(life);
EVEN(biquad);
EVEN(rotateImage);
EVEN(medianFilter);
EVEN(yuvToRgba);
EVEN(bilateralFilter);
EVEN(shortTimeFourier);
EVEN(muLaw);
EVEN(webMercator);
EVEN(geohash);
EVEN(americanPut);
EVEN(bollingerBands);
EVEN(bounceParticles);
EVEN(pendulums);
EVEN(hashLookup);
EVEN(hammingSearch);
EVEN(base64);
EVEN(parseDecimals);
EVEN(randomWalks);
UNEVEN(mandelbrot);
UNEVEN(collatz);
UNEVEN(sparseProduct);
UNEVEN(viewshed);
UNEVEN(breadthFirstStep);
UNEVEN(sparseTimesDense);
UNEVEN(tfIdf);

}  // namespace
