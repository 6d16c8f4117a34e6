// Usage: openmp-kernels kernel minRuns minMs arguments...
// runner.ts describes the arguments, and what is read and printed.
#include "openmp.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <iostream>
#include <limits>
#include <map>
#include <stdexcept>
#include <vector>

namespace bench {
namespace {

struct Array {
  std::vector<char> bytes;
  bool isOutput;
};

std::deque<std::string> arguments;
std::deque<Array> arrays;

// A function, so that the map exists before the static initialisers of other files add to it.
std::map<std::string, std::function<Run()>>& kernels() {
  static std::map<std::string, std::function<Run()>> map;
  return map;
}

std::map<std::string, std::function<void()>>& variants() {
  static std::map<std::string, std::function<void()>> map;
  return map;
}

std::string takeText() {
  if (arguments.empty()) throw std::invalid_argument("too few arguments");
  std::string text = arguments.front();
  arguments.pop_front();
  return text;
}

double nowMs() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double bestTime(const Run& run, int minRuns, double minMs) {
  const double deadline = nowMs() + minMs;
  double best = std::numeric_limits<double>::infinity();
  for (int runs = 0; runs < minRuns || nowMs() < deadline; runs++) {
    const double start = nowMs();
    const NewArray returned = run();  // It is freed after the clock is read.
    best = std::min(best, nowMs() - start);
  }
  return best;
}

// Selects the fastest variant, and returns its name.
std::string chooseVariant(const Run& run, int minRuns, double minMs) {
  std::string chosen;
  double best = std::numeric_limits<double>::infinity();
  for (const auto& [name, select] : variants()) {
    select();
    const double ms = bestTime(run, (minRuns + 1) / 2, minMs / variants().size());
    if (ms < best) std::tie(best, chosen) = std::tie(ms, name);
  }
  if (!chosen.empty()) variants()[chosen]();
  // What another variant wrote must not stand in for the work of this one.
  for (Array& array : arrays) {
    if (array.isOutput) std::fill(array.bytes.begin(), array.bytes.end(), 0);
  }
  return chosen;
}

void measure() {
  const auto kernel = kernels().find(takeText());
  if (kernel == kernels().end()) throw std::invalid_argument("no C++ kernel has that name");
  const int minRuns = take<int>();
  const double minMs = take<double>();
  const Run run = kernel->second();
  if (!arguments.empty()) throw std::invalid_argument("too many arguments");

  const std::string variant = chooseVariant(run, minRuns, minMs);
  const NewArray returned = run();
  std::cout << "{\"ms\":" << bestTime(run, minRuns, minMs) << ",\"variant\":\"" << variant << "\"}\n";
  for (const Array& array : arrays) {
    if (array.isOutput) std::cout.write(array.bytes.data(), array.bytes.size());
  }
  std::cout.write(reinterpret_cast<const char*>(returned.values.get()), returned.length * sizeof(double));
}

}  // namespace

double takeNumber() { return std::stod(takeText()); }

void* takeArray(bool isOutput) {
  arrays.push_back({std::vector<char>(take<size_t>()), isOutput});
  std::vector<char>& bytes = arrays.back().bytes;
  if (!isOutput && !std::cin.read(bytes.data(), bytes.size())) throw std::invalid_argument("too few bytes on stdin");
  return bytes.data();
}

void addKernel(const std::string& name, std::function<Run()> bind) { kernels()[name] = std::move(bind); }

void addVariant(const std::string& name, std::function<void()> select) { variants()[name] = std::move(select); }

}  // namespace bench

int main(int argc, char** argv) {
  try {
    bench::arguments.assign(argv + 1, argv + argc);
    bench::measure();
  } catch (const std::exception& error) {
    std::cerr << "openmp-kernels: " << error.what() << '\n';
    return 1;
  }
}
