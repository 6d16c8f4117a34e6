#include <sys/mman.h>

#include "addon/bindings.h"
#include "pool/cores.h"
#include "pool/launch.h"

namespace abreast {
namespace {

constexpr int64_t kMaxIndex = int64_t{1} << 53;

Napi::Value usableCoresBinding(const Napi::CallbackInfo& info) { return Napi::Number::New(info.Env(), usableCores()); }

Napi::Value hasOpenMpBinding(const Napi::CallbackInfo& info) { return Napi::Boolean::New(info.Env(), hasOpenMp()); }

// Asking for the data moves a small array off V8's heap, so the address stays good. User-space addresses fit a double.
Napi::Value addressOfBinding(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  void* data = nullptr;
  if (napi_get_typedarray_info(env, info[0], nullptr, nullptr, &data, nullptr, nullptr) != napi_ok &&
      napi_get_dataview_info(env, info[0], nullptr, &data, nullptr, nullptr) != napi_ok) {
    throw Napi::TypeError::New(env, "view must be a typed array or a DataView");
  }
  return Napi::Number::New(env, static_cast<double>(reinterpret_cast<uintptr_t>(data)));
}

// Only whole huge pages inside the view are named, so nothing around it changes.
void adviseHugePagesBinding([[maybe_unused]] const Napi::CallbackInfo& info) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 2 << 20;
  const auto start = static_cast<uintptr_t>(addressOfBinding(info).As<Napi::Number>().Int64Value());
  const uintptr_t first = (start + kHugePage - 1) & ~(kHugePage - 1);
  const uintptr_t end = (start + info[0].As<Napi::TypedArray>().ByteLength()) & ~(kHugePage - 1);
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
#endif
}

// Whether the limits on address space and on data leave room for so many bytes. No page is touched.
Napi::Value hasRoomForBinding(const Napi::CallbackInfo& info) {
  const size_t bytes = toInteger(info[0], "bytes", 1, kMaxIndex);
  void* const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) munmap(room, bytes);
  return Napi::Boolean::New(info.Env(), room != MAP_FAILED);
}

bool isAskerTerminating(void* asker) {
  const auto& info = *static_cast<const Napi::CallbackInfo*>(asker);
  return isTerminating(info.Env(), info[7]);
}

Napi::Value launchBinding(const Napi::CallbackInfo& info) {
  Launch launch = toLaunch(info);
  if (info.Length() > 7) {
    launch.isInterrupted = isAskerTerminating;
    launch.asker = const_cast<Napi::CallbackInfo*>(&info);
  }
  if (!info[6].ToBoolean()) return Napi::Boolean::New(info.Env(), runOnPool(launch));
  if (!hasOpenMp()) throw Napi::Error::New(info.Env(), "No OpenMP runtime was found");
  return Napi::Boolean::New(info.Env(), runOnOpenMp(launch));
}

}  // namespace

Launch toLaunch(const Napi::CallbackInfo& info) {
  return {
      reinterpret_cast<Kernel>(toCode(info[0]).get()),
      toElements(info[1], "frame", napi_float64_array, 0),
      toInteger(info[2], "begin", -kMaxIndex, kMaxIndex),
      toInteger(info[3], "end", -kMaxIndex, kMaxIndex),
      toInteger(info[4], "chunk", 1, kMaxIndex),
      static_cast<int>(toInteger(info[5], "threads", 1, kMaxThreads)),
  };
}

void exportPool(Napi::Env env, Napi::Object exports) {
  exports.Set("usableCores", Napi::Function::New<usableCoresBinding>(env, "usableCores"));
  exports.Set("hasOpenMp", Napi::Function::New<hasOpenMpBinding>(env, "hasOpenMp"));
  exports.Set("addressOf", Napi::Function::New<addressOfBinding>(env, "addressOf"));
  exports.Set("adviseHugePages", Napi::Function::New<adviseHugePagesBinding>(env, "adviseHugePages"));
  exports.Set("hasRoomFor", Napi::Function::New<hasRoomForBinding>(env, "hasRoomFor"));
  exports.Set("launch", Napi::Function::New<launchBinding>(env, "launch"));
}

}  // namespace abreast
