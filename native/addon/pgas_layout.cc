// Each function takes a layout first, as `threads, block, elemSize`.
#include "addon/pgas_bindings.h"

namespace abreast {
namespace {

using Info = const Napi::CallbackInfo&;

pgas::Layout toLayout(Info info, int64_t leastElemSize = 1) {
  return {toInteger(info[0], "threads", 1, INT32_MAX), toCount(info[1], "block"),
          toInteger(info[2], "elemSize", leastElemSize, pgas::kMaxExact)};
}

pgas::Pointer toPointer(const pgas::Layout& layout, Info info, size_t at) {
  const auto field = [&](size_t k) { return info[at + k].As<Napi::Number>().DoubleValue(); };
  return layout.checked(field(0), field(1), field(2));
}

double* toDoubles(Napi::Value value, size_t count) {
  return static_cast<double*>(toElements(value, "A column", napi_float64_array, count));
}

pgas::Pointers toPointers(Info info, size_t at, size_t count) {
  return {static_cast<int32_t*>(toElements(info[at], "A column", napi_int32_array, count)),
          toDoubles(info[at + 1], count), toDoubles(info[at + 2], count)};
}

Napi::Value advance(Info info) {
  const pgas::Layout layout = toLayout(info);
  const size_t count = toCount(info[3], "count");
  const double* steps = toDoubles(info[7], count);
  const pgas::Pointers out = toPointers(info, 8, count);
  if (info[4].IsNumber()) {
    layout.advanceAll(toPointer(layout, info, 4), steps, out, count);
  } else {
    layout.advanceAll(toPointers(info, 4, count), steps, out, count);
  }
  return {};
}

Napi::Value diff(Info info) {
  const pgas::Layout layout = toLayout(info);
  return fromInteger(info.Env(), layout.diff(toPointer(layout, info, 3), toPointer(layout, info, 6)));
}

Napi::Value diffAll(Info info) {
  const size_t count = toCount(info[3], "count");
  toLayout(info).diffAll(toPointers(info, 4, count), toPointers(info, 7, count), toDoubles(info[10], count), count);
  return {};
}

Napi::Value countOn(Info info) {
  return fromInteger(info.Env(), toLayout(info).countOn(toCount(info[3], "thread"), toCount(info[4], "length")));
}

Napi::Value phaseAfterCast(Info info) {
  const pgas::Layout from = toLayout(info, 0);
  const pgas::Layout to{from.threads, toCount(info[6], "block"), toCount(info[7], "elemSize")};
  return fromInteger(info.Env(), from.phaseAfterCast(toPointer(from, info, 3).phase, to));
}

}  // namespace

void exportLayout(Napi::Env, Napi::Object exports) {
  define(exports, "advance", advance);
  define(exports, "diff", diff);
  define(exports, "diffAll", diffAll);
  define(exports, "countOn", countOn);
  define(exports, "phaseAfterCast", phaseAfterCast);
}

}  // namespace abreast
