#pragma once

#include <mutex>

#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "scenarios/tasks/plan.hpp"
#include "scenarios/tasks/times.hpp"

namespace orrery::tasks {

inline constexpr auto dealing_names = scenarios::name_list("auto", "recorded", "cyclic", "blocks");
inline constexpr scenarios::Named<Dealing> owners_argument{
    {.name = "owners",
     .type = scenarios::Argument::Type::choice,
     .role = scenarios::Role::method,
     .choices = dealing_names}};

/// A recorded task graph as the workload of runs, under any runtime and on any nodes.
class GraphApplication final : public scenarios::Application {
 public:
  explicit GraphApplication(Trace trace, std::optional<double> stated_flops_per_second = {},
                            std::optional<std::string> gpu = {});

  /// The run must be of a recorded graph.
  static const GraphApplication& of(const scenarios::Run& run) {
    return dynamic_cast<const GraphApplication&>(*run.workload);
  }

  const Graph graph;
  const Times times{graph};
  /// The core speed at which the tasks take as long as they did.
  const double core_flops_per_second;
  const bool is_speed_stated;
  /// The preset of the GPUs that its tasks ran on, if it is stated. Empty for the platform's.
  const std::optional<std::string> stated_gpu;

  /// The graph's counts and times, in a sentence or two.
  std::string in_words() const;

  /// Whether the run's GPUs get tasks that were only ever timed on cores.
  bool is_ported(const scenarios::Run& run) const { return run.on_gpu() && !times.has_gpu_tasks; }

  /// Two for each of Times::groups: its time on a core, and on a GPU.
  std::vector<scenarios::Kernel> kernels(const scenarios::Run& run) const override;

  std::unique_ptr<scenarios::TaskFlow> task_flow(
      const scenarios::Instance& instance) const override;

  /// By default it runs as it was recorded, with a node for each rank.
  void lay_out(scenarios::Run& run, const std::function<bool(std::string_view)>& is_given,
               scenarios::NodeSize node) const override;

  void complete(scenarios::Run& run) const override;

  /// The other ways to deal its data, and the recorded scheduler.
  std::vector<scenarios::Run> alternatives(const scenarios::Run& run) const override;

 private:
  Dealing dealing_of(const scenarios::Run& run) const;
  void take_recorded_scheduler(scenarios::Run& run) const;

  /// One prediction asks for the same plan several times.
  mutable std::mutex mutex_;
  mutable std::tuple<Dealing, long, long> last_key_;
  mutable std::shared_ptr<const Plan> last_plan_;
};

}  // namespace orrery::tasks
