// KERNEL(f) lets openmp.cpp call the plain function f by name. The parameters of f are numbers, pointers to const
// (inputs) and other pointers (outputs). All arrive at run time, so the compiler knows no sizes.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <type_traits>

#define KERNEL(function) static const bench::Registration function##Registration(#function, function)

namespace bench {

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

using Run = std::function<void()>;

// `bind` takes the kernel's arguments and returns the call to be timed.
void addKernel(const std::string& name, std::function<Run()> bind);

struct Registration {
  template <typename... Parameters>
  Registration(const char* name, void (*kernel)(Parameters...)) {
    addKernel(name, [kernel]() -> Run {
      // Braces evaluate from left to right, which a call's parentheses need not.
      const std::tuple<Parameters...> arguments{take<Parameters>()...};
      return [kernel, arguments] { std::apply(kernel, arguments); };
    });
  }
};

}  // namespace bench
