// The two transports for the ranks of an MPI job. Opening either is collective.
#pragma once

#include <functional>
#include <memory>

#include "pgas/transport.h"

namespace abreast::mpi {

struct Job {
  std::unique_ptr<pgas::Transport> transport;
  // Collective. Gives MPI its resources back, once no rank uses the transport.
  std::function<void()> close;
};

// For ranks that are all on one host. It has no transport, on any rank, if they cannot share memory.
Job openOnHost(int64_t heapBytes);
// Without `sharesMemory`, even the ranks of one host reach each other through MPI.
Job openOnNetwork(int64_t heapBytes, bool sharesMemory);

}  // namespace abreast::mpi
