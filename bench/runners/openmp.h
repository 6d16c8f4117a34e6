// KERNEL(f) lets openmp.cpp call the plain function f by name. The parameters of f are numbers, pointers to const
// (inputs) and other pointers (outputs). All arrive at run time, so the compiler knows no sizes. It may
// return a double or a NewArray, which counts as one more output.
#pragma once

#include <omp.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#define KERNEL(function) static const bench::Registration function##Registration(#function, function)

namespace bench {

struct NewArray {
  std::unique_ptr<double[]> values;
  size_t length = 0;
};

// The indices that a static schedule would give the calling thread.
inline std::pair<int, int> shareOf(int64_t n) {
  const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
  return {n * thread / threads, n * (thread + 1) / threads};
}

// Each of these takes the next argument of the process.
double takeNumber();
void* takeArray(bool isOutput);

template <typename T>
T take() {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(takeArray(!std::is_const_v<std::remove_pointer_t<T>>));
  } else {
    return static_cast<T>(takeNumber());
  }
}

using Run = std::function<NewArray()>;

// `bind` takes the kernel's arguments and returns the call to be timed.
void addKernel(const std::string& name, std::function<Run()> bind);

// Builds of the same kernels, of which the fastest is timed. `select` makes the kernels use this one.
void addVariant(const std::string& name, std::function<void()> select);

struct Registration {
  template <typename Returned, typename... Parameters>
  Registration(const char* name, Returned (*kernel)(Parameters...)) : Registration(name, std::function(kernel)) {}

  template <typename Returned, typename... Parameters>
  Registration(const char* name, std::function<Returned(Parameters...)> kernel) {
    addKernel(name, [kernel]() -> Run {
      // Braces evaluate from left to right, which a call's parentheses need not.
      const std::tuple<Parameters...> arguments{take<Parameters>()...};
      return [kernel, arguments]() -> NewArray {
        if constexpr (std::is_void_v<Returned>) {
          std::apply(kernel, arguments);
          return {};
        } else if constexpr (std::is_same_v<Returned, double>) {
          return {std::unique_ptr<double[]>(new double[1]{std::apply(kernel, arguments)}), 1};
        } else {
          return std::apply(kernel, arguments);
        }
      };
    });
  }
};

}  // namespace bench
