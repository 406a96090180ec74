#include "scenarios/applications/taskgraph/flow.hpp"

#include <algorithm>
#include <numeric>

#include "scenarios/applications/taskgraph/task_graph.hpp"

namespace orrery::scenarios {
namespace {

/// The graphs of one run, which differ only in their seeds.
struct Group {
  std::vector<TaskGraph> graphs;
  Partition owners;
  /// The scalars of the group's first graph.
  GraphScalars scalars;

  long count() const { return std::ssize(graphs); }
  long width() const { return graphs.front().width(); }
  Range live_points(long step) const { return graphs.front().live_points(step); }

  GraphScalars scalars_of(long graph) const {
    GraphScalars own = scalars;
    own.graph += graph;
    own.points_before += graph * width();
    return own;
  }
};

class GraphFlow final : public TaskFlow {
 public:
  explicit GraphFlow(const Instance& instance)
      : workers_(instance.layout.workers_an_owner),
        warms_up_(instance.purpose == Purpose::warm_up) {
    Run first = instance.run;
    first.steps = instance.steps;
    add_group(first, instance.layout);
    for (const Run& companion : instance.companions) add_group(companion, instance.layout);
  }

  Steps steps() const override {
    const TaskGraph& graph = groups_.front().graphs.front();
    const Pattern pattern = graph.run()[arguments::pattern];
    const long ramp_down = pattern == Pattern::dom ? graph.width() : 0;
    // Enough steps to open all the connections that the graph uses.
    const long warm_up =
        std::min({graph.steps(), 1 + graph.period() + graph.transient_steps(), 32L});
    Steps all{.period = graph.period(),
              .ramp_up = graph.transient_steps() - ramp_down,
              .ramp_down = ramp_down,
              .independent = pattern == Pattern::trivial,
              .turns = graph.width(),
              .warm_up = warm_up};
    for (const Group& group : groups_) {
      all.count = std::max(all.count, group.graphs.front().steps());
      all.random = all.random || group.scalars.kernel == GraphKernel::load_imbalance;
    }
    return all;
  }

  /// Two outputs for each point come first, and then each point's scratch space.
  long handles() const override { return 3 * points_; }

  long bytes(Handle handle) const override {
    const GraphScalars& scalars = locate(handle).group.scalars;
    return handle < 2 * points_ ? scalars.output_bytes : scalars.scratch_bytes;
  }

  long owner(Handle handle) const override {
    const Location at = locate(handle);
    return at.group.owners.owner(at.point);
  }

  /// An owner's points of all graphs are split over its workers in blocks.
  long worker(Handle handle) const override {
    const Location at = locate(handle);
    const long holder = at.group.owners.owner(at.point);
    long place = 0;
    long points = 0;
    for (const Group& group : groups_) {
      const Range own = group.owners.block(holder);
      if (&group == &at.group) place = points + at.graph * own.size() + at.point - own.first;
      points += group.count() * own.size();
    }
    return owner_of(place, workers_, points);
  }

  std::vector<long> signature(long step) const override {
    std::vector<long> numbers;
    for (const Group& group : groups_) {
      const Range before = group.live_points(step - 1);
      const Range now = group.live_points(step);
      numbers.insert(numbers.end(), {before.first, before.end, now.first, now.end,
                                     step % std::lcm(group.graphs.front().period(), 2)});
    }
    return numbers;
  }

  long size(long step) const override {
    long tasks = 0;
    for (const Group& group : groups_) tasks += group.count() * group.live_points(step).size();
    return tasks;
  }

  void tasks_of(long step, long holder, std::vector<long>& indices) const override {
    indices.clear();
    long before = 0;
    for (const Group& group : groups_) {
      const Range live = group.live_points(step);
      const Range own = group.owners.block(holder).clipped_to(live);
      for (long graph = 0; graph < group.count(); ++graph, before += live.size()) {
        for (long point = own.first; point < own.end; ++point)
          indices.push_back(before + point - live.first);
      }
    }
  }

