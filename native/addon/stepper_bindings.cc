// Both functions take (workers, length, cursor, chunk, step), and write the index and the token count into `step`.
// Making the result object in JavaScript is several times cheaper than making it through Node-API.
#include "addon/bindings.h"
#include "pool/task_stepper.h"

namespace abreast {
namespace {

// JavaScript's Atomics use the same instructions on the same four bytes.
using Cursor = std::atomic<int32_t>;
static_assert(sizeof(Cursor) == sizeof(int32_t) && Cursor::is_always_lock_free);

template <auto method>
void stepBinding(const Napi::CallbackInfo& info) {
  const TaskStepper stepper(toInteger(info[0], "workers", 1, INT32_MAX));
  const int64_t length = toInteger(info[1], "length", 0, INT32_MAX);
  auto* cursor = static_cast<Cursor*>(toElements(info[2], "cursor", napi_int32_array, 1));
  const int64_t chunk = toInteger(info[3], "chunk", 1, INT32_MAX);
  auto* out = static_cast<double*>(toElements(info[4], "step", napi_float64_array, 2));

  const TaskStepper::Step step = (stepper.*method)(length, *cursor, chunk);
  out[0] = static_cast<double>(step.index);
  out[1] = static_cast<double>(step.ncreate);
}

}  // namespace

void exportStepper(Napi::Env env, Napi::Object exports) {
  exports.Set("stepperStart", Napi::Function::New<stepBinding<&TaskStepper::start<int32_t>>>(env, "stepperStart"));
  exports.Set("stepperNext", Napi::Function::New<stepBinding<&TaskStepper::next<int32_t>>>(env, "stepperNext"));
}

}  // namespace abreast
