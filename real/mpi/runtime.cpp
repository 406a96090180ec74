#include "real/mpi/runtime.hpp"

#include "real/mpi/interpreter.hpp"
#include "real/mpi/nbody/nbody.hpp"
#include "real/mpi/placement.hpp"
#include "scenarios/applications/application.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {

std::optional<Result> measure(const Request& request) {
  const scenarios::Run& run = request.run;
  if (run.runtime != scenarios::Runtime::mpi) {
    throw InputError("this program runs runtime=mpi only; `orrery measure` picks the right one");
  }
  require_ranks(run.ranks());
  if (!this_machine().simulated()) take_place_on_node(request);
  const Devices devices = open_devices(run, rank_in(MPI_COMM_WORLD) % run.ranks_per_node);
  Timing timing(request);
  if (!run.is_probe()) timing.result.worker_tasks.resize(run.workers_per_rank());
  timing.result.phase_seconds.resize(run.workload->traits().phases.size());
  (is_written_by_hand(run) ? measure_by_hand : interpret)(request, devices, timing);
  timing.result.libraries = library_version();
  describe_hardware(timing.result, *devices.front());
  return combined(std::move(timing.result), MPI_COMM_WORLD);
}

}  // namespace orrery::real::mpi
