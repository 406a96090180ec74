#include "real/mpi/graph_plan.hpp"

#include <algorithm>
#include <numeric>

#include "real/workloads/graph.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {
namespace {

using scenarios::Direction;
using scenarios::Range;
using scenarios::TaskGraph;

// About 2 GB of plans.
constexpr long most_tasks_a_step = 1L << 22;
constexpr long most_entries = 1L << 26;
constexpr long entries_a_task = 16;
constexpr long most_planned_steps = 4'000'000;

[[noreturn]] void refuse_size() {
  throw InputError(
      "a step of this graph is past the limit of 4 million tasks, or about 100 million inputs, for "
      "one rank; use more ranks or a narrower graph");
}

/// Equal for steps that have the same tasks, inputs and buffers.
std::vector<long> signature(const std::vector<TaskGraph>& graphs, long step) {
  std::vector<long> numbers;
  for (const TaskGraph& graph : graphs) {
    const Range before = graph.live_points(step - 1);
    const Range now = graph.live_points(step);
    numbers.insert(numbers.end(), {before.first, before.end, now.first, now.end,
                                   step % std::lcm(graph.period(), 2)});
  }
  return numbers;
}

}  // namespace

std::byte* GraphPlanner::Arena::take(long bytes) {
  // Whole cache lines, so that threads writing neighbouring outputs do not slow each other.
  constexpr long line_bytes = 64;
  constexpr long least_slab_bytes = 256L << 10;
  if (bytes == 0) return nullptr;
  bytes = (bytes + line_bytes - 1) / line_bytes * line_bytes;
  if (used_bytes_ + bytes > slab_bytes_) {
    slab_bytes_ = std::max(bytes, least_slab_bytes);
    slabs_.emplace_back(*device_, memory_, slab_bytes_);
    used_bytes_ = 0;
  }
  used_bytes_ += bytes;
  return slabs_.back().at(used_bytes_ - bytes);
}

GraphPlanner::GraphPlanner(const scenarios::Run& run, const std::vector<TaskGraph>& graphs,
                           const Devices& devices)
    : run_(run), graphs_(graphs), devices_(devices), staged_(is_staged(run, *devices.front())) {
  for (const auto& device : devices) arenas_.emplace_back(*device, Memory::device);
  arenas_.emplace_back(*devices.front(), Memory::host);
  for (const TaskGraph& graph : graphs) {
    points_before_.push_back(points_before_.back() + own_points(graph).size());
    steps_ = std::max(steps_, graph.steps());
  }
  if (points_before_.back() > most_tasks_a_step) refuse_size();
  long entries = 0;
  while (std::ssize(plan_of_step_) < std::min(steps_, most_planned_steps) &&
         entries < most_entries) {
    const long step = std::ssize(plan_of_step_);
    std::unique_ptr<StepPlan>& plan = plans_[signature(graphs, step)];
    if (!plan) {
      plan = make_plan(step);
      entries += plan->entries;
    }
    plan_of_step_.push_back(plan.get());
  }
}

StepPlan& GraphPlanner::plan(long step) {
  if (step < std::ssize(plan_of_step_)) return *plan_of_step_[step];
  if (const auto found = plans_.find(signature(graphs_, step)); found != plans_.end()) {
    return *found->second;
  }
  passing_plan_ = make_plan(step);
  return *passing_plan_;
}

Range GraphPlanner::own_points(const TaskGraph& graph) const {
  return scenarios::block_of(rank_, run_.ranks(), graph.width());
}

long GraphPlanner::device_of(const TaskGraph& graph, long point) const {
  const long place = points_before_[graph.index()] + point - own_points(graph).first;
  return scenarios::owner_of(place, std::ssize(devices_), points_before_.back());
}

std::byte* GraphPlanner::buffer(long arena, const TaskGraph& graph, long point, Slot slot) {
  const auto [entry, is_new] = buffers_.try_emplace({arena, graph.index(), point, slot});
  if (is_new) {
    const scenarios::Run& run = graph.run();
    entry->second =
        arenas_[arena].take(slot == Slot::scratch ? run[scenarios::arguments::scratch_bytes]
                                                  : run[scenarios::arguments::output_bytes]);
  }
  return entry->second;
}

