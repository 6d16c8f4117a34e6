// `Task`: a launch or a compilation on the pool's runners, and all that must stay alive until it has ended.
#include <dlfcn.h>

#include <memory>
#include <utility>
#include <vector>

#include "addon/bindings.h"
#include "pool/task.h"

namespace abreast {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;
using BackingStore = std::shared_ptr<void>;

// `v8::ArrayBuffer::GetBackingStore`, which Node exports outside Node-API. Its `this` is what a `napi_value` is.
// An owner of the store keeps the memory alive through a transfer, a detach and a collection, but not through a resize.
const auto getBackingStore =
    reinterpret_cast<BackingStore (*)(napi_value)>(dlsym(RTLD_DEFAULT, "_ZN2v811ArrayBuffer15GetBackingStoreEv"));

// Longer than any process runs, and short enough to add to the clock.
constexpr double kNever = 1e12;

Task::Clock::duration toDuration(Napi::Value value) {
  return std::chrono::duration_cast<Task::Clock::duration>(
      Milliseconds(std::min(kNever, value.ToNumber().DoubleValue())));
}

struct Compilation {
  Source source;
  Code code;
  std::string error;

  static void run(void* frame, int64_t, int64_t, int64_t) {
    auto& self = *static_cast<Compilation*>(frame);
    try {
      self.code = compileSource(self.source);
    } catch (const std::exception& failure) {
      self.error = failure.what();
    }
  }
};

class TaskObject : public Napi::ObjectWrap<TaskObject> {
 public:
  explicit TaskObject(const Napi::CallbackInfo& info) : ObjectWrap(info), env_(info.Env()) {}
  ~TaskObject() override { end(); }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Task",
                       {InstanceMethod<&TaskObject::launch>("launch"), InstanceMethod<&TaskObject::compile>("compile"),
                        InstanceMethod<&TaskObject::runFor>("runFor"), InstanceMethod<&TaskObject::listen>("listen"),
                        InstanceMethod<&TaskObject::status>("status"), InstanceMethod<&TaskObject::code>("code"),
                        InstanceMethod<&TaskObject::endBinding>("end")});
  }

 private:
  Napi::Value launch(const Napi::CallbackInfo& info) {
    end();
    const Launch launch = toLaunch(info);
    if (launch.begin >= launch.end) throw Napi::RangeError::New(info.Env(), "a task needs at least one item");
    const bool pins = info[7].IsArray() && getBackingStore;
    for (uint32_t k = 0; pins && k < info[7].As<Napi::Array>().Length(); k++) {
      const Napi::Value buffer = info[7].As<Napi::Array>().Get(k);
      if (!buffer.IsArrayBuffer()) throw Napi::TypeError::New(info.Env(), "pinned must hold ArrayBuffers");
      pinned_.push_back(getBackingStore(buffer));
    }
    return start(launch, {Task::Clock::now() + toDuration(info[6]), !pins, true, toCode(info[0])});
  }

  Napi::Value compile(const Napi::CallbackInfo& info) {
    end();
    compilation_ = std::make_shared<Compilation>(Compilation{toSource(info), nullptr, ""});
    return start({Compilation::run, compilation_.get(), 0, 1, 1, 1},
                 {Task::Clock::time_point::max(), false, false, compilation_});
  }

  Napi::Value start(const Launch& launch, Task::Terms terms) {
    task_ = Task::start(launch, std::move(terms));
    if (task_) endWithEnvironment();
    return Napi::Boolean::New(env_, task_ != nullptr);
  }

  // Hooks run newest first. So the task ends before Node frees any buffer of its, or the function that it is to call.
  void endWithEnvironment() {
    if (task_) napi_remove_env_cleanup_hook(env_, onCleanup, this);
    napi_add_env_cleanup_hook(env_, onCleanup, this);
  }

  static void onCleanup(void* self) { static_cast<TaskObject*>(self)->end(); }

  Task& started() const {
    if (!task_) throw Napi::Error::New(env_, "the task is not running");
    return *task_;
  }

  void runFor(const Napi::CallbackInfo& info) { started().runFor(toDuration(info[0])); }

  void listen(const Napi::CallbackInfo& info) {
    Task& task = started();
    if (listener_ || !info[0].IsFunction()) throw Napi::TypeError::New(env_, "a task takes one listener");
    listener_ = Napi::ThreadSafeFunction::New(env_, info[0].As<Napi::Function>(), "abreast", 0, 1);
    endWithEnvironment();
    task.listen([listener = listener_] { napi_call_threadsafe_function(listener, nullptr, napi_tsfn_nonblocking); });
  }

  Napi::Value status(const Napi::CallbackInfo&) {
    const Task::Status status = started().status();
    auto result = Napi::Object::New(env_);
    result.Set("ended", status.ended);
    result.Set("stopped", status.stopped);
    result.Set("done", static_cast<double>(status.done));
    result.Set("cpuTime", Milliseconds(status.cpuTime).count());
    return result;
  }

  Napi::Value code(const Napi::CallbackInfo&) {
    if (!compilation_ || !started().status().ended) throw Napi::Error::New(env_, "no compilation has ended");
    if (!compilation_->code) throw Napi::Error::New(env_, compilation_->error);
    return fromCode(env_, compilation_->code);
  }

  void endBinding(const Napi::CallbackInfo&) { end(); }

  void end() {
    if (task_) {
      task_->stop();
      napi_remove_env_cleanup_hook(env_, onCleanup, this);
    }
    if (listener_) napi_release_threadsafe_function(std::exchange(listener_, nullptr), napi_tsfn_release);
    task_.reset();
    compilation_.reset();
    pinned_.clear();
  }

  const napi_env env_;
  std::shared_ptr<Task> task_;
  std::shared_ptr<Compilation> compilation_;
  std::vector<BackingStore> pinned_;
  napi_threadsafe_function listener_ = nullptr;
};

}  // namespace

void exportTask(Napi::Env env, Napi::Object exports) {
  exports.Set("Task", TaskObject::define(env));
  exports.Set("canPin", getBackingStore != nullptr);
}

}  // namespace abreast