  void exports(long step, long holder, std::vector<Export>& list) const override {
    list.clear();
    for (const Group& group : groups_) {
      const Range own = group.owners.block(holder);
      const Range producers = own.clipped_to(group.live_points(step - 1));
      for (long graph = 0; graph < group.count(); ++graph) {
        for (long point = producers.first; point < producers.end; ++point) {
          group.graphs[graph].consumers(step - 1, point, neighbours_);
          for (const long consumer : neighbours_) {
            if (own.contains(consumer)) continue;
            const Export next{group.scalars_of(graph).output_of(step - 1, point),
                              group.owners.owner(consumer)};
            if (list.empty() || list.back() != next) list.push_back(next);
          }
        }
      }
    }
  }

 private:
  struct Location {
    const Group& group;
    long graph;
    long point;
  };

  void add_group(const Run& run, const Layout& layout) {
    using namespace arguments;
    const long graphs_before =
        groups_.empty() ? 0 : groups_.back().scalars.graph + groups_.back().count();
    Group& group =
        groups_.emplace_back(Group{{},
                                   layout.partition(run[width], layout.owners),
                                   {graphs_before, 0, points_, run[kernel], run[iterations],
                                    run[samples], run[output_bytes], run[scratch_bytes]}});
    for (long graph = 0; graph < run[graphs]; ++graph)
      group.graphs.emplace_back(run, graphs_before + graph);
    points_ += run[graphs] * run[width];
  }

  Location locate(Handle handle) const {
    const long point = handle < 2 * points_ ? handle / 2 : handle - 2 * points_;
    const Group* group = &groups_.back();
    while (point < group->scalars.points_before) --group;
    const long within = point - group->scalars.points_before;
    if (within < group->width()) return {*group, 0, within};
    return {*group, within / group->width(), within % group->width()};
  }

  void fill(long step, long index, Task& task) const override {
    const Group* group = groups_.data();
    Range live = group->live_points(step);
    for (; index >= group->count() * live.size(); live = (++group)->live_points(step)) {
      index -= group->count() * live.size();
    }
    const TaskGraph& graph = group->graphs[index / live.size()];
    GraphScalars scalars = group->scalars_of(index / live.size());
    scalars.point = live.first + index % live.size();
    scalars.iterations = graph.iterations(step, scalars.point);
    // The warm-up needs only enough iterations for the memory kernel to touch all its pages.
    if (warms_up_)
      scalars.iterations = std::min(scalars.iterations, std::max(scalars.samples, 16L));

    graph.inputs(step, scalars.point, neighbours_);
    task.accesses.push_back({scalars.output_of(step, scalars.point), Access::write});
    for (const long input : neighbours_)
      task.accesses.push_back({scalars.output_of(step - 1, input), Access::read});
    if (scalars.scratch_bytes > 0) {
      task.accesses.push_back(
          {2 * points_ + scalars.points_before + scalars.point, Access::scratch});
    }
    task.turn = step * graph.width() + scalars.point;
    task.call.pack(scalars);
    task.call.add(work_of(scalars, std::ssize(neighbours_)));
  }

  static Work work_of(const GraphScalars& task, long inputs) {
    const double units_an_iteration =
        task.kernel == GraphKernel::memory_bound
            ? static_cast<double>(task.scratch_bytes) / static_cast<double>(task.samples)
            : 1;
    return {
        .units = static_cast<double>(task.iterations) * units_an_iteration,
        .checked_inputs = inputs,
        .touched_bytes = static_cast<double>(task.output_bytes) * static_cast<double>(inputs + 1)};
  }

  long workers_;
  bool warms_up_;
  std::vector<Group> groups_;
  /// The total over all graphs.
  long points_ = 0;
  mutable std::vector<long> neighbours_;
};

}  // namespace

std::unique_ptr<TaskFlow> graph_flow(const Instance& instance) {
  return std::make_unique<GraphFlow>(instance);
}

}  // namespace orrery::scenarios
