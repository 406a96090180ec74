#include "scenarios/forms/phases.hpp"

#include <algorithm>
#include <numeric>

namespace orrery::scenarios {

RankValues::RankValues(std::vector<double> each)
    : mean_(each.front()), largest_(std::ranges::max(each)) {
  if (std::ranges::min(each) == largest_) return;
  mean_ = std::reduce(each.begin(), each.end()) / static_cast<double>(each.size());
  each_ = std::make_shared<const std::vector<double>>(std::move(each));
}

Work PhasedStep::work_of(const Computing& computing, long rank, long devices) const {
  return {.kernel = computing.kernel,
          .units = computing.units[rank] / static_cast<double>(devices),
          .items = static_cast<long>(computing.launches[rank]),
          .working_set_bytes = memory_bytes[rank] / static_cast<double>(devices)};
}

std::vector<long> PhasedStep::visits() const {
  std::vector<long> counts(activities.size());
  for (const Turn& turn : turns) ++counts[turn.activity];
  return counts;
}

bool PhasedStep::varies_by_rank() const {
  const auto varies = [](const Activity& activity) {
    if (const auto* computing = std::get_if<Computing>(&activity.what))
      return computing->units.varies() || computing->launches.varies();
    const auto* exchanging = std::get_if<Exchanging>(&activity.what);
    return exchanging != nullptr && std::ranges::any_of(exchanging->stages, [](const auto& stage) {
             return std::ranges::any_of(stage, &RankValues::varies, &Neighbour::bytes);
           });
  };
  return memory_bytes.varies() || std::ranges::any_of(activities, varies);
}

}  // namespace orrery::scenarios
