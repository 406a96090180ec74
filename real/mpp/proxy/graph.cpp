#include "real/workloads/graph.hpp"

#include <array>
#include <map>

#include "real/mpp/proxy/dataflow.hpp"
#include "real/mpp/proxy/workloads.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::real::mpp {
namespace {

using scenarios::TaskGraph;

/// One device's copy of a point's output, for the even or the odd steps.
struct Slot {
  long offset_bytes = 0;
  long step = -1;
  Dataflow::Datum datum{};
};

struct Point {
  std::array<Slot, 2> slots{};
  long scratch_offset_bytes = 0;
};

/// A device holds its own points, and those of other devices that it ever reads.
struct DeviceMemory {
  std::byte* base = nullptr;
  long bytes = 0;
  std::map<std::pair<long, long>, Point> points{};

  long reserve(long more_bytes) {
    constexpr long alignment_bytes = 256;
    const long blocks = (more_bytes + alignment_bytes - 1) / alignment_bytes;
    return std::exchange(bytes, bytes + blocks * alignment_bytes);
  }

  void hold(const TaskGraph& graph, long point, long scratch_bytes) {
    const auto [place, added] = points.try_emplace({graph.index(), point});
    if (!added) return;
    for (Slot& slot : place->second.slots)
      slot.offset_bytes = reserve(graph.run()[scenarios::arguments::output_bytes]);
    place->second.scratch_offset_bytes = reserve(scratch_bytes);
  }

  Point& at(const TaskGraph& graph, long point) { return points.at({graph.index(), point}); }
};

class GraphDriver {
 public:
  GraphDriver(Head& head, const scenarios::Request& request)
      : head_(head),
        graphs_(graphs_of(request)),
        devices_(head.device_count()),
        flow_(head.executor(), Head::most_events) {
    for (const TaskGraph& graph : graphs_) lay_out(graph);
  }

  Event drive(bool trace) {
    for (long device = 0; device < std::ssize(devices_); ++device) {
      co_await head_.allocate(device, devices_[device].bytes, devices_[device].base);
    }
    co_await run_steps(warm_up_steps(graphs_.front()), warm_up_task_at);
    for (DeviceMemory& device : devices_) {
      for (auto& [key, point] : device.points) point.slots[0].step = point.slots[1].step = -1;
    }
    head_.start_timing(trace);
    co_await run_steps(graphs_.front().steps(), task_at);
    head_.stop_timing();
    for (long device = 0; device < std::ssize(devices_); ++device) {
      co_await head_.synchronize(device);
      const Remote memory{device, devices_[device].base};
      co_await head_.release(memory);
    }
  }

 private:
  using MakeTask = GraphTask (*)(const TaskGraph&, long, long);

  long owner(const TaskGraph& graph, long point) const {
    return scenarios::owner_of(point, std::ssize(devices_), graph.width());
  }

  void lay_out(const TaskGraph& graph) {
    for (long point = 0; point < graph.width(); ++point) {
      devices_[owner(graph, point)].hold(graph, point,
                                         graph.run()[scenarios::arguments::scratch_bytes]);
    }
    for (long step = 1; step < graph.steps(); ++step) {
      const scenarios::Range live = graph.live_points(step);
      for (long point = live.first; point < live.end; ++point) {
        graph.inputs(step, point, points_);
        for (const long input : points_) devices_[owner(graph, point)].hold(graph, input, 0);
      }
    }
  }

  Event run_steps(long steps, MakeTask make_task) {
    for (long step = 0; step < steps; ++step) {
      for (const TaskGraph& graph : graphs_) {
        const scenarios::Range live = graph.live_points(step);
        for (long point = live.first; point < live.end; ++point) {
          co_await submit(graph, make_task(graph, step, point));
        }
      }
    }
    co_await flow_.finish();
  }

  Event submit(const TaskGraph& graph, GraphTask task) {
    const long device = owner(graph, task.point);
    DeviceMemory& memory = devices_[device];
    std::vector<TaskInput> inputs;
    std::vector<Dataflow::Datum*> reads;
    graph.inputs(task.step, task.point, points_);
    for (const long input : points_) {
      Slot& slot = memory.at(graph, input).slots[(task.step - 1) % 2];
      if (slot.step != task.step - 1) co_await fetch(graph, task.step - 1, input, device, slot);
      inputs.push_back({input, memory.base + slot.offset_bytes});
      reads.push_back(&slot.datum);
    }
    Point& own = memory.at(graph, task.point);
    Slot& output = own.slots[task.step % 2];
    output.step = task.step;
    task.output = memory.base + output.offset_bytes;
    task.scratch = memory.base + own.scratch_offset_bytes;
    Event launch = head_.launch(device, task, std::move(inputs));
    co_await flow_.submit(reads, output.datum, std::move(launch));
  }

  Event fetch(const TaskGraph& graph, long step, long point, long device, Slot& slot) {
    const long producer = owner(graph, point);
    Slot& source = devices_[producer].at(graph, point).slots[step % 2];
    slot.step = step;
    const std::array reads{&source.datum};
    Event copy = head_.copy({device, devices_[device].base + slot.offset_bytes},
                            {producer, devices_[producer].base + source.offset_bytes},
                            graph.run()[scenarios::arguments::output_bytes]);
    co_await flow_.submit(reads, slot.datum, std::move(copy));
  }

  Head& head_;
  std::vector<TaskGraph> graphs_;
  std::vector<DeviceMemory> devices_;
  Dataflow flow_;
  std::vector<long> points_;
};

}  // namespace

Event drive_graphs(Head& head, const scenarios::Request& request) {
  GraphDriver driver(head, request);
  co_await driver.drive(request.trace);
}

}  // namespace orrery::real::mpp
