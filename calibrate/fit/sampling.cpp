#include "calibrate/fit/sampling.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "scenarios/table/columns.hpp"
#include "support/random.hpp"

namespace orrery::calibrate {
namespace {

using model::Observation;

/// A cell's length and text, so that whole numbers sort numerically.
using Cell = std::pair<std::size_t, std::string>;

std::vector<Cell> cells_of(const scenarios::Run& run) {
  std::vector<Cell> cells;
  for (const std::string_view column : scenarios::run_columns()) {
    std::string text = scenarios::column_text(run, column);
    cells.emplace_back(scenarios::is_numeric_column(column) ? text.size() : 0, std::move(text));
  }
  return cells;
}

std::vector<std::size_t> positions_up_to(std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

void sort_observations(std::vector<Observation>& observations) {
  std::multimap<std::vector<Cell>, Observation> sorted;
  for (Observation& observation : observations) {
    std::ranges::sort(observation.measured_seconds);
    for (auto& [name, seconds] : observation.phase_seconds) std::ranges::sort(seconds);
    std::vector<Cell> cells = cells_of(observation.run);
    sorted.emplace(std::move(cells), std::move(observation));
  }
  observations.clear();
  for (auto& [cells, observation] : sorted) observations.push_back(std::move(observation));
}

std::vector<Observation> representative(std::vector<Observation> observations, std::size_t count) {
  if (observations.size() <= count) return observations;
  std::vector<std::vector<Cell>> cells;
  std::vector<std::uint64_t> lots;
  for (const Observation& observation : observations) {
    cells.push_back(cells_of(observation.run));
    lots.push_back(hashed_text(describe(observation.run)));
  }
  std::vector<std::size_t> order = positions_up_to(observations.size());
  std::ranges::sort(order, {}, [&](std::size_t position) { return lots[position]; });
  // In each pass a run is taken if one of its values has been taken fewer times than there have
  // been passes, so that rare values come first and all stay about equally common.
  std::vector<std::map<Cell, std::size_t>> uses(cells.front().size());
  std::vector<bool> is_taken(observations.size());
  std::size_t taken = 0;
  for (std::size_t quota = 1; taken < count; quota += 1 + quota / 4) {
    for (const std::size_t position : order) {
      if (taken == count || is_taken[position]) continue;
      const std::vector<Cell>& own = cells[position];
      std::size_t fewest_uses = quota;
      for (std::size_t column = 0; column < own.size(); ++column)
        fewest_uses = std::min(fewest_uses, uses[column][own[column]]);
      if (fewest_uses == quota) continue;
      for (std::size_t column = 0; column < own.size(); ++column) ++uses[column][own[column]];
      is_taken[position] = true;
      ++taken;
    }
  }
  std::vector<Observation> kept;
  for (std::size_t position = 0; position < observations.size(); ++position) {
    if (is_taken[position]) kept.push_back(std::move(observations[position]));
  }
  return kept;
}

}  // namespace orrery::calibrate
