#pragma once

#include <mutex>

#include "scenarios/applications/application.hpp"
#include "scenarios/recording/loop.hpp"
#include "scenarios/recording/matching.hpp"

namespace orrery::recording {

/// Assumed: the speed of the cores that a recording was made on, unless the user states it. It is
/// the speed that `platform new` and `calibrate` give a core by default.
inline constexpr double assumed_core_flops_per_second = 50e9;

/// A recording as the workload of runs. They differ in their layout, their library and their steps.
class RecordedApplication final : public scenarios::Application {
 public:
  explicit RecordedApplication(Recording made, std::optional<double> stated_flops_per_second = {},
                               std::string gpu = "");

  /// The run must be recorded.
  static const RecordedApplication& of(const scenarios::Run& run) {
    return dynamic_cast<const RecordedApplication&>(*run.workload);
  }

  const Recording recording;
  const std::optional<Loop> loop = find_loop(recording);
  /// The core speed at which the computing takes as long as it did in the recording.
  const double core_flops_per_second;
  const bool is_speed_stated;
  /// What the user says that its GPUs were, or empty.
  const std::string stated_gpu;

  long recorded_steps() const { return loop ? loop->steps : 1; }

  /// Made once for each eager limit. Throws InputError if the recording cannot complete.
  const Matching& matching(double eager_bytes) const;

  /// The ranks are placed in order, and fill each node's cores or GPUs unless the question says
  /// otherwise.
  void lay_out(scenarios::Run& run, const std::function<bool(std::string_view)>& is_given,
               scenarios::NodeSize node) const override;

  void complete(scenarios::Run& run) const override;

  /// The ranks spread over more nodes.
  std::vector<scenarios::Run> alternatives(const scenarios::Run& run) const override;

 private:
  mutable std::mutex mutex_;
  mutable std::map<double, Matching> matchings_;
};

}  // namespace orrery::recording
