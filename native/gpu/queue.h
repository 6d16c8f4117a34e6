// One caller's uploads, launches and downloads, on three streams so that they overlap. Each waits for those of the
// earlier kinds that were asked for before it.
//
// The GPU touches only the queue's own pinned stages. The caller's memory is copied to and from those inside `upload`
// and `collect`, so it need not stay alive between calls.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <vector>

#include "gpu/device.h"

namespace abreast::gpu {

class Queue {
 public:
  // Small enough to stay in the last cache between the copy and the transfer.
  static constexpr size_t kStageBytes = 4 << 20;
  static constexpr int kStages = 4;
  using Duration = std::chrono::steady_clock::duration;

  Queue();
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // At most a stage. The copy uses up to `threads` threads.
  void upload(Address to, const void* from, size_t bytes, int threads);

  void fill(Address to, uint32_t word, size_t count);

  // The kernel takes `begin`, `end`, the address of the stop word, and then `parameters`.
  void launch(const Function& function, int64_t begin, int64_t end, std::vector<int64_t>& parameters, int blocks,
              bool mayBeLong);

  // Starts a download of at most a stage. False if all the stages are taken.
  bool request(Address from, size_t bytes);
  // Copies out the oldest download, if it arrives within `time`.
  bool collect(void* to, Duration time, int threads);

  // Whether all uploads and launches have ended within `time`.
  bool waitFor(Duration time);

  // Ends the launches at their next polls, and forgets the downloads. False if they have not ended within `time`, as
  // when another queue's kernel fills the GPU. The queue is then of no use until a later call gives true.
  bool stop(Duration time);

 private:
  struct Stage {
    void* memory = nullptr;
    Handle copied = nullptr;
    size_t bytes = 0;
  };

  void prepare(Stage& stage);
  void order(Handle later, Handle earlier);
  void setStopWord(bool stops);
  void destroy();

  Handle in_ = nullptr;
  Handle compute_ = nullptr;
  Handle out_ = nullptr;
  Handle marker_ = nullptr;
  Address stopWord_ = 0;
  std::array<Stage, kStages> uploads_;
  std::array<Stage, kStages> downloads_;
  unsigned uploaded_ = 0;
  unsigned requested_ = 0;
  unsigned collected_ = 0;
  bool hasNewUploads_ = false;
  bool hasNewLaunches_ = false;
  bool isStopping_ = false;
  std::optional<LongLaunch> longLaunch_;
};

}  // namespace abreast::gpu
