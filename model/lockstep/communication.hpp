#pragma once

#include <map>

#include "model/lockstep/traffic.hpp"
#include "scenarios/forms/phases.hpp"

namespace orrery::model::lockstep {

/// The times of exchanges and collectives that all ranks enter together. Results are cached.
class Communication {
 public:
  /// Records the algorithms and folds that it uses in `job`. `model` and `seed` must be the job's.
  Communication(Job& job, CostModel& model, Network& network, std::optional<long> seed,
                const scenarios::Grid& grid);

  CriticalPath of(const scenarios::Exchanging& exchanging);
  const CriticalPath& of(const scenarios::Collecting& collecting);

 private:
  CriticalPath exchange(const scenarios::Exchanging& exchanging);
  CriticalPath as_a_probe(const scenarios::Collecting& collecting);
  CriticalPath round_by_round(const scenarios::Collecting& collecting);

  Job& job_;
  CostModel& model_;
  Network& network_;
  std::optional<long> seed_;
  const scenarios::Grid& grid_;
  ParameterId collisions_ = no_parameter;
  std::map<std::vector<double>, CriticalPath> exchanges_;
  std::map<scenarios::Collecting, CriticalPath> collectives_;
};

}  // namespace orrery::model::lockstep
