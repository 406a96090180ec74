#include "scenarios/tasks/application.hpp"

#include <algorithm>

#include "scenarios/recording/application.hpp"
#include "scenarios/table/columns.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::tasks {
namespace {

using scenarios::Run;

class RecordedFlow final : public scenarios::TaskFlow {
 public:
  RecordedFlow(const GraphApplication& subject, std::shared_ptr<const Plan> plan)
      : subject_(subject), plan_(std::move(plan)) {}

  scenarios::Steps steps() const override { return {.count = std::ssize(plan_->steps)}; }
  long handles() const override { return std::ssize(plan_->handles); }
  long bytes(scenarios::Handle handle) const override { return plan_->handles[handle].bytes; }
  long owner(scenarios::Handle handle) const override { return plan_->handles[handle].owner; }
  long worker(scenarios::Handle handle) const override { return plan_->handles[handle].worker; }
  long size(long step) const override { return std::ssize(plan_->steps[step]); }

 private:
  void fill(long step, long index, scenarios::Task& task) const override {
    const Plan::Planned& planned = plan_->steps[step][index];
    task.accesses.assign(plan_->accesses.data() + planned.first_access,
                         plan_->accesses.data() + planned.end_access);
    task.on_host = true;
    if (planned.entry == absent) return;
    const Entry& entry = subject_.graph.trace.entries[planned.entry];
    task.on_host = entry.codelet == absent && entry.kind != Entry::combine;
    task.priority = entry.priority;
    const auto& [group, seconds] = subject_.times.entries[planned.entry];
    task.call.add(
        {.kernel = static_cast<std::uint8_t>(2 * group), .units = planned.repeats * seconds.cpu});
    task.call.add({.kernel = static_cast<std::uint8_t>(2 * group + 1),
                   .units = planned.repeats * seconds.gpu});
  }

  const GraphApplication& subject_;
  std::shared_ptr<const Plan> plan_;
};

void require_core_times(const GraphApplication& subject) {
  require(subject.times.gpu_only.empty(),
          "the codelet {} ran only on GPUs, so its time on a core is unknown; ask about nodes with "
          "GPUs, or record the program without them",
          subject.times.gpu_only);
}

}  // namespace

GraphApplication::GraphApplication(Trace trace, std::optional<double> stated_flops_per_second,
                                   std::optional<std::string> gpu)
    : Application({.name = "recording",
                   .arguments = {&owners_argument},
                   .caveats = trace.caveats,
                   .is_recorded_graph = true}),
      graph(std::move(trace)),
      core_flops_per_second(
          stated_flops_per_second.value_or(recording::assumed_core_flops_per_second)),
      is_speed_stated(stated_flops_per_second.has_value()),
      stated_gpu(std::move(gpu)) {}

std::string GraphApplication::in_words() const {
  const Trace& trace = graph.trace;
  return fmt::format(
      "Measured in the recording: {} in {:.4g} s, on {} with {}{}. They computed for {:.4g} s, and "
      "the program's own code between them for {:.4g} s.",
      counted(graph.tasks, "task"), trace.measured_seconds, counted(trace.ranks, "rank"),
      counted(trace.cores, "core"), trace.gpus > 0 ? " and " + counted(trace.gpus, "GPU") : "",
      graph.task_seconds, graph.host_seconds);
}

std::vector<scenarios::Kernel> GraphApplication::kernels(const Run& /*run*/) const {
  using scenarios::Kernel;
  std::vector<Kernel> all;
  for (std::size_t index = 0; index < 2 * times.groups.size(); ++index) {
    Kernel& kernel = all.emplace_back(Kernel{.name = fmt::format("recording.{}", index),
                                             .law = Kernel::Law::measured,
                                             .unit = "second",
                                             .bound = Kernel::Bound::fp64,
                                             .flops_a_unit = {}});
    if (index % 2 == 0) {
      kernel.flops_a_unit.cpu = core_flops_per_second;
    } else if (times.has_gpu_tasks) {
      kernel.seconds_a_unit.gpu = 1;
      kernel.timed_on.gpu_model = stated_gpu.value_or("");
    } else {
      kernel.flops_a_unit.gpu = core_flops_per_second;
    }
  }
  return all;
}

Dealing GraphApplication::dealing_of(const Run& run) const {
  if (run[owners_argument] != Dealing::automatic) return run[owners_argument];
  return run.ranks() == graph.trace.ranks && run.ranks() > 1 ? Dealing::recorded : Dealing::cyclic;
}

std::unique_ptr<scenarios::TaskFlow> GraphApplication::task_flow(
    const scenarios::Instance& instance) const {
  const scenarios::Layout& layout = instance.layout;
  if (std::ranges::count(layout.nodes_on_cores, true) > 0) require_core_times(*this);
  const std::tuple key{dealing_of(instance.run), layout.owners, layout.workers_an_owner};
  const std::lock_guard lock(mutex_);
  if (last_plan_ == nullptr || last_key_ != key) {
    last_plan_ = std::make_shared<const Plan>(plan_of(graph, std::get<Dealing>(key), layout));
    last_key_ = key;
  }
  return std::make_unique<RecordedFlow>(*this, last_plan_);
}

void GraphApplication::take_recorded_scheduler(Run& run) const {
  if (run.runtime != scenarios::Runtime::starpu) return;
  try {
    set_column(run, "scheduler", graph.trace.scheduler);
  } catch (const InputError&) {
    // The model knows only whether a scheduler takes priorities, and StarPU's others mostly do.
    run.scheduler = "prio";
  }
}

void GraphApplication::lay_out(Run& run, const std::function<bool(std::string_view)>& is_given,
                               scenarios::NodeSize /*node*/) const {
  const Trace& trace = graph.trace;
  if (!is_given("runtime")) run.runtime = scenarios::Runtime::starpu;
  if (!is_given("device") && times.has_gpu_tasks) run.device = scenarios::DeviceKind::gpu;
  if (!is_given("nodes")) run.nodes = (trace.ranks - 1) / run.ranks_per_node + 1;
  if (!is_given("workers_per_node"))
    run.workers_per_node =
        run.ranks_per_node * std::max(run.on_gpu() ? trace.gpus : trace.cores, 1L);
  if (!is_given("scheduler")) take_recorded_scheduler(run);
  if (!is_given("cpu_workers") && applies(run, "cpu_workers") && times.has_gpu_tasks)
    run.cpu_workers = trace.cores;
}

void GraphApplication::complete(Run& run) const {
  require(run.steps == 1, "a task graph runs once, not in {} steps; leave steps empty", run.steps);
  require(run.mapping == scenarios::Mapping::even,
          "a task graph's data are dealt by the column owners; leave mapping empty");
  if (!run.on_gpu()) require_core_times(*this);
  require(!run.on_gpu() || !times.has_gpu_tasks || stated_gpu,
          "{} does not say on which GPU its tasks ran; give --recorded-gpu with a preset such as "
          "mi210, or with same if the platform has that GPU",
          graph.trace.name);
}

std::vector<Run> GraphApplication::alternatives(const Run& run) const {
  Run own = run;
  take_recorded_scheduler(own);
  std::vector<Run> all{own};
  if (scenarios::Layout(run).owners == 1) return all;
  for (const Dealing dealing : {Dealing::cyclic, Dealing::blocks}) {
    if (dealing != dealing_of(run)) all.push_back(Run(own).set(owners_argument, dealing));
  }
  return all;
}

}  // namespace orrery::tasks
