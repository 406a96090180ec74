#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "model/questions/basis.hpp"
#include "model/simulation/simulate.hpp"
#include "platforms/running_costs.hpp"

namespace orrery::model {

/// What a run uses up: seconds, node-hours, kWh, or money.
enum class Quantity : std::uint8_t { time, node_hours, energy, cost };

/// Of a quantity, for each second of a run.
struct Rate {
  double per_second = 1;
  double log_sd = 0;
};

struct Consumption {
  /// By Quantity; nothing where the platform states no watts or no price.
  std::array<std::optional<Rate>, 4> rates{Rate{}};
  /// Of all the GPUs that compute, which is what `measure` meters.
  std::optional<double> gpu_watts{};
  /// Of the watts of the devices that compute.
  Basis basis = Basis::assumed;
  /// Equal for runs whose watts are in doubt together.
  std::string watts_source{};
  std::vector<std::string> warnings{};

  const std::optional<Rate>& operator[](Quantity quantity) const {
    return rates[static_cast<std::size_t>(quantity)];
  }
};

/// Counts all the job's nodes whole, with their idle GPUs and their share of the network.
class Accountant {
 public:
  Accountant(const Model& model, const platforms::Platform& platform)
      : model_(model),
        platform_(platform),
        measured_(platforms::RunningCostTable(model.platform)[0]) {}

  Consumption consumption_of(const scenarios::Run& run, const Outcome& outcome);

 private:
  struct Grown {
    platforms::Platform platform;
    platforms::RunningCostTable costs{platform};
  };

  const Grown& grown_for(const scenarios::Run& run);

  const Model& model_;
  const platforms::Platform& platform_;
  /// Of the node that the model's power was fitted on.
  platforms::RunningCosts measured_;
  std::map<long, Grown> by_nodes_;
};

}  // namespace orrery::model
