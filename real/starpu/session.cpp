#include "real/starpu/session.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "real/program.hpp"
#include "real/starpu/codelet.hpp"
#include "real/starpu/workers.hpp"
#include "scenarios/footprint.hpp"
#include "support/error.hpp"

namespace orrery::real::starpu {
namespace {

unsigned yield_core(void* /*unused*/) {
  this_machine().clock().relax();
  return 1;
}

}  // namespace

Session::Session(const scenarios::Request& request, bool crowded) : request_(request) {
  const scenarios::Run& run = request.run;
  const bool simulated = this_machine().simulated();
  starpu_conf settings{};
  check(starpu_conf_init(&settings), "starpu_conf_init");
  settings.precedence_over_environment_variables = 1;
  settings.sched_policy_name = run.scheduler.c_str();
  settings.calibrate = simulated ? 0 : 1;
  settings.catch_signals = 0;
  choose_workers(settings, run);
  const int started = starpu_init(&settings);
  if (started != -ENODEV) check(started, "starpu_init");
  const long workers = started == 0 ? starpu_worker_get_count() : 0;
  if (workers != run.workers_per_rank()) {
    throw InputError(fmt::format("{} found {} of the {} workers that a rank needs; ask for fewer",
                                 linked_version().name(), workers, run.workers_per_rank()));
  }
  check(starpu_mpi_init(nullptr, nullptr, 0), "starpu_mpi_init");
  rank_ = starpu_mpi_world_rank();
  result.libraries = linked_version().name();
  result.worker_tasks.resize(workers);
  make_codelet();
  if (simulated) return;

  // StarPU's idle workers spin, and would keep their cores from those that have work.
  if (crowded) yield_hook_ = starpu_progression_hook_register(yield_core, nullptr);
  devices_.resize(workers);
  on_each_worker([&](std::unique_ptr<Device>& device) { device = open_worker_device(run); });
  describe_hardware(result, *devices_.front());
}

Session::~Session() {
  // Shutting down waits for other ranks, which after a failure may never answer.
  if (std::uncaught_exceptions() > 0) return;
  if (!devices_.empty()) on_each_worker([](std::unique_ptr<Device>& device) { device.reset(); });
  if (yield_hook_ >= 0) starpu_progression_hook_deregister(yield_hook_);
  if (starpu_mpi_shutdown() != 0) fail(std::runtime_error("StarPU-MPI did not shut down"));
  starpu_shutdown();
}

void Session::fail(const std::exception& error) { std::_Exit(report_failure(error)); }

void Session::on_each_worker(const std::function<void(std::unique_ptr<Device>&)>& work) {
  auto guarded = [&] {
    try {
      std::unique_ptr<Device>& device = devices_[starpu_worker_get_id()];
      work(device);
      // StarPU requires that such a call leaves the worker's stream empty.
      if (device) device->synchronize(Queue::compute);
    } catch (const std::exception& error) {
      fail(error);
    }
  };
  starpu_execute_on_each_worker([](void* call) { (*static_cast<decltype(guarded)*>(call))(); },
                                &guarded, worker_kind(request_.run));
}

// The codelet's performance model keeps a history of times for each footprint.
void Session::make_codelet() {
  model_.type = STARPU_HISTORY_BASED;
  model_.symbol = scenarios::task_model;
  model_.footprint = footprint_of_task;
  codelet_.name = scenarios::task_model;
  codelet_.model = &model_;
  codelet_.nbuffers = STARPU_VARIABLE_NBUFFERS;
  set_function(codelet_, run_task, request_.run);
  highest_priority_ = starpu_sched_get_max_priority();
}

void Session::insert(int owner, const scenarios::Task& task, long gathered_parts,
                     std::span<starpu_data_descr> buffers) {
  const bool own = owner == rank_;
  const long inputs = task.inputs() + gathered_parts;
  TaskArguments arguments{this, task.call, std::ssize(task.accesses), gathered_parts,
                          footprint_of(task.call, inputs)};
  const int priority = std::min(task.priority, highest_priority_);
  if (on_insertion) on_insertion(inputs, own);
  result.counts.tasks += own ? 1 : 0;
  const int count = static_cast<int>(buffers.size());
  void (*const when_done)(void*) = tracing_ ? record_span : nullptr;
  if (!inserts_everything()) {
    check(starpu_task_insert(&codelet_, STARPU_DATA_MODE_ARRAY, buffers.data(), count, STARPU_VALUE,
                             &arguments, sizeof arguments, STARPU_PRIORITY, priority,
                             STARPU_CALLBACK_WITH_ARG_NFREE, when_done, this, 0),
          "starpu_task_insert");
    return;
  }
  if (own || on_request) note_implicit_transfers(owner, buffers);
  check(starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet_, STARPU_EXECUTE_ON_NODE, owner,
                               STARPU_DATA_MODE_ARRAY, buffers.data(), count, STARPU_VALUE,
                               &arguments, sizeof arguments, STARPU_PRIORITY, priority,
                               STARPU_CALLBACK_WITH_ARG_NFREE, when_done, this, 0),
        "starpu_mpi_task_insert");
}

