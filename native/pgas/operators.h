// UPC's operators on each type of element: over local memory for the reductions, and on shared words as atomics.
// Integers wrap, as they do in typed arrays.
#pragma once

#include "pgas/transport.h"

namespace abreast::pgas {

// lib/upc/native.ts has the same two lists.
enum class Type { kInt8, kUint8, kClamped, kInt16, kUint16, kInt32, kUint32, kFloat32, kFloat64, kInt64, kUint64 };
enum class Op { kAdd, kMult, kAnd, kOr, kXor, kLogAnd, kLogOr, kMin, kMax, kSub, kGet, kSet, kCompareSwap };

int64_t sizeOf(Type type);

// Combines `count` values, which is at least 1.
void fold(Type type, Op op, const void* values, int64_t count, void* result);
// Replaces each value, in order, by `op` of the one `width` before it and itself.
void scan(Type type, Op op, void* values, int64_t count, int64_t width);

// For types of 4 and 8 bytes. `operands` holds two values, and the first is replaced by the word's old one.
void applyAtomically(Transport& transport, Address word, Type type, Op op, void* operands);

}  // namespace abreast::pgas
