// The arithmetic of pointers-to-shared, from sections 6.4 and 7.2.3 of UPC 1.3. It needs no job.
//
// Every number given or returned is below 2^53 in size, so that a double holds it. A larger result is an error.
#pragma once

#include <cstddef>
#include <cstdint>

namespace abreast::pgas {

constexpr int64_t kMaxExact = (int64_t{1} << 53) - 1;

struct Pointer {
  int64_t thread;
  int64_t phase;
  int64_t offset;  // In bytes, on that thread.
};

// Many pointers, a column for each field.
struct Pointers {
  int32_t* thread;
  double* phase;
  double* offset;
};

struct Layout {
  int64_t threads;
  int64_t block;  // In elements. 0 is indefinite.
  int64_t elemSize;

  Pointer advance(Pointer p, int64_t steps) const;
  // The x for which q + x is p, phase included.
  int64_t diff(Pointer p, Pointer q) const;
  // How many of an array's first `length` elements a thread owns.
  int64_t countOn(int64_t thread, int64_t length) const;
  // The phase that a pointer of this layout has after a cast. A generic pointer's layout has an `elemSize` of 0.
  int64_t phaseAfterCast(int64_t phase, const Layout& to) const;

  // These take numbers as JavaScript gave them, and check them.
  Pointer checked(double thread, double phase, double offset) const;
  void advanceAll(Pointer p, const double* steps, Pointers out, size_t count) const;
  void advanceAll(Pointers ps, const double* steps, Pointers out, size_t count) const;
  void diffAll(Pointers ps, Pointers qs, double* out, size_t count) const;
};

}  // namespace abreast::pgas
