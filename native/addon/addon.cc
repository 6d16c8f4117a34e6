// Runs once in each JavaScript thread that loads the addon. The pool and LLVM belong to the process.
#include "addon/bindings.h"

namespace {

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  abreast::exportGpu(env, exports);
  abreast::exportJit(env, exports);
  abreast::exportPgas(env, exports);
  abreast::exportPool(env, exports);
  abreast::exportStepper(env, exports);
  abreast::exportTask(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(abreast, initialise)
