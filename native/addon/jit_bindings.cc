#include "addon/bindings.h"
#include "gpu/device.h"
#include "jit/runtime_symbols.h"

namespace abreast {
namespace {

constexpr napi_type_tag kCodeTag = {0x7c1e5b0a93d44f28, 0xa6f2d8417be9035c};

// Roughly what a kernel and its linker keep resident, so that the collector feels the weight of dead kernels.
constexpr int64_t kCodeBytes = 100 << 10;

std::string toString(Napi::Value value, const char* name) {
  if (!value.IsString()) throw Napi::TypeError::New(value.Env(), std::string(name) + " must be a string");
  return value.As<Napi::String>();
}

MachineTarget toTarget(Napi::Value value) {
  if (!value.IsObject()) throw Napi::TypeError::New(value.Env(), "target must be an object");
  const auto target = value.As<Napi::Object>();
  return {toString(target.Get("triple"), "triple"), toString(target.Get("cpu"), "cpu"),
          toString(target.Get("features"), "features")};
}

Napi::Value hostBinding(const Napi::CallbackInfo& info) {
  auto host = Napi::Object::New(info.Env());
  host.Set("triple", hostTarget().triple);
  host.Set("cpu", hostTarget().cpu);
  host.Set("features", hostTarget().features);
  host.Set("llvm", llvmVersion());
  return host;
}

// Checking a tag is a tenth of a short call, and most calls use the code of the one before.
thread_local const Code* lastChecked = nullptr;

void freeCode(Napi::BasicEnv env, Code* code) {
  if (code == lastChecked) lastChecked = nullptr;
  delete code;
  int64_t total = 0;
  napi_adjust_external_memory(env, -kCodeBytes, &total);
}

Code& heldCode(Napi::Value value) {
  void* data = nullptr;
  napi_get_value_external(value.Env(), value, &data);
  if (!data || (data != lastChecked && !value.As<Napi::External<Code>>().CheckTypeTag(&kCodeTag))) {
    throw Napi::TypeError::New(value.Env(), "code must come from compile()");
  }
  lastChecked = static_cast<Code*>(data);
  return *static_cast<Code*>(data);
}

Napi::Value compileBinding(const Napi::CallbackInfo& info) {
  return fromCode(info.Env(), compileSource(toSource(info)));
}

void releaseBinding(const Napi::CallbackInfo& info) { heldCode(info[0]).reset(); }

Napi::Value assembleBinding(const Napi::CallbackInfo& info) {
  const Source source = toSource(info);
  return Napi::String::New(info.Env(), assemble(source.ir, source.target, source.passes));
}

// A routine of one operand ignores the second, which is passed in a register.
Napi::Value callRoutineBinding(const Napi::CallbackInfo& info) {
  const auto routine = reinterpret_cast<double (*)(double, double)>(mathRoutine(toString(info[0], "name")));
  if (!routine) return info.Env().Undefined();
  return Napi::Number::New(info.Env(), routine(info[1].ToNumber(), info[2].ToNumber()));
}

}  // namespace

const Code& toCode(Napi::Value value) {
  const Code& code = heldCode(value);
  if (!code) throw Napi::TypeError::New(value.Env(), "code has been released");
  return code;
}

Napi::Value fromCode(Napi::Env env, Code code) {
  auto held = std::make_unique<Code>(std::move(code));
  const auto external = Napi::External<Code>::New(env, held.get(), freeCode);
  static_cast<void>(held.release());
  external.TypeTag(&kCodeTag);
  Napi::MemoryManagement::AdjustExternalMemory(env, kCodeBytes);
  return external;
}

Source toSource(const Napi::CallbackInfo& info) {
  return {toString(info[0], "ir"), toTarget(info[1]), toString(info[2], "passes")};
}

Code compileSource(const Source& source) {
  if (source.target.triple.rfind("nvptx", 0) != 0) return compile(source.ir, source.target, source.passes);
  return gpu::load(assemble(source.ir, source.target, source.passes));
}

void exportJit(Napi::Env env, Napi::Object exports) {
  exports.Set("host", Napi::Function::New<hostBinding>(env, "host"));
  exports.Set("compile", Napi::Function::New<compileBinding>(env, "compile"));
  exports.Set("release", Napi::Function::New<releaseBinding>(env, "release"));
  exports.Set("callRoutine", Napi::Function::New<callRoutineBinding>(env, "callRoutine"));
  exports.Set("assemble", Napi::Function::New<assembleBinding>(env, "assemble"));
}

}  // namespace abreast
