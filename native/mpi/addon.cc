// The optional addon: UPC's run time over MPI. lib/upc/mpi.ts has its types.
#include <algorithm>
#include <vector>

#include "addon/pgas_bindings.h"
#include "mpi/library.h"
#include "mpi/transports.h"

namespace abreast {
namespace {

using Info = const Napi::CallbackInfo&;
using Napi::Value;

// The open jobs, newest last. The main thread changes the list only while no worker runs. Never destroyed, as a worker
// may still run while the process exits.
std::vector<mpi::Job>& jobs = *new std::vector<mpi::Job>;

Value fromFields(Napi::Env env, std::initializer_list<std::pair<const char*, int64_t>> fields) {
  Napi::Object object = Napi::Object::New(env);
  for (const auto& [name, value] : fields) object.Set(name, fromInteger(env, value));
  return object;
}

Value start(Info info) {
  mpi::start();
  const mpi::World& world = mpi::world();
  return fromFields(info.Env(), {{"size", world.size}, {"rank", world.rank}, {"cores", std::max(world.cores, 1)}});
}

Value finish(Info) {
  mpi::finish();
  return {};
}

Value setExitStatus(Info info) {
  mpi::setExitStatus(static_cast<int>(toInteger(info[0], "status", INT32_MIN, INT32_MAX)));
  return {};
}

Value openJob(Info info) {
  const mpi::World& world = mpi::world();
  const int64_t heapBytes = toInteger(info[0], "heapSize", 0, int64_t{1} << 46);
  const bool sharesMemory = mpi::leastOf(info[1].ToBoolean().Value(), world.comm);
  mpi::Job job = sharesMemory && world.hostSize == world.size ? mpi::openOnHost(heapBytes) : mpi::Job{};
  jobs.push_back(job.transport ? std::move(job) : mpi::openOnNetwork(heapBytes, sharesMemory));
  return {};
}

Value joinJob(Info info) {
  if (jobs.empty() || !jobs.back().transport) throw pgas::Error("ERR_UPC_ABORTED", "The job has ended");
  return bindThread(info.Env(), std::move(jobs.back().transport), info[0].As<Napi::Function>());
}

Value closeJob(Info) {
  if (jobs.empty()) return {};
  jobs.back().close();
  jobs.pop_back();
  return {};
}

// Moves a length, and then that many bytes, from the rank that has a buffer to those that have none.
template <typename Start>
Value convey(Value given, Start start) {
  const auto move = [&](void* data, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += mpi::kMostBytes) {
      MPI_Request request;
      start(static_cast<std::byte*>(data) + done, static_cast<int>(std::min(mpi::kMostBytes, bytes - done)), &request);
      mpi::await(request, {}, mpi::kIdle);
    }
  };
  using Buffer = Napi::Buffer<uint8_t>;
  int64_t length = given.IsBuffer() ? given.As<Buffer>().Length() : 0;
  move(&length, sizeof length);
  const Buffer buffer = given.IsBuffer() ? given.As<Buffer>() : Buffer::New(given.Env(), length);
  move(buffer.Data(), length);
  return buffer;
}

Value broadcast(Info info) {
  return convey(info[0], [](void* data, int count, MPI_Request* request) {
    ABREAST_MPI(MPI_Ibcast, data, count, MPI_BYTE, 0, mpi::world().comm, request);
  });
}

Value sendToFirst(Info info) {
  return convey(info[0], [](void* data, int count, MPI_Request* request) {
    // Synchronous, so that rank 0 need not keep the results that it has not yet asked for.
    ABREAST_MPI(MPI_Issend, data, count, MPI_BYTE, 0, 0, mpi::world().comm, request);
  });
}

Value receiveFrom(Info info) {
  const auto rank = static_cast<int>(toInteger(info[0], "rank", 1, mpi::world().size - 1));
  return convey(info.Env().Undefined(), [rank](void* data, int count, MPI_Request* request) {
    ABREAST_MPI(MPI_Irecv, data, count, MPI_BYTE, rank, 0, mpi::world().comm, request);
  });
}

Value traffic(Info info) {
  const auto [messages, collectives, bytes] = mpi::traffic();
  return fromFields(info.Env(), {{"messages", messages}, {"collectives", collectives}, {"bytes", bytes}});
}

Napi::Object initialise(Napi::Env, Napi::Object exports) {
  define(exports, "start", start);
  define(exports, "finish", finish);
  define(exports, "setExitStatus", setExitStatus);
  define(exports, "openJob", openJob);
  define(exports, "joinJob", joinJob);
  define(exports, "closeJob", closeJob);
  define(exports, "broadcast", broadcast);
  define(exports, "sendToFirst", sendToFirst);
  define(exports, "receiveFrom", receiveFrom);
  define(exports, "traffic", traffic);
  return exports;
}

}  // namespace

NODE_API_MODULE(abreast_mpi, initialise)

}  // namespace abreast
