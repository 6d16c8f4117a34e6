// Jobs on the threads of this process. A worker finds its job by number, for as long as the opener keeps it.
#include <map>
#include <mutex>

#include "addon/pgas_bindings.h"
#include "pgas/thread_transport.h"

namespace abreast {
namespace {

using Info = const Napi::CallbackInfo&;
using Job = std::shared_ptr<pgas::ThreadJob>;

struct Registry {
  std::mutex mutex;
  std::map<int64_t, std::weak_ptr<pgas::ThreadJob>> jobs;
  int64_t opened = 0;
};

// Never destroyed, as workers may still run while the process exits.
Registry& registry = *new Registry;

int64_t enrol(const Job& job) {
  const std::lock_guard lock(registry.mutex);
  for (auto each = registry.jobs.begin(); each != registry.jobs.end();) {
    each = each->second.expired() ? registry.jobs.erase(each) : std::next(each);
  }
  registry.jobs[++registry.opened] = job;
  return registry.opened;
}

Job find(int64_t id) {
  const std::lock_guard lock(registry.mutex);
  if (Job job = registry.jobs[id].lock()) return job;
  throw pgas::Error("ERR_UPC_ABORTED", "The job has ended");
}

int toThread(Napi::Value value, const Job& job) {
  return static_cast<int>(toInteger(value, "thread", 0, job->threads - 1));
}

Napi::Value openJob(Info info) {
  const auto threads = static_cast<int>(toInteger(info[0], "threads", 1, kMaxThreads));
  const int64_t heapBytes = toInteger(info[1], "heapSize", 0, int64_t{1} << 46);
  const auto kept = std::make_shared<Job>(std::make_shared<pgas::ThreadJob>(threads, heapBytes, info[2].ToBoolean()));
  const int64_t id = enrol(*kept);
  Napi::Object handle = Napi::Object::New(info.Env());
  handle.Set("id", fromInteger(info.Env(), id));
  define(handle, "abort", [id](Info info) {
    const Job job = find(id);
    return fromInteger(info.Env(), job->abort(toThread(info[0], job)));
  });
  define(handle, "close", [kept](Info) {
    kept->reset();
    return Napi::Value();
  });
  return handle;
}

Napi::Value joinJob(Info info) {
  const Job job = find(toCount(info[0], "id"));
  return bindThread(info.Env(), pgas::ThreadJob::join(job, toThread(info[1], job)), info[2].As<Napi::Function>());
}

}  // namespace

void exportPgas(Napi::Env env, Napi::Object exports) {
  Napi::Object pgas = Napi::Object::New(env);
  exportLayout(env, pgas);
  define(pgas, "openJob", openJob);
  define(pgas, "joinJob", joinJob);
  exports.Set("pgas", pgas);
}

}  // namespace abreast
