// One thread's run time, on any transport. A place is three arguments, `id, thread, at`. The calls that synchronise
// return whether this thread should now look for objects that others have freed.
#include <cstring>

#include "addon/pgas_bindings.h"
#include "pgas/operators.h"
#include "pgas/runtime.h"

namespace abreast {
namespace {

using Info = const Napi::CallbackInfo&;
using Napi::Value;
using pgas::Runtime;

struct Bytes {
  std::byte* data;
  int64_t size;
};

Bytes toBytes(Value value) {
  constexpr int kSizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
  napi_typedarray_type type = napi_int8_array;
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(value.Env(), value, &type, &length, &data, nullptr, nullptr) != napi_ok ||
      static_cast<size_t>(type) >= std::size(kSizes)) {
    throw Napi::TypeError::New(value.Env(), "Local memory must be a typed array");
  }
  return {static_cast<std::byte*>(data), static_cast<int64_t>(length * kSizes[type])};
}

std::byte* toBytes(Value value, int64_t leastSize) {
  const Bytes bytes = toBytes(value);
  if (bytes.size < leastSize) throw Napi::RangeError::New(value.Env(), "The typed array is too short");
  return bytes.data;
}

template <typename Enum>
Enum toEnum(Value value, Enum last) {
  return static_cast<Enum>(toInteger(value, "A choice", 0, static_cast<int>(last)));
}

pgas::Type toType(Value value) { return toEnum(value, pgas::Type::kUint64); }
pgas::Op toOp(Value value) { return toEnum(value, pgas::Op::kCompareSwap); }
pgas::Call toCall(Value value) { return toEnum(value, pgas::Call::kExit); }

int toThread(Runtime& self, Value value) {
  return static_cast<int>(toInteger(value, "thread", 0, self.transport.threads - 1));
}

pgas::Place toPlace(Runtime& self, Info info, size_t at = 0) {
  return {toCount(info[at], "id"), toThread(self, info[at + 1]),
          toInteger(info[at + 2], "offset", -pgas::kMaxExact, pgas::kMaxExact)};
}

pgas::Span toSpan(Runtime& self, Info info) {
  const int64_t block = toCount(info[4], "block");
  return {toPlace(self, info), toInteger(info[3], "phase", 0, std::max<int64_t>(block - 1, 0)), block,
          toInteger(info[5], "elemSize", 1, 64), toCount(info[6], "count")};
}

pgas::Signature toSignature(Value value) {
  const Bytes bytes = toBytes(value);
  pgas::Signature signature;
  for (int64_t at = 0, word; at + 8 <= bytes.size; at += 8) {
    std::memcpy(&word, bytes.data + at, 8);
    signature.add(word);
  }
  return signature;
}

std::optional<int32_t> toBarrierValue(Info info) {
  if (info.Length() == 0) return std::nullopt;
  return static_cast<int32_t>(toInteger(info[0], "value", INT32_MIN, INT32_MAX));
}

pgas::Address toLock(Runtime& self, Info info) { return self.heap.resolve(toPlace(self, info), 4); }

Value noticed(Runtime& self, Info info) { return Napi::Boolean::New(info.Env(), self.heap.hasNotices()); }

template <typename Integers>
Value fromIntegers(Napi::Env env, const Integers& integers) {
  Napi::Array array = Napi::Array::New(env);
  uint32_t k = 0;
  for (const int64_t each : integers) array.Set(k++, fromInteger(env, each));
  return array;
}

Value notify(Runtime& self, Info info) {
  self.sync.notify(toBarrierValue(info));
  return {};
}

Value wait(Runtime& self, Info info) {
  self.sync.wait(toBarrierValue(info));
  return noticed(self, info);
}

Value barrier(Runtime& self, Info info) {
  notify(self, info);
  return wait(self, info);
}

Value fence(Runtime& self, Info info) {
  self.transport.fence();
  return noticed(self, info);
}

Value agree(Runtime& self, Info info) {
  self.sync.agree(toCall(info[0]), toSignature(info[1]));
  return noticed(self, info);
}

Value share(Runtime& self, Info info) {
  const pgas::Pattern pattern = toEnum(info[2], pgas::Pattern::kGatherAll);
  const int root = toThread(self, info[3]);
  const Bytes mine = toBytes(info[4]);
  std::byte* all = toBytes(info[5], mine.size * pgas::piecesReceived(pattern, root, self.transport));
  self.sync.share(toCall(info[0]), toSignature(info[1]), pattern, root, mine.data, mine.size, all);
  return noticed(self, info);
}

// Only for a transport that has collectives. Each thread gets its piece of what thread 0 gave.
Value scatter(Runtime& self, Info info) {
  const Bytes mine = toBytes(info[2]);
  const std::byte* all = toBytes(info[1], self.transport.me == 0 ? mine.size * self.transport.threads : 0);
  self.sync.agree(toCall(info[0]));
  if (!self.transport.collective(pgas::Pattern::kScatter, 0, mine.data, all, mine.size)) {
    throw Napi::Error::New(info.Env(), "The transport cannot scatter this");
  }
  return noticed(self, info);
}

Value hasCollectives(Runtime& self, Info info) {
  return Napi::Boolean::New(info.Env(), self.transport.hasCollectives());
}

Value abort(Runtime& self, Info) {
  self.transport.abort();
  return {};
}

Value lock(Runtime& self, Info info) {
  self.sync.lock(toLock(self, info));
  return noticed(self, info);
}

Value attempt(Runtime& self, Info info) {
  return Napi::Boolean::New(info.Env(), self.sync.attempt(toLock(self, info)));
}

Value unlock(Runtime& self, Info info) {
  self.sync.unlock(toLock(self, info));
  return {};
}

Value retireLock(Runtime& self, Info info) {
  self.sync.retire(toLock(self, info));
  return {};
}

Value allocate(Runtime& self, Info info) {
  const int64_t total = toCount(info[0], "total"), blockBytes = toCount(info[1], "blockBytes");
  return fromInteger(info.Env(), self.heap.allocate(total, blockBytes, info[2].ToBoolean()));
}

Value allocateTogether(Runtime& self, Info info) {
  const int64_t total = toCount(info[2], "total"), blockBytes = toCount(info[3], "blockBytes");
  const bool isPacked = info[4].ToBoolean();
  const auto allocate = [&] { return self.heap.allocate(total, blockBytes, isPacked); };
  return fromInteger(info.Env(), self.allocateTogether(toCall(info[0]), toSignature(info[1]), allocate));
}

Value forget(Runtime& self, Info info) {
  self.heap.forget(toCount(info[0], "id"));
  return {};
}

Value discard(Runtime& self, Info info) {
  self.heap.discard(toCount(info[0], "id"));
  return {};
}

Value hold(Runtime& self, Info info) {
  const pgas::Object& object = self.heap.hold(toCount(info[0], "id"));
  return fromIntegers(info.Env(), std::array<int64_t, 5>{object.owner, object.offset, object.total, object.blockBytes,
                                                         object.partBytes});
}

Value free(Runtime& self, Info info) {
  self.heap.free(toCount(info[0], "id"));
  return {};
}

Value release(Runtime& self, Info info) {
  self.heap.release(toCount(info[0], "id"));
  return {};
}

Value retired(Runtime& self, Info info) { return fromIntegers(info.Env(), self.heap.retired()); }

// The buffer shares in the ownership of the heap, so it is safe to use whatever becomes of the job.
Value bufferOver(Runtime& self, Napi::Env env, std::byte* data, int64_t bytes) {
  if (!data) return {};
  if (bytes == 0) return Napi::ArrayBuffer::New(env, 0);
  const auto letGo = [](Napi::Env, void*, std::shared_ptr<void>* memory) { delete memory; };
  return Napi::ArrayBuffer::New(env, data, bytes, letGo, new std::shared_ptr<void>(self.transport.memory()));
}

// Loops tell by their addresses whether arrays overlap, so this thread's part is seen where its mirror has it.
Value mapPart(Runtime& self, Info info) {
  const pgas::Object& object = self.heap.hold(toCount(info[0], "id"));
  const int thread = toThread(self, info[1]);
  std::byte* const mirror = thread == self.transport.me ? self.heap.existingMirrorOf(object.id) : nullptr;
  std::byte* data =
      mirror ? mirror + thread * object.partBytes : self.transport.direct(self.heap.resolve({object.id, thread, 0}, 0));
  return bufferOver(self, info.Env(), data, self.heap.bytesOn(object, thread));
}

Value mapAll(Runtime& self, Info info) {
  const pgas::Object& object = self.heap.hold(toCount(info[0], "id"));
  if (object.owner != pgas::Object::kSpread) return {};
  std::byte* data = self.transport.directToAll({object.offset, object.partBytes});
  return bufferOver(self, info.Env(), data, object.partBytes * self.transport.threads);
}

// The buffer must be detached before the object is released.
Value mapMirror(Runtime& self, Info info) {
  const pgas::Object& object = self.heap.hold(toCount(info[0], "id"));
  return bufferOver(self, info.Env(), self.heap.mirrorOf(object.id), object.partBytes * self.transport.threads);
}

Value transferImage(Runtime& self, Info info) {
  const pgas::Object& object = self.heap.hold(toCount(info[1], "id"));
  const Bytes image = toBytes(info[2]), given = toBytes(info[3]);
  const int64_t parts = object.owner == pgas::Object::kSpread ? self.transport.threads : 1;
  const auto most = static_cast<double>(std::min(image.size, object.partBytes * parts));
  const auto* numbers = static_cast<const double*>(toElements(info[3], "bounds", napi_float64_array, 0));
  std::vector<int64_t> bounds(given.size / sizeof(double));
  for (size_t k = 0; k < bounds.size(); k++) {
    if (!(numbers[k] >= 0 && numbers[k] <= most))
      throw Napi::RangeError::New(info.Env(), "A bound is outside the image");
    bounds[k] = static_cast<int64_t>(numbers[k]);
  }
  self.transferImage(toEnum(info[0], pgas::Direction::kPut), object.id, image.data, bounds);
  return {};
}

Value reaches(Runtime& self, Info info) {
  const pgas::Address start = pgas::controlOf(self.transport, toThread(self, info[0]), 0);
  return Napi::Boolean::New(info.Env(), self.transport.direct(start) != nullptr);
}

Value detach(Runtime&, Info info) {
  info[0].As<Napi::ArrayBuffer>().Detach();
  return {};
}

// A strict access must not be torn, and the transport moves no more than a word in one piece.
std::optional<pgas::Guard> guardIf(Runtime& self, Value isStrict, pgas::Address at, int64_t bytes) {
  if (bytes <= 8 || !isStrict.ToBoolean()) return std::nullopt;
  return std::optional<pgas::Guard>(std::in_place, self.transport, self.sync, at.thread);
}

Value get(Runtime& self, Info info) {
  const int64_t bytes = toCount(info[4], "bytes");
  const pgas::Address from = self.heap.resolve(toPlace(self, info), bytes);
  const auto guard = guardIf(self, info[5], from, bytes);
  self.transport.get(toBytes(info[3], bytes), from, bytes);
  return {};
}

Value put(Runtime& self, Info info) {
  const int64_t bytes = toCount(info[4], "bytes");
  const pgas::Address to = self.heap.resolve(toPlace(self, info), bytes);
  const auto guard = guardIf(self, info[5], to, bytes);
  self.transport.put(to, toBytes(info[3], bytes), bytes);
  return {};
}

Value fill(Runtime& self, Info info) {
  const int64_t bytes = toCount(info[4], "bytes");
  self.transport.fill(self.heap.resolve(toPlace(self, info), bytes), toInteger(info[3], "value", 0, 255), bytes);
  return {};
}

Value copy(Runtime& self, Info info) {
  self.copy(toPlace(self, info), toPlace(self, info, 3), toCount(info[6], "bytes"));
  return {};
}

Value checkSpan(Runtime& self, Info info) {
  self.checkBounds(toSpan(self, info));
  return {};
}

Value ownPartOf(Runtime& self, Info info) {
  const auto [place, count] = self.partOf(toSpan(self, info), self.transport.me);
  return fromIntegers(info.Env(), std::array{place.at, count});
}

Value readSpan(Runtime& self, Info info) {
  const pgas::Span span = toSpan(self, info);
  self.readSpan(span, toBytes(info[7], span.count * span.elemSize));
  return {};
}

Value writeSpan(Runtime& self, Info info) {
  const pgas::Span span = toSpan(self, info);
  self.writeSpan(span, toBytes(info[7], span.count * span.elemSize));
  return {};
}

Value relocate(Runtime& self, Info info) {
  const pgas::Call call = toCall(info[0]);
  const void* permutation =
      call == pgas::Call::kPermute ? toElements(info[8], "perm", napi_int32_array, self.transport.threads) : nullptr;
  self.relocate(call, toPlace(self, info, 1), toPlace(self, info, 4), toCount(info[7], "bytes"),
                static_cast<const int32_t*>(permutation));
  return noticed(self, info);
}

Value fold(Runtime&, Info info) {
  const pgas::Type type = toType(info[0]);
  const Bytes values = toBytes(info[2]);
  const int64_t size = pgas::sizeOf(type);
  if (values.size >= size) pgas::fold(type, toOp(info[1]), values.data, values.size / size, toBytes(info[3], size));
  return {};
}

Value scan(Runtime&, Info info) {
  const pgas::Type type = toType(info[0]);
  const Bytes values = toBytes(info[2]);
  pgas::scan(type, toOp(info[1]), values.data, values.size / pgas::sizeOf(type), toCount(info[3], "width"));
  return {};
}

Value atomic(Runtime& self, Info info) {
  const pgas::Type type = toType(info[3]);
  const int64_t size = pgas::sizeOf(type);
  const pgas::Address word = self.heap.resolve(toPlace(self, info), size);
  if (word.offset % size != 0 || word.region.bytes % size != 0) {
    throw pgas::Error("ERR_UPC_MISALIGNED", "The target of an atomic operation must be aligned to its size");
  }
  pgas::applyAtomically(self.transport, word, type, toOp(info[4]), toBytes(info[5], 2 * size));
  return noticed(self, info);
}

constexpr std::pair<const char*, Value (*)(Runtime&, Info)> kMethods[] = {{"notify", notify},
                                                                          {"wait", wait},
                                                                          {"barrier", barrier},
                                                                          {"fence", fence},
                                                                          {"agree", agree},
                                                                          {"share", share},
                                                                          {"scatter", scatter},
                                                                          {"hasCollectives", hasCollectives},
                                                                          {"abort", abort},
                                                                          {"lock", lock},
                                                                          {"attempt", attempt},
                                                                          {"unlock", unlock},
                                                                          {"retireLock", retireLock},
                                                                          {"allocate", allocate},
                                                                          {"allocateTogether", allocateTogether},
                                                                          {"forget", forget},
                                                                          {"discard", discard},
                                                                          {"hold", hold},
                                                                          {"free", free},
                                                                          {"release", release},
                                                                          {"retired", retired},
                                                                          {"mapPart", mapPart},
                                                                          {"mapAll", mapAll},
                                                                          {"mapMirror", mapMirror},
                                                                          {"transferImage", transferImage},
                                                                          {"reaches", reaches},
                                                                          {"detach", detach},
                                                                          {"get", get},
                                                                          {"put", put},
                                                                          {"fill", fill},
                                                                          {"copy", copy},
                                                                          {"checkSpan", checkSpan},
                                                                          {"ownPartOf", ownPartOf},
                                                                          {"readSpan", readSpan},
                                                                          {"writeSpan", writeSpan},
                                                                          {"relocate", relocate},
                                                                          {"fold", fold},
                                                                          {"scan", scan},
                                                                          {"atomic", atomic}};

}  // namespace

Napi::Object bindThread(Napi::Env env, std::unique_ptr<pgas::Transport> transport, Napi::Function heartbeat) {
  const auto poll = [env, kept = std::make_shared<Napi::FunctionReference>(Napi::Persistent(heartbeat))] {
    const Napi::HandleScope scope(env);
    if (isTerminating(env, kept->Value())) throw pgas::Error("ERR_UPC_ABORTED", "The thread was terminated");
  };
  const auto runtime = std::make_shared<Runtime>(std::move(transport), poll);
  Napi::Object thread = Napi::Object::New(env);
  for (const auto& [name, method] : kMethods) {
    define(thread, name, [runtime, method = method](Info info) { return method(*runtime, info); });
  }
  return thread;
}

}  // namespace abreast