// StarPU-MPI's cache reveals which buffers the insertion is about to transfer.
void Session::note_implicit_transfers(int owner, std::span<const starpu_data_descr> buffers) {
  for (const auto& [handle, mode] : buffers) {
    const int holder = mode == STARPU_R ? starpu_mpi_data_get_rank(handle) : owner;
    if (holder == owner) continue;
    if (owner == rank_ && starpu_mpi_cached_receive(handle) == 0) count_message(handle);
    if (holder == rank_ && starpu_mpi_cached_send(handle, owner) == 0) on_request();
  }
}

void Session::send(const Data& data, int to_rank) const {
  if (on_request) on_request();
  check(starpu_mpi_isend_detached(data.handle(), to_rank, starpu_mpi_data_get_tag(data.handle()),
                                  MPI_COMM_WORLD, nullptr, nullptr),
        "starpu_mpi_isend_detached");
}

void Session::receive(const Data& data) {
  count_message(data.handle());
  check(starpu_mpi_irecv_detached(data.handle(), starpu_mpi_data_get_rank(data.handle()),
                                  starpu_mpi_data_get_tag(data.handle()), MPI_COMM_WORLD, nullptr,
                                  nullptr),
        "starpu_mpi_irecv_detached");
}

void Session::count_message(starpu_data_handle_t handle) {
  if (on_request) on_request();
  ++result.counts.messages;
  result.counts.message_bytes += static_cast<long>(starpu_data_get_size(handle));
}

void Session::wait() { check(starpu_mpi_wait_for_all(MPI_COMM_WORLD), "starpu_mpi_wait_for_all"); }

void Session::time(const std::function<void()>& insert_steps) {
  const Clock& clock = this_machine().clock();
  wait();
  result.counts = {};
  std::ranges::fill(result.worker_tasks, 0);
  result.setup_seconds = clock.seconds() - created_seconds_;
  tracing_ = request_.trace;
  if (tracing_) check(starpu_profiling_status_set(STARPU_PROFILING_ENABLE), "profiling");
  std::optional<CpuMeter> meter;
  if (!this_machine().simulated()) meter.emplace();
  const long rank_on_node = rank_ % request_.run.ranks_per_node;
  // The first reading starts a library, which the other ranks' GPUs must not wait for.
  counted_gpu_joules(request_.run, rank_on_node);
  if (meter) check(starpu_mpi_barrier(MPI_COMM_WORLD), "starpu_mpi_barrier");
  const double start_joules = counted_gpu_joules(request_.run, rank_on_node);
  check(starpu_mpi_barrier(MPI_COMM_WORLD), "starpu_mpi_barrier");

  trace_origin_microseconds_ = starpu_timing_now();
  const double start_seconds = clock.seconds();
  insert_steps();
  wait();
  result.seconds = clock.seconds() - start_seconds;

  check(starpu_mpi_barrier(MPI_COMM_WORLD), "starpu_mpi_barrier");
  if (!meter) return;
  result.gpu_joules = counted_gpu_joules(request_.run, rank_on_node) - start_joules;
  cpu_use = meter->use();
  on_each_worker([](std::unique_ptr<Device>& device) { device->check_tasks(); });
}

void Session::record_span(void* session) {
  constexpr std::size_t most_spans = 100'000;
  Session& self = *static_cast<Session*>(session);
  starpu_profiling_task_info& times = *starpu_task_get_current()->profiling_info;
  const auto seconds = [&](timespec& time) {
    return (starpu_timing_timespec_to_us(&time) - self.trace_origin_microseconds_) * 1e-6;
  };
  const std::scoped_lock lock(self.spans_mutex_);
  if (self.result.spans.size() >= most_spans) return;
  self.result.spans.push_back(
      {self.rank_, times.workerid, "compute", seconds(times.start_time), seconds(times.end_time)});
}

}  // namespace orrery::real::starpu