std::unique_ptr<StepPlan> GraphPlanner::make_plan(long step) {
  auto plan = std::make_unique<StepPlan>();
  plan->tasks.resize(devices_.size());
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (const TaskGraph& graph : graphs_) {
    add_sends(graph, step, sends);
    for (const auto& [point, readers] : add_tasks(graph, step, *plan)) {
      if (!own_points(graph).contains(point)) {
        receives.push_back(receive(graph, step, point, readers));
        continue;
      }
      const long writer = device_of(graph, point);
      for (const long reader : readers) {
        if (reader == writer) continue;
        plan->fetches.push_back({devices_[reader].get(), output(reader, graph, step - 1, point),
                                 output(writer, graph, step - 1, point),
                                 graph.run()[scenarios::arguments::output_bytes]});
      }
    }
  }
  plan->exchange = std::make_unique<Exchange>(run_, sends, receives);
  return plan;
}

GraphPlanner::Readers GraphPlanner::add_tasks(const TaskGraph& graph, long step, StepPlan& plan) {
  Readers readers;
  std::vector<long> producers;
  const Range live = graph.live_points(step).clipped_to(own_points(graph));
  for (long point = live.first; point < live.end; ++point) {
    const long device = device_of(graph, point);
    std::vector<TaskInput>& inputs = plan.input_lists.emplace_back();
    graph.inputs(step, point, producers);
    plan.entries += entries_a_task + std::ssize(producers);
    if (plan.entries > 2 * most_entries) refuse_size();
    for (const long producer : producers) {
      inputs.push_back({producer, output(device, graph, step - 1, producer)});
      std::vector<long>& devices = readers[producer];
      if (devices.empty() || devices.back() != device) devices.push_back(device);
    }
    GraphTask& task = plan.tasks[device].emplace_back(task_at(graph, step, point));
    task.inputs = inputs;
    task.output = output(device, graph, step, point);
    task.scratch = buffer(device, graph, point, Slot::scratch);
  }
  return readers;
}

void GraphPlanner::add_sends(const TaskGraph& graph, long step, std::vector<Parcel>& sends) {
  const long bytes = graph.run()[scenarios::arguments::output_bytes];
  std::vector<long> consumers;
  const Range live = graph.live_points(step - 1).clipped_to(own_points(graph));
  for (long point = live.first; point < live.end; ++point) {
    std::vector<int> peers;
    graph.consumers(step - 1, point, consumers);
    for (const long consumer : consumers) {
      const auto peer =
          static_cast<int>(scenarios::owner_of(consumer, run_.ranks(), graph.width()));
      if (peer != rank_ && (peers.empty() || peers.back() != peer)) peers.push_back(peer);
    }
    if (peers.empty()) continue;
    const long device = device_of(graph, point);
    std::byte* data = output(device, graph, step - 1, point);
    Parcel& parcel = sends.emplace_back(Parcel{data, bytes, std::move(peers)});
    if (!staged_) continue;
    parcel.wire = buffer(std::ssize(devices_), graph, point, Slot::even);
    parcel.mirrors = {{devices_[device].get(), data, {0, bytes}, Direction::to_host}};
  }
}

Parcel GraphPlanner::receive(const TaskGraph& graph, long step, long point,
                             const std::vector<long>& readers) {
  const long bytes = graph.run()[scenarios::arguments::output_bytes];
  Parcel parcel{staged_ ? buffer(std::ssize(devices_), graph, point, Slot::even)
                        : output(readers.front(), graph, step - 1, point),
                bytes,
                {static_cast<int>(scenarios::owner_of(point, run_.ranks(), graph.width()))}};
  for (const long reader : std::span(readers).subspan(staged_ ? 0 : 1)) {
    parcel.mirrors.push_back({devices_[reader].get(),
                              output(reader, graph, step - 1, point),
                              {0, bytes},
                              staged_ ? Direction::to_device : Direction::between_devices});
  }
  return parcel;
}

}  // namespace orrery::real::mpi
