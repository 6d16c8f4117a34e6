// Addresses on the host and on the GPU cross as doubles, which hold them exactly.
#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

#include "addon/bindings.h"
#include "gpu/queue.h"

namespace abreast {
namespace {

constexpr int64_t kMaxExact = int64_t{1} << 53;

gpu::Address toAddress(Napi::Value value) {
  return static_cast<gpu::Address>(toInteger(value, "address", 1, kMaxExact));
}
void* toPointer(Napi::Value value) { return reinterpret_cast<void*>(toAddress(value)); }
size_t toStageBytes(Napi::Value value) {
  return static_cast<size_t>(toInteger(value, "bytes", 1, gpu::Queue::kStageBytes));
}
int toThreads(Napi::Value value) { return static_cast<int>(toInteger(value, "threads", 1, kMaxThreads)); }

gpu::Queue::Duration toTime(Napi::Value value) {
  return std::chrono::microseconds(toInteger(value, "microseconds", 0, 1'000'000));
}

// Gives the driver's errors the codes that users see.
template <typename Action>
auto withCodes(Napi::Env env, Action action) {
  try {
    return action();
  } catch (const gpu::Error& failure) {
    Napi::Error error = Napi::Error::New(env, failure.what());
    error.Set("code", failure.result == gpu::kOutOfMemory ? "ERR_KERNEL_OUT_OF_MEMORY" : "ERR_KERNEL_GPU");
    throw error;
  }
}

Napi::Value describeBinding(const Napi::CallbackInfo& info) {
  const gpu::Description found = withCodes(info.Env(), gpu::describe);
  auto result = Napi::Object::New(info.Env());
  result.Set("name", found.name);
  result.Set("multiprocessors", found.multiprocessors);
  result.Set("capability", found.capability);
  result.Set("freeBytes", static_cast<double>(found.freeBytes));
  result.Set("totalBytes", static_cast<double>(found.totalBytes));
  return result;
}

Napi::Value retiredBytesBinding(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), static_cast<double>(gpu::retiredBytes()));
}

const gpu::Function& toFunction(Napi::Value value) { return *static_cast<const gpu::Function*>(toCode(value).get()); }

Napi::Value residentBlocksBinding(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), toFunction(info[0]).residentBlocks);
}

// The collector is told of the bytes, so that it comes for arrays that have been dropped.
class Memory : public Napi::ObjectWrap<Memory> {
 public:
  explicit Memory(const Napi::CallbackInfo& info) : ObjectWrap(info), env_(info.Env()) {
    const int64_t bytes = toInteger(info[0], "bytes", 0, kMaxExact);
    address_ = withCodes(info.Env(), [&] { return gpu::allocate(static_cast<size_t>(bytes)); });
    info.This().As<Napi::Object>().Set("address", static_cast<double>(address_));
    if (!address_) return;
    adjust(bytes_ = bytes);
    live_.insert(this);
  }
  ~Memory() override { release(); }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Memory", {InstanceMethod<&Memory::free>("free")});
  }

  // Finalizers run only when the event loop turns.
  static void freeCollected(const Napi::CallbackInfo&) {
    for (Memory* memory : std::set<Memory*>(live_)) {
      if (memory->Value().IsEmpty()) memory->release();
    }
  }

 private:
  static inline thread_local std::set<Memory*> live_;

  void free(const Napi::CallbackInfo&) { release(); }

  void release() {
    if (!address_) return;
    gpu::release(std::exchange(address_, 0), static_cast<size_t>(bytes_));
    adjust(-bytes_);
    live_.erase(this);
  }

  void adjust(int64_t bytes) const {
    int64_t total = 0;
    napi_adjust_external_memory(env_, bytes, &total);
  }

  const napi_env env_;
  gpu::Address address_ = 0;
  int64_t bytes_ = 0;
};

