#include "scenarios/tasks/fields.hpp"

#include <algorithm>
#include <limits>

#include "support/require.hpp"

namespace orrery::tasks {
namespace {

/// U (unordered) and D (drained) are Orrery's own letters.
std::optional<Operand> operand_of(Index datum, std::string_view mode) {
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  require(mode.find_first_not_of("RWSXCUD-mpi") == std::string_view::npos &&
              mode.find_first_of("RWSXD") != std::string_view::npos,
          "'{:.40}' is no access mode; use R, W, RW, RWC, X or S", mode);
  if (has('S')) return std::nullopt;
  if (has('X')) return Operand{datum, has('m') ? Operand::commute : Operand::reduce};
  if (has('D')) return Operand{datum, Operand::settle};
  const Operand::Use use = !has('W')  ? Operand::read
                           : has('C') ? Operand::commute
                           : has('R') ? Operand::update
                                      : Operand::write;
  return Operand{datum, use, !has('U')};
}

Operand::Use stronger(const Operand& a, const Operand& b) {
  if (a.use == b.use) return a.use;
  if (!a.reads() && !b.reads()) return Operand::write;
  return a.writes() || b.writes() || a.use == Operand::reduce || b.use == Operand::reduce
             ? Operand::update
             : Operand::read;
}

}  // namespace

Index TraceBuilder::add(Entry entry) {
  require(std::ssize(trace.entries) < max_entries,
          "there are more than the limit of {} tasks, waits and transfers; record a shorter run",
          max_entries);
  trace.entries.push_back(std::move(entry));
  return static_cast<Index>(trace.entries.size()) - 1;
}

Index TraceBuilder::codelet_named(std::string_view name) {
  if (const auto known = codelets_.find(name); known != codelets_.end()) return known->second;
  // Names are printed on terminals and in JSON.
  std::string& shown = trace.codelets.emplace_back(name.substr(0, 100));
  std::ranges::replace_if(shown, [](unsigned char each) { return std::isprint(each) == 0; }, '?');
  return codelets_.emplace(name, trace.codelets.size() - 1).first->second;
}

std::vector<Operand> operands_of(const Record& record, const std::vector<Index>& data) {
  const std::vector<std::string_view> modes = record.words("Modes");
  require(modes.size() == data.size(), "this record has {} Handles and {} Modes; give one for each",
          data.size(), modes.size());
  std::vector<Operand> operands;
  std::map<Index, std::size_t> positions;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const std::optional<Operand> operand = operand_of(data[i], modes[i]);
    if (!operand) continue;
    const auto [position, is_new] = positions.emplace(data[i], operands.size());
    if (is_new) operands.push_back(*operand);
    operands[position->second].use = stronger(operands[position->second], *operand);
  }
  return operands;
}

int priority_of(const Record& record) {
  using Limits = std::numeric_limits<long>;
  // A schedule negates priorities, and keeps the highest for itself.
  constexpr long highest = std::numeric_limits<int>::max() - 1;
  if (!record.has("Priority")) return 0;
  return static_cast<int>(
      std::clamp(record.count("Priority", Limits::min(), Limits::max()), -highest, highest));
}

std::vector<long> coordinates_of(const Record& record) {
  using Limits = std::numeric_limits<int>;
  return record.counts("Coordinates", Limits::min(), Limits::max());
}

}  // namespace orrery::tasks
