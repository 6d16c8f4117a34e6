// Memory that several ranks of one host map. It starts as zeros, and is backed as it is touched.
//
// MPI_Win_allocate_shared promises neither, is bounded by the size of /dev/shm, and would end with MPI while JavaScript
// still has views of it. This is a file with no name, so a job that is killed leaves nothing behind.
#pragma once

#include <memory>

#include "mpi/library.h"

namespace abreast::mpi {

class Segment {
 public:
  // Collective over `comm`. Null on all its ranks if any cannot map it.
  static std::shared_ptr<Segment> share(MPI_Comm comm, int64_t bytes);
  Segment(int file, int64_t bytes);
  ~Segment();
  Segment(const Segment&) = delete;

  std::byte* start() const { return start_; }
  // Maps some of its pages a second time, in place of the memory at `address`.
  bool mapAgain(std::byte* address, int64_t offset, int64_t bytes) const;

 private:
  const int file_;
  const int64_t bytes_;
  std::byte* start_ = nullptr;
};

}  // namespace abreast::mpi