class QueueObject : public Napi::ObjectWrap<QueueObject> {
 public:
  explicit QueueObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), queue_(withCodes(info.Env(), [] { return std::make_unique<gpu::Queue>(); })) {}

  static Napi::Function define(Napi::Env env) {
    using Self = QueueObject;
    return DefineClass(env, "Queue",
                       {InstanceMethod<&Self::upload>("upload"), InstanceMethod<&Self::fill>("fill"),
                        InstanceMethod<&Self::launch>("launch"), InstanceMethod<&Self::request>("request"),
                        InstanceMethod<&Self::collect>("collect"), InstanceMethod<&Self::waitFor>("waitFor"),
                        InstanceMethod<&Self::take>("take"), InstanceMethod<&Self::stop>("stop")});
  }

 private:
  void upload(const Napi::CallbackInfo& info) {
    withCodes(info.Env(), [&] {
      queue_->upload(toAddress(info[0]), toPointer(info[1]), toStageBytes(info[2]), toThreads(info[3]));
    });
  }

  void fill(const Napi::CallbackInfo& info) {
    const auto word = static_cast<uint32_t>(toInteger(info[1], "word", 0, UINT32_MAX));
    const auto count = static_cast<size_t>(toInteger(info[2], "count", 1, kMaxExact));
    withCodes(info.Env(), [&] { queue_->fill(toAddress(info[0]), word, count); });
  }

  void take(const Napi::CallbackInfo& info) { code_ = toCode(info[0]); }

  void launch(const Napi::CallbackInfo& info) {
    if (!code_) throw Napi::Error::New(info.Env(), "the queue has no code");
    const auto* codes = static_cast<const int32_t*>(toElements(info[0], "parameters", napi_int32_array, 0));
    const size_t count = info[0].As<Napi::TypedArray>().ElementLength();
    const int32_t highest = count == 0 ? 0 : *std::max_element(codes, codes + count);
    const auto* frame = static_cast<const double*>(toElements(info[1], "frame", napi_float64_array, highest / 2 + 1));
    parameters_.resize(count);
    for (size_t k = 0; k < count; k++) {
      const double& slot = frame[codes[k] / 2];
      if (codes[k] % 2 == 0) {
        std::memcpy(&parameters_[k], &slot, sizeof slot);
      } else {
        parameters_[k] = std::abs(slot) < 0x1p63 ? static_cast<int64_t>(slot) : 0;
      }
    }
    const int64_t begin = toInteger(info[2], "begin", 0, kMaxExact);
    const int64_t end = toInteger(info[3], "end", 0, kMaxExact);
    const auto blocks = static_cast<int>(toInteger(info[4], "blocks", 1, INT32_MAX));
    withCodes(info.Env(), [&] {
      queue_->launch(*static_cast<const gpu::Function*>(code_.get()), begin, end, parameters_, blocks,
                     info[5].ToBoolean());
    });
  }

  Napi::Value request(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(
        info.Env(), withCodes(info.Env(), [&] { return queue_->request(toAddress(info[0]), toStageBytes(info[1])); }));
  }

  Napi::Value collect(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), withCodes(info.Env(), [&] {
                                return queue_->collect(toPointer(info[0]), toTime(info[1]), toThreads(info[2]));
                              }));
  }

  Napi::Value waitFor(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), withCodes(info.Env(), [&] { return queue_->waitFor(toTime(info[0])); }));
  }

  Napi::Value stop(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), withCodes(info.Env(), [&] { return queue_->stop(toTime(info[0])); }));
  }

  Code code_;
  const std::unique_ptr<gpu::Queue> queue_;
  std::vector<int64_t> parameters_;
};

}  // namespace

void exportGpu(Napi::Env env, Napi::Object exports) {
  auto gpu = Napi::Object::New(env);
  gpu.Set("describe", Napi::Function::New<describeBinding>(env, "describe"));
  gpu.Set("residentBlocks", Napi::Function::New<residentBlocksBinding>(env, "residentBlocks"));
  gpu.Set("Memory", Memory::define(env));
  gpu.Set("freeCollected", Napi::Function::New<Memory::freeCollected>(env, "freeCollected"));
  gpu.Set("retiredBytes", Napi::Function::New<retiredBytesBinding>(env, "retiredBytes"));
  gpu.Set("Queue", QueueObject::define(env));
  gpu.Set("stageBytes", static_cast<double>(gpu::Queue::kStageBytes));
  exports.Set("gpu", gpu);
}

}  // namespace abreast
