#pragma once

#include <string>
#include <vector>

#include "scenarios/run.hpp"

namespace orrery::model {

/// What the phases of one name do in a whole run, over all ranks.
struct PhaseInventory {
  std::string name;
  /// Such as "computing", "halo" or "allreduce".
  std::string kind{};
  /// How often a rank goes through these phases.
  double visits = 0;
  double units = 0;
  double messages = 0;
  double message_bytes = 0;
  /// For computing, a rank's largest working set. Otherwise, the most that it sends in one visit.
  double memory_bytes = 0;
};

/// The inventory of a described application. It needs no platform or model.
std::vector<PhaseInventory> inventory_of(const scenarios::Run& run);

}  // namespace orrery::model
