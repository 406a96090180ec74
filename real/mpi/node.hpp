#pragma once

#include <mpi.h>

namespace orrery::real::mpi {

/// The ranks of this node, in order. Constructing one is collective over the whole job.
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
