// What the bindings of abreast/upc share. lib/upc/native.ts has their types.
#pragma once

#include <memory>

#include "addon/bindings.h"
#include "pgas/error.h"
#include "pgas/layout.h"
#include "pgas/transport.h"

namespace abreast {

void exportLayout(Napi::Env env, Napi::Object exports);

// The object through which JavaScript is one thread of a job, on any transport. `heartbeat` is an empty function.
Napi::Object bindThread(Napi::Env env, std::unique_ptr<pgas::Transport> transport, Napi::Function heartbeat);

inline int64_t toCount(Napi::Value value, const char* name) { return toInteger(value, name, 0, pgas::kMaxExact); }

inline Napi::Value fromInteger(Napi::Env env, int64_t value) {
  return Napi::Number::New(env, static_cast<double>(value));
}

using Binding = std::function<Napi::Value(const Napi::CallbackInfo&)>;

// Adds a function whose `pgas::Error`s reach JavaScript with their codes.
inline void define(Napi::Object object, const char* name, Binding binding) {
  const auto guarded = [binding = std::move(binding)](const Napi::CallbackInfo& info) {
    try {
      return binding(info);
    } catch (const pgas::Error& failure) {
      const std::string code = failure.code;
      const bool isRange = code == "ERR_OUT_OF_RANGE" || code == "ERR_UPC_OUT_OF_BOUNDS" || code == "ERR_UPC_OVERFLOW";
      (isRange ? napi_throw_range_error : napi_throw_error)(info.Env(), failure.code, failure.what());
      return Napi::Value();
    }
  };
  object.Set(name, Napi::Function::New(object.Env(), guarded, name));
}

}  // namespace abreast
