#include <cstdlib>
#include <cstring>
#include <unordered_map>
#include <vector>

#include <simgrid/actor.h>
#include <simgrid/host.h>

#include "emulate/ranks/machine.hpp"
#include "real/passes.hpp"
#include "real/starpu/interpreter.hpp"

// StarPU-SimGrid schedules the tasks, and times tasks and copies from the generated files. This
// file adds the costs that it has no setting for, through the linker's __wrap_ functions.

namespace orrery::model::emulate {
namespace {

using real::starpu::Session;

/// The time that this rank has spent inserting tasks.
struct Insertion {
  double seconds = 0;
  /// How much of that time has already been charged to each worker as interference.
  std::vector<double> charged_seconds;
};

Insertion& insertion() {
  static Insertion own;
  return own;
}

void spend_inserting(double seconds) {
  insertion().seconds += seconds;
  spend(seconds);
}

void charge_insertion(long inputs, bool own) {
  const Testbed& costs = testbed();
  spend_inserting(costs.parameter(own ? "starpu.insert_task" : "starpu.skip_task") +
                  static_cast<double>(inputs) *
                      costs.parameter(own ? "starpu.insert_input" : "starpu.skip_input"));
}

/// A transfer is an envelope and then its data, each under its own tag.
bool is_data(int tag) {
  static const int envelope_tag = starpu_mpi_get_communication_tag();
  return tag != envelope_tag;
}

void run_rank() {
  const scenarios::Request request = own_request();
  insertion().charged_seconds.resize(request.run.workers_per_rank());
  Session session(request, false);
  session.on_insertion = charge_insertion;
  session.on_request = [] { spend_inserting(testbed().parameter("starpu.insert_request")); };
  // Large buffers are all mapped onto one block.
  starpu_malloc_on_node_set_default_flags(STARPU_MAIN_RAM,
                                          STARPU_MALLOC_COUNT | STARPU_MALLOC_SIMULATION_FOLDED);
  interpret(session, *real::contents_of(real::instance_of(request)));
  testbed().report(session.result.seconds, session.result.counts);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)
extern "C" {

void __wrap_sg_actor_execute(double flops) {
  // The host is a worker's, such as StarPU-MPI3-CUDA1.
  const char* host = std::strrchr(sg_host_get_name(sg_host_self()), '-');
  const long index = std::strtol(std::strpbrk(host, "0123456789"), nullptr, 10);
  const long worker = starpu_mpi_world_rank() * testbed().run().workers_per_rank() + index;
  double& charged_seconds = insertion().charged_seconds.at(index);
  const double seconds =
      flops / starpu_worker_flops_per_second +
      testbed().parameter("starpu.interference") * (insertion().seconds - charged_seconds);
  charged_seconds = insertion().seconds;
  const double noise_seconds = testbed().noise_seconds(worker, seconds);
  testbed().end_stretch(worker);
  spend(seconds + noise_seconds);
}

// StarPU-SimGrid yields to other threads by sleeping for a microsecond. That time would count
// twice, so it is cut short, except after long polling, where short sleeps would be slow to
// simulate.
void __wrap_sg_actor_sleep_for(double seconds) {
  constexpr double longest_yield_seconds = 1.5e-6;
  constexpr double least_seconds = 2e-8;
  constexpr double share_of_wait = 0.02;
  struct Spin {
    double since_seconds = 0;
    double until_seconds = -1;
  };
  static std::unordered_map<long, Spin> spins;
  if (seconds > longest_yield_seconds) return spend(seconds);
  const long thread = sg_actor_self_get_pid();
  Spin spin = spins[thread];
  if (now_seconds() > spin.until_seconds) spin.since_seconds = now_seconds();
  spend(std::max(least_seconds, share_of_wait * (now_seconds() - spin.since_seconds)));
  spins[thread] = {spin.since_seconds, now_seconds()};
}

int __wrap_MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag,
                     MPI_Comm communicator, MPI_Request* request) {
  if (!is_data(tag)) {
    spend(testbed().parameter("starpu.message") + testbed().parameter("mpi.send"));
  }
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

int __wrap_MPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag,
                     MPI_Comm communicator, MPI_Request* request) {
  if (is_data(tag)) {
    spend(testbed().parameter("starpu.message") + testbed().parameter("mpi.receive"));
  }
  return PMPI_Irecv(data, count, type, peer, tag, communicator, request);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)

}  // namespace orrery::model::emulate

// StarPU's header renames main(), and StarPU calls it in a thread beside the communication thread.
int main(int /*argc*/, char** /*argv*/) try {
  orrery::model::emulate::run_rank();
  return 0;
} catch (const std::exception& error) {
  orrery::model::emulate::testbed().fail(error);
  return 1;
}
