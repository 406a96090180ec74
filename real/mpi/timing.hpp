#pragma once

#include <algorithm>

#include "real/machine.hpp"
#include "real/mpi/world.hpp"
#include "real/trace.hpp"

namespace orrery::real::mpi {

/// One rank's measurement of one request, from the start of its set-up.
class Timing {
 public:
  explicit Timing(const Request& request)
      : trace(this_machine().clock(), rank_in(MPI_COMM_WORLD)), request_(request) {}

  void end_setup() { result.setup_seconds = clock_.seconds() - start_seconds_; }

  /// Times `steps` from a barrier. They must leave the devices idle.
  template <class Steps>
  void time(Steps&& steps) {
    result.counts = {};
    std::ranges::fill(result.worker_tasks, 0);
    std::optional<CpuMeter> meter;
    if (!this_machine().simulated()) {
      // Keep the wait for ranks that are still setting up out of the metered period.
      check(MPI_Barrier(MPI_COMM_WORLD));
      meter.emplace();
    }
    const double start_joules = gpu_joules();
    check(MPI_Barrier(MPI_COMM_WORLD));
    const double start_seconds = clock_.seconds();
    if (request_.trace) trace.start(start_seconds);
    untimed_seconds_ = 0;
    phase_.reset();
    std::ranges::fill(result.phase_seconds, 0);
    steps();
    if (phase_) enter_phase(*phase_);
    result.seconds = clock_.seconds() - start_seconds - untimed_seconds_;
    result.spans = trace.spans();
    // Whatever comes next must not take the network or a shared device from slower ranks.
    check(MPI_Barrier(MPI_COMM_WORLD));
    result.gpu_joules =
        (gpu_joules() - start_joules) * result.seconds / (result.seconds + untimed_seconds_);
    if (meter) result.lost_cpu_share = combined(meter->use(), MPI_COMM_WORLD);
  }

  template <class Action>
  void leave_out(Action&& action) {
    const double start_seconds = clock_.seconds();
    action();
    untimed_seconds_ += clock_.seconds() - start_seconds;
  }

  /// Starts a phase. The time since the previous call is charged to the previous phase.
  void enter_phase(int phase) {
    const double now_seconds = clock_.seconds();
    if (phase_) result.phase_seconds[*phase_] += now_seconds - phase_start_seconds_;
    phase_ = phase;
    phase_start_seconds_ = now_seconds;
  }

  Result result;
  Trace trace;

 private:
  double gpu_joules() const {
    return counted_gpu_joules(request_.run, rank_in(MPI_COMM_WORLD) % request_.run.ranks_per_node);
  }

  const Request& request_;
  double untimed_seconds_ = 0;
  std::optional<int> phase_;
  double phase_start_seconds_ = 0;
  const Clock& clock_ = this_machine().clock();
  double start_seconds_ = clock_.seconds();
};

}  // namespace orrery::real::mpi
