#include "scenarios/forms/phases.hpp"

#include <algorithm>
#include <numeric>

#include "support/random.hpp"

namespace orrery::scenarios {

RankValues::RankValues(std::vector<double> each) : RankValues(std::ranges::max(each)) {
  if (std::ranges::min(each) == largest_) return;
  mean_ = std::reduce(each.begin(), each.end()) / static_cast<double>(each.size());
  for (const double value : each)
    fingerprint_ = static_cast<long>(hashed({fingerprint_ ^ std::bit_cast<long>(value)}));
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

long PhasedStep::joined_ranks(const Grid& grid) const {
  long ranks = 1;
  for (int axis = 0; axis < max_axes; ++axis) {
    const auto joins = [axis](const Activity& activity) {
      const auto* call = std::get_if<Collecting>(&activity.what);
      return call != nullptr && !call->has_root() && call->axis.value_or(axis) == axis;
    };
    if (std::ranges::any_of(activities, joins)) ranks *= grid.sides.at(axis);
  }
  return ranks;
}

bool PhasedStep::goes_one_way(const Exchanging& exchanging) const {
  if (exchanging.stages.empty()) return false;
  const auto [x, y, z] = exchanging.stages.front().front().offset;
  const Triple back{-x, -y, -z};
  return std::ranges::none_of(activities, [&](const Activity& activity) {
    const auto* other = std::get_if<Exchanging>(&activity.what);
    return other != nullptr && std::ranges::any_of(other->stages, [&](const auto& stage) {
             return std::ranges::count(stage, back, &Neighbour::offset) > 0;
           });
  });
}

}  // namespace orrery::scenarios
