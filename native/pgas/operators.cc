#include "pgas/operators.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <type_traits>

namespace abreast::pgas {
namespace {

enum class Clamped : uint8_t {};

template <typename Visit>
auto withType(Type type, Visit visit) {
  switch (type) {
    case Type::kInt8:
      return visit(int8_t{});
    case Type::kUint8:
      return visit(uint8_t{});
    case Type::kClamped:
      return visit(Clamped{});
    case Type::kInt16:
      return visit(int16_t{});
    case Type::kUint16:
      return visit(uint16_t{});
    case Type::kInt32:
      return visit(int32_t{});
    case Type::kUint32:
      return visit(uint32_t{});
    case Type::kFloat32:
      return visit(float{});
    case Type::kInt64:
      return visit(int64_t{});
    case Type::kUint64:
      return visit(uint64_t{});
    case Type::kFloat64:
      break;
  }
  return visit(double{});
}

// Calls `visit` with the operator as a function, so that each loop is compiled for one operator.
template <typename T, typename Visit>
void withOperator(Op op, Visit visit) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;
  static constexpr auto narrow = [](Wide x) {
    return static_cast<T>(std::is_same_v<T, Clamped> ? std::min<Wide>(x, 255) : x);
  };
  // As in JavaScript, NaN is false, and it wins a minimum or a maximum.
  static constexpr auto isTrue = [](T x) { return x < T{} || x > T{}; };
  if (op == Op::kAdd) return visit([](T a, T b) { return narrow(Wide(a) + Wide(b)); });
  if (op == Op::kSub) return visit([](T a, T b) { return narrow(Wide(a) - Wide(b)); });
  if (op == Op::kMult) return visit([](T a, T b) { return narrow(Wide(a) * Wide(b)); });
  if (op == Op::kLogAnd) return visit([](T a, T b) { return T(isTrue(a) && isTrue(b)); });
  if (op == Op::kLogOr) return visit([](T a, T b) { return T(isTrue(a) || isTrue(b)); });
  if (op == Op::kMin) return visit([](T a, T b) { return a < b || a != a ? a : b; });
  if (op == Op::kMax) return visit([](T a, T b) { return a > b || a != a ? a : b; });
  if constexpr (!std::is_floating_point_v<T>) {
    if (op == Op::kAnd) return visit([](T a, T b) { return T(Wide(a) & Wide(b)); });
    if (op == Op::kOr) return visit([](T a, T b) { return T(Wide(a) | Wide(b)); });
    if (op == Op::kXor) return visit([](T a, T b) { return T(Wide(a) ^ Wide(b)); });
  }
}

// A logical operator gives 0 or 1, even for one value.
template <typename T, typename Combine>
T firstOf(Op op, T value, Combine combine) {
  return op == Op::kLogAnd || op == Op::kLogOr ? combine(value, value) : value;
}

template <typename To, typename From>
To bitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

std::optional<Update> updateFor(Op op, bool isInteger) {
  if (op == Op::kGet) return Update::kNone;
  if (op == Op::kSet) return Update::kSwap;
  if (!isInteger) return std::nullopt;
  if (op == Op::kAdd || op == Op::kSub) return Update::kAdd;
  if (op == Op::kAnd) return Update::kAnd;
  if (op == Op::kOr) return Update::kOr;
  if (op == Op::kXor) return Update::kXor;
  return std::nullopt;
}

template <typename T>
T applyTo(Transport& transport, Address word, Op op, T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr auto width = static_cast<Width>(sizeof(T));
  if (const auto update = updateFor(op, std::is_integral_v<T>)) {
    const Bits operand = op == Op::kSub ? -bitCast<Bits>(a) : bitCast<Bits>(a);
    return bitCast<T>(static_cast<Bits>(transport.update(word, width, *update, operand)));
  }
  for (auto seen = static_cast<Bits>(transport.update(word, width, Update::kNone, 0));;) {
    const T old = bitCast<T>(seen);
    // By value, so 0 matches -0.
    if (op == Op::kCompareSwap && old != a) return old;
    T next = b;
    withOperator<T>(op, [&](auto combine) { next = combine(old, a); });
    const auto found = static_cast<Bits>(transport.compareSwap(word, width, seen, bitCast<Bits>(next)));
    if (found == seen) return old;
    seen = found;
  }
}

}  // namespace

int64_t sizeOf(Type type) {
  return withType(type, [](auto zero) { return sizeof zero; });
}

void fold(Type type, Op op, const void* values, int64_t count, void* result) {
  withType(type, [&](auto zero) {
    using T = decltype(zero);
    const T* each = static_cast<const T*>(values);
    withOperator<T>(op, [&](auto combine) {
      T total = firstOf(op, each[0], combine);
      for (int64_t k = 1; k < count; k++) total = combine(total, each[k]);
      *static_cast<T*>(result) = total;
    });
  });
}

void scan(Type type, Op op, void* values, int64_t count, int64_t width) {
  withType(type, [&](auto zero) {
    using T = decltype(zero);
    T* each = static_cast<T*>(values);
    withOperator<T>(op, [&](auto combine) {
      for (int64_t k = 0; k < count; k++) {
        each[k] = k < width ? firstOf(op, each[k], combine) : combine(each[k - width], each[k]);
      }
    });
  });
}

void applyAtomically(Transport& transport, Address word, Type type, Op op, void* operands) {
  withType(type, [&](auto zero) {
    using T = decltype(zero);
    T* each = static_cast<T*>(operands);
    if constexpr (sizeof(T) >= 4) each[0] = applyTo(transport, word, op, each[0], each[1]);
  });
}

}  // namespace abreast::pgas
