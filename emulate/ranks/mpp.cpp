#include <array>
#include <map>
#include <utility>
#include <vector>

#include "emulate/ranks/rank_main.hpp"
#include "real/mpp/proxy/head.hpp"
#include "real/mpp/proxy/runtime.hpp"

// The linker redirects the runtime's MPI calls to the __wrap_ functions here.

namespace orrery::model::emulate {
namespace {

using real::mpi::check;

int own_rank() { return real::mpi::rank_in(MPI_COMM_WORLD); }

/// Messages to this rank itself, which arrive when work on its devices ends.
class Alarms {
 public:
  void set_by(double at_seconds) {
    if (!pending_.empty() && pending_.begin()->first <= at_seconds) return;
    // The tag is above those of events, and unique, since a later alarm may overtake an earlier.
    const int tag = 2 * real::mpp::Head::most_events - 1 - static_cast<int>(pending_.size());
    testbed().set_alarm(own_rank(), at_seconds);
    check(PMPI_Irecv(received_.data(), Testbed::alarm_bytes, MPI_BYTE, own_rank(), tag,
                     MPI_COMM_WORLD, &pending_[at_seconds]));
    check(PMPI_Send(sent_.data(), Testbed::alarm_bytes, MPI_BYTE, own_rank(), tag, MPI_COMM_WORLD));
  }

  /// Waits for one of the requests or the first alarm. Returns the request's index, or
  /// MPI_UNDEFINED for an alarm.
  int wait_for_any(std::span<MPI_Request> requests) {
    all_.assign(requests.begin(), requests.end());
    if (!pending_.empty()) all_.push_back(pending_.begin()->second);
    int index = MPI_UNDEFINED;
    check(MPI_Waitany(static_cast<int>(all_.size()), all_.data(), &index, MPI_STATUS_IGNORE));
    if (index == std::ssize(requests)) {
      pending_.erase(pending_.begin());
      return MPI_UNDEFINED;
    }
    if (index != MPI_UNDEFINED) requests[index] = MPI_REQUEST_NULL;
    return index;
  }

 private:
  std::map<double, MPI_Request> pending_;
  std::vector<MPI_Request> all_;
  std::array<char, Testbed::alarm_bytes> sent_{};
  std::array<char, Testbed::alarm_bytes> received_{};
};

/// A message that is neither to nor from the head is a fragment of data.
void charge_data_event(int peer) {
  const long head = testbed().run().nodes;
  if (own_rank() != head && peer != head) spend(testbed().parameter("mpp.proxy.data_event"));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)
extern "C" int __wrap_MPI_Testsome(int count, MPI_Request* requests, int* done, int* indices,
                                   MPI_Status* /*ignored*/) {
  static Alarms alarms;
  if (std::exchange(polling().idle, false)) {
    if (const double seconds = polling().next_mark_seconds(); seconds > 0) alarms.set_by(seconds);
    *indices = alarms.wait_for_any({requests, static_cast<std::size_t>(count)});
  } else {
    int found = 0;
    check(MPI_Testany(count, requests, indices, &found, MPI_STATUS_IGNORE));
  }
  *done = *indices == MPI_UNDEFINED ? 0 : 1;
  return MPI_SUCCESS;
}

extern "C" int __wrap_MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag,
                                MPI_Comm communicator, MPI_Request* request) {
  charge_data_event(peer);
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

extern "C" int __wrap_MPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag,
                                MPI_Comm communicator, MPI_Request* request) {
  charge_data_event(peer);
  return PMPI_Irecv(data, count, type, peer, tag, communicator, request);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)

}  // namespace orrery::model::emulate

int main() { return orrery::model::emulate::rank_main(orrery::real::mpp::measure); }
