#include "mpi/segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

namespace abreast::mpi {
namespace {

// How the other ranks find the file. In another PID namespace the path leads elsewhere, which the inode shows.
struct Handle {
  int64_t process, file;
  uint64_t device, inode;
};

int create(int64_t bytes, Handle& handle) {
  const int file = memfd_create("abreast-upc", MFD_CLOEXEC);
  if (struct stat status; file >= 0 && ftruncate(file, bytes) == 0 && fstat(file, &status) == 0) {
    handle = {getpid(), file, status.st_dev, status.st_ino};
    return file;
  }
  close(file);
  return -1;
}

int reopen(const Handle& handle) {
  const std::string path = "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
  struct stat status;
  const bool isSame =
      stat(path.c_str(), &status) == 0 && status.st_dev == handle.device && status.st_ino == handle.inode;
  return isSame ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
}

}  // namespace

std::shared_ptr<Segment> Segment::share(MPI_Comm comm, int64_t bytes) {
  int rank = 0;
  ABREAST_MPI(MPI_Comm_rank, comm, &rank);
  Handle handle{};
  const int created = rank == 0 ? create(bytes, handle) : -1;
  ABREAST_MPI(MPI_Bcast, &handle, sizeof handle, MPI_BYTE, 0, comm);
  const auto segment = std::make_shared<Segment>(rank == 0 ? created : reopen(handle), bytes);
  return leastOf(segment->start() != nullptr, comm) ? segment : nullptr;
}

Segment::Segment(int file, int64_t bytes) : file_(file), bytes_(bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
  if (start == MAP_FAILED) return;
  start_ = static_cast<std::byte*>(start);
  // A core dump would touch every page.
  madvise(start, bytes, MADV_DONTDUMP);
}

Segment::~Segment() {
  if (start_) munmap(start_, bytes_);
  if (file_ >= 0) close(file_);
}

bool Segment::mapAgain(std::byte* address, int64_t offset, int64_t bytes) const {
  return mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, offset) != MAP_FAILED;
}

}  // namespace abreast::mpi
