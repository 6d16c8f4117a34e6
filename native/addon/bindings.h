// The addon's exports, in groups. lib/addon.ts has their types.
//
// The library checks what users pass. The checks here only keep a wrong call from becoming a crash.
#pragma once

#include <napi.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "jit/jit.h"
#include "pool/launch.h"

namespace abreast {

void exportGpu(Napi::Env env, Napi::Object exports);
void exportJit(Napi::Env env, Napi::Object exports);
void exportPgas(Napi::Env env, Napi::Object exports);
void exportPool(Napi::Env env, Napi::Object exports);
void exportStepper(Napi::Env env, Napi::Object exports);
void exportTask(Napi::Env env, Napi::Object exports);

// What `compile` returned.
const Code& toCode(Napi::Value value);
Napi::Value fromCode(Napi::Env env, Code code);

// The arguments `ir, target, passes`.
struct Source {
  std::string ir;
  MachineTarget target;
  std::string passes;
};
Source toSource(const Napi::CallbackInfo& info);
// Machine code, or a function that is loaded on the GPU.
Code compileSource(const Source& source);

// The arguments `code, frame, begin, end, chunk, threads`.
Launch toLaunch(const Napi::CallbackInfo& info);

// V8 acts on a request to terminate only in JavaScript, so this calls an empty function. A full stack fails too, but
// with an error object.
inline bool isTerminating(napi_env env, napi_value heartbeat) {
  napi_value thrown = nullptr;
  if (napi_call_function(env, heartbeat, heartbeat, 0, nullptr, nullptr) == napi_ok) return false;
  napi_valuetype type = napi_undefined;
  if (napi_get_and_clear_last_exception(env, &thrown) == napi_ok) napi_typeof(env, thrown, &type);
  return type != napi_object;
}

inline int64_t toInteger(Napi::Value value, const char* name, int64_t min, int64_t max) {
  double number = 0;
  if (napi_get_value_double(value.Env(), value, &number) != napi_ok) {
    throw Napi::TypeError::New(value.Env(), std::string(name) + " must be a number");
  }
  if (!(number >= static_cast<double>(min) && number <= static_cast<double>(max)) || number != std::trunc(number)) {
    throw Napi::RangeError::New(value.Env(), std::string(name) + " must be an integer from " + std::to_string(min) +
                                                 " to " + std::to_string(max));
  }
  return static_cast<int64_t>(number);
}

// The first element of a typed array of the given type, which must have `minLength` elements or more.
inline void* toElements(Napi::Value value, const char* name, napi_typedarray_type expected, size_t minLength) {
  // Not left uninitialised, because Node-API does not write the type of an array that is newer than itself.
  napi_typedarray_type type = napi_int8_array;
  size_t length = 0;
  void* data = nullptr;
  const napi_status status = napi_get_typedarray_info(value.Env(), value, &type, &length, &data, nullptr, nullptr);
  if (status != napi_ok || type != expected || length < minLength) {
    throw Napi::TypeError::New(value.Env(), std::string(name) + " is not a typed array of the right type and length");
  }
  return data;
}

}  // namespace abreast
