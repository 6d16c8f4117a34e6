// Layout's forms over whole arrays. They work on vectors of doubles, and divide by multiplying with a reciprocal. That
// is exact while every number is a small enough integer. Any other group of elements takes the scalar forms, which also
// raise the errors.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "pgas/error.h"
#include "pgas/layout.h"

// Vectors cross no call, as all that takes one is inlined.
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINE inline __attribute__((always_inline))

namespace abreast::pgas {
namespace {

constexpr size_t kLanes = 4;
using Doubles = double __attribute__((vector_size(8 * kLanes)));
using Mask = int64_t __attribute__((vector_size(8 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));

// Up to twice this, a product with a reciprocal is within a quarter of the quotient.
constexpr double kSmall = 0x1p49;
constexpr double kRounder = 0x1.8p52;

template <typename Vector, typename T>
INLINE Vector load(const T* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename Vector, typename T>
INLINE void store(T* to, const Vector& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

INLINE Doubles nearest(const Doubles& x) { return x + kRounder - kRounder; }
INLINE Mask isSmall(const Doubles& x) { return (x < kSmall) & (x > -kSmall); }
INLINE Mask isSmallInteger(const Doubles& x) { return isSmall(x) & (nearest(x) == x); }
INLINE bool all(const Mask& mask) { return mask[0] & mask[1] & mask[2] & mask[3]; }

struct Divisor {
  double value, reciprocal;
  explicit Divisor(int64_t n) : value(static_cast<double>(std::max<int64_t>(n, 1))), reciprocal(1 / value) {}

  INLINE Doubles floorOf(const Doubles& x) const {
    const Doubles guess = nearest(x * reciprocal);
    return guess * value > x ? guess - 1 : guess;
  }
};

struct Group {
  Doubles thread, phase, offset;
};

struct Lanes {
  Divisor threads, block, elemSize;
  bool isIndefinite;

  explicit Lanes(const Layout& of)
      : threads(of.threads), block(of.block), elemSize(of.elemSize), isIndefinite(of.block == 0) {}

  INLINE Group read(const Pointer& p, size_t, Mask& exact) const {
    const Group group{Doubles{} + static_cast<double>(p.thread), Doubles{} + static_cast<double>(p.phase),
                      Doubles{} + static_cast<double>(p.offset)};
    exact &= isSmall(group.offset);
    return group;
  }

  INLINE Group read(const Pointers& ps, size_t k, Mask& exact) const {
    const Group p{__builtin_convertvector(load<Ints>(ps.thread + k), Doubles), load<Doubles>(ps.phase + k),
                  load<Doubles>(ps.offset + k)};
    exact &= (p.thread >= 0) & (p.thread < threads.value) & (p.phase >= 0) & (p.phase < block.value) &
             (nearest(p.phase) == p.phase) & isSmallInteger(p.offset);
    return p;
  }
};

Pointer pointerAt(const Layout&, Pointer p, size_t) { return p; }
Pointer pointerAt(const Layout& layout, Pointers ps, size_t k) {
  return layout.checked(ps.thread[k], ps.phase[k], ps.offset[k]);
}

template <typename From>
struct Advance {
  From from;
  const double* steps;
  Pointers out;

  INLINE bool group(const Lanes& lanes, size_t k) const {
    const Doubles step = load<Doubles>(steps + k);
    Mask exact = isSmallInteger(step);
    Group p = lanes.read(from, k, exact);
    Doubles elements = step;
    if (!lanes.isIndefinite) {
      const Doubles blocks = lanes.block.floorOf(p.phase + step);
      const Doubles rounds = lanes.threads.floorOf(p.thread + blocks);
      elements += (rounds - blocks) * lanes.block.value;
      p.phase += step - blocks * lanes.block.value;
      p.thread += blocks - rounds * lanes.threads.value;
    }
    p.offset += elements * lanes.elemSize.value;
    if (!all(exact & isSmall(p.offset))) return false;
    store(out.thread + k, __builtin_convertvector(p.thread, Ints));
    store(out.phase + k, p.phase);
    store(out.offset + k, p.offset);
    return true;
  }

  void one(const Layout& layout, size_t k) const {
    const double step = steps[k];
    if (!(std::abs(step) <= kMaxExact) || step != std::trunc(step)) {
      throw Error("ERR_OUT_OF_RANGE", "Element ", k, " must be an integer below 2^53 in size");
    }
    const Pointer p = layout.advance(pointerAt(layout, from, k), static_cast<int64_t>(step));
    out.thread[k] = static_cast<int32_t>(p.thread);
    out.phase[k] = static_cast<double>(p.phase);
    out.offset[k] = static_cast<double>(p.offset);
  }
};

struct Diff {
  Pointers ps, qs;
  double* out;

  INLINE bool group(const Lanes& lanes, size_t k) const {
    Mask exact = ~Mask{};
    const Group p = lanes.read(ps, k, exact), q = lanes.read(qs, k, exact);
    Doubles steps = nearest((p.offset - q.offset) * lanes.elemSize.reciprocal);
    exact &= steps * lanes.elemSize.value == p.offset - q.offset;
    if (lanes.isIndefinite) {
      exact &= p.thread == q.thread;
    } else {
      const Doubles whole = steps - (p.phase - q.phase);
      const Doubles rounds = nearest(whole * lanes.block.reciprocal);
      exact &= rounds * lanes.block.value == whole;
      steps = (rounds * lanes.threads.value + (p.thread - q.thread)) * lanes.block.value + (p.phase - q.phase);
    }
    if (!all(exact & isSmall(steps))) return false;
    store(out + k, steps);
    return true;
  }

  void one(const Layout& layout, size_t k) const {
    out[k] = static_cast<double>(layout.diff(pointerAt(layout, ps, k), pointerAt(layout, qs, k)));
  }
};

template <typename Form>
INLINE void runGroups(const Layout& layout, const Form& form, size_t count) {
  const Lanes lanes(layout);
  const bool fits = lanes.block.value < kSmall && lanes.elemSize.value < kSmall;
  for (size_t k = 0; k < count; k += kLanes) {
    if (__builtin_expect(fits && k + kLanes <= count && form.group(lanes, k), true)) continue;
    for (size_t each = k; each < std::min(count, k + kLanes); each++) form.one(layout, each);
  }
}

#if defined(__x86_64__)
template <typename Form>
__attribute__((target("avx2,fma"))) void runWithAvx2(const Layout& layout, const Form form, size_t count) {
  runGroups(layout, form, count);
}
#endif

template <typename Form>
void run(const Layout& layout, const Form form, size_t count) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return runWithAvx2(layout, form, count);
#endif
  runGroups(layout, form, count);
}

}  // namespace

void Layout::advanceAll(Pointer p, const double* steps, Pointers out, size_t count) const {
  run(*this, Advance<Pointer>{p, steps, out}, count);
}

void Layout::advanceAll(Pointers ps, const double* steps, Pointers out, size_t count) const {
  run(*this, Advance<Pointers>{ps, steps, out}, count);
}

void Layout::diffAll(Pointers ps, Pointers qs, double* out, size_t count) const {
  run(*this, Diff{ps, qs, out}, count);
}

}  // namespace abreast::pgas
