#include "real/mpi/collective.hpp"

#include "real/mpi/parcel.hpp"
#include "support/require.hpp"

namespace orrery::real::mpi {
namespace {

using namespace scenarios;

NodesOfMembers nodes_of(const Run& run, std::span<const long> members) {
  const long count = members.empty() ? run.ranks() : std::ssize(members);
  return NodesOfMembers::of(count, [&](long member) {
    return (members.empty() ? member : members[member]) / run.ranks_per_node;
  });
}

}  // namespace

Collective::Collective(const Run& run, const scenarios::Collective& call, Buffers& buffers,
                       MPI_Comm members)
    : kind_(call.kind),
      lists_counts_(call.lists_counts),
      bytes_(call.bytes),
      members_(members),
      device_(&buffers.device(0)) {
  const long element_bytes = element_bytes_of(kind_);
  require(bytes_ % element_bytes == 0, "a real {} adds floats; make bytes a multiple of {}",
          name_of(kind_), element_bytes);
  const long size = bytes_ / element_bytes;
  const Range elements = result_range(kind_, size, member_count_, member_);
  result_range_ = {elements.first * element_bytes, elements.end * element_bytes};
  for (long member = 0; kind_ == CollectiveKind::reduce_scatter && member < member_count_; ++member)
    block_counts_.push_back(to_count(result_range(kind_, size, member_count_, member).size()));
  const bool staged = bytes_ > 0 && is_staged(run, *device_);
  if (bytes_ > 0) {
    input_ = buffers.at(call.from).data;
    result_ = buffers.at(call.to).data;
  }
  if (staged) {
    device_input_ = std::exchange(input_, buffers.at({call.from.handle, Place::host}).data);
    device_result_ = std::exchange(result_, buffers.at({call.to.handle, Place::host}).data);
  }
  if (call.algorithm == Algorithm::automatic) return;
  require(staged || bytes_ == 0 || device_->readable_by_any_mpi(),
          "a named algorithm runs on the host; use transfer=staged, or algorithm=auto");
  planned_.emplace(
      CollectiveCall{kind_, call.algorithm, nodes_of(run, call.members), size, element_bytes},
      members_, input_, result_, device_->computes());
}

void Collective::copy(std::byte* to, const std::byte* from, long bytes, Direction direction) {
  if (bytes == 0) return;
  device_->copy(to, from, bytes, direction, Queue::transfer);
  device_->synchronize(Queue::transfer);
}

void Collective::stage_input() {
  if (device_input_ == nullptr) return;
  copy(input_, device_input_, input_size(kind_, bytes_, member_count_, member_),
       Direction::to_host);
}

void Collective::deliver_result() {
  if (device_result_ == nullptr) return;
  copy(device_result_ + result_range_.first, result_ + result_range_.first, result_range_.size(),
       Direction::to_device);
}

void Collective::run() {
  stage_input();
  planned_ ? planned_->run() : call_library(nullptr);
  deliver_result();
}

void Collective::start() {
  stage_input();
  requests_.handles.assign(1, MPI_REQUEST_NULL);
  planned_ ? planned_->start() : call_library(requests_.handles.data());
}

bool Collective::advance() {
  if (!(planned_ ? planned_->advance() : requests_.have_all_ended())) return false;
  deliver_result();
  return true;
}

void Collective::call_library(MPI_Request* request) {
  const auto call = [&](auto blocking, auto nonblocking, auto... arguments) {
    check(request == nullptr ? blocking(arguments..., members_)
                             : nonblocking(arguments..., members_, request));
  };
  const int count = to_count(bytes_ / element_bytes_of(kind_));
  switch (kind_) {
    case CollectiveKind::barrier:
      return call(MPI_Barrier, MPI_Ibarrier);
    case CollectiveKind::bcast:
      return call(MPI_Bcast, MPI_Ibcast, member_ == 0 ? input_ : result_, count, MPI_BYTE, 0);
    case CollectiveKind::reduce:
      return call(MPI_Reduce, MPI_Ireduce, input_, result_, count, MPI_FLOAT, MPI_SUM, 0);
    case CollectiveKind::allreduce:
      return call(MPI_Allreduce, MPI_Iallreduce, input_, result_, count, MPI_FLOAT, MPI_SUM);
    case CollectiveKind::reduce_scatter:
      return !lists_counts_ && count % member_count_ == 0
                 ? call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, input_,
                        result_ + result_range_.first, block_counts_.front(), MPI_FLOAT, MPI_SUM)
                 : call(MPI_Reduce_scatter, MPI_Ireduce_scatter, input_,
                        result_ + result_range_.first, block_counts_.data(), MPI_FLOAT, MPI_SUM);
    case CollectiveKind::allgather:
      return call(MPI_Allgather, MPI_Iallgather, input_, count, MPI_BYTE, result_, count, MPI_BYTE);
    case CollectiveKind::alltoall:
      return call(MPI_Alltoall, MPI_Ialltoall, input_, count, MPI_BYTE, result_, count, MPI_BYTE);
  }
}

// The library's own algorithms count as nothing, since a program cannot see what they send.
Counts Collective::counts() const { return planned_ ? planned_->counts() : Counts{}; }

}  // namespace orrery::real::mpi
