#pragma once

#include <mpi.h>

namespace orrery::real::mpi {

/// The ranks of this node, in their order. Every rank of the job must make one at the same time.
class NodeCommunicator {
 public:
  NodeCommunicator();
  ~NodeCommunicator();
  NodeCommunicator(const NodeCommunicator&) = delete;
  NodeCommunicator& operator=(const NodeCommunicator&) = delete;

  MPI_Comm handle() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace orrery::real::mpi
