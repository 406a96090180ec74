#include "model/timings_alone.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::model {
namespace {

using scenarios::Run;
using TimedRuns = std::vector<const Run*>;

/// Runs of weak scaling speak for a worker's share of the work up to this factor beyond theirs.
constexpr double like_share_ratio = 1.5;

constexpr std::string_view describing =
    "describe the program in an application file (orrery application new) and fit that, or make a "
    "recording of it (orrery record)";

bool has_only_timings(const Model& model) {
  return !model.observations.empty() &&
         std::ranges::all_of(model.observations, &Run::is_timings_alone, &Observation::run);
}

TimedRuns timed_like(const Run& run, const Model& model) {
  TimedRuns timed;
  for (const Observation& each : model.observations) {
    if (name_of(each.run.workload) == name_of(run.workload)) timed.push_back(&each.run);
  }
  return timed;
}

std::set<std::string> timed_values(const TimedRuns& timed, std::string_view column) {
  std::set<std::string> values;
  for (const Run* run : timed) values.insert(column_text(*run, column));
  return values;
}

void check_timed_column(const TimedRuns& timed, const Run& run, std::string_view column) {
  const std::string asked = column_text(run, column);
  const std::set<std::string> values = timed_values(timed, column);
  if (asked.empty() || values.contains(asked)) return;
  const std::vector others = thinned(std::vector(values.begin(), values.end()), 8);
  const std::string known = fmt::to_string(fmt::join(others, " or "));
  throw InputError(fmt::format(
      "timings alone say nothing about {}={}, since the runs had {}; ask about what they had, "
      "time such runs too, or {}",
      column, asked, known.empty() ? "none" : known, describing));
}

double share_of_a_worker(const Run* run) {
  return work_of(*run) / static_cast<double>(run->steps) /
         static_cast<double>(workers_in_use(*run));
}

bool only_grew(const TimedRuns& timed, const scenarios::Argument& size) {
  std::map<double, std::set<long>> workers_by_size;
  for (const Run* each : timed)
    workers_by_size[each->arguments.number(size)].insert(workers_in_use(*each));
  return workers_by_size.size() > 1 && std::ranges::all_of(workers_by_size, [](const auto& each) {
           return each.second.size() == 1;
         });
}

/// For a size of which several values were measured.
void check_timed_size(const TimedRuns& timed, const Run& run, const scenarios::Argument& size) {
  const Run& largest = *std::ranges::max(timed, {}, &Run::nodes);
  const std::string example =
      fmt::format("{}={} with nodes={}", size.name, column_text(largest, size.name), largest.nodes);
  require(run.arguments.has(size) ||
              timed_values(timed, size.name).contains(column_text(run, size.name)),
          "the timings have several values of {}, such as {}; say which one you ask about",
          size.name, example);
  if (!only_grew(timed, size)) return;
  const auto [least, most] = std::ranges::minmax(timed, {}, share_of_a_worker);
  const double share = share_of_a_worker(&run);
  require(share * like_share_ratio >= share_of_a_worker(least) &&
              share <= like_share_ratio * share_of_a_worker(most),
          "timings alone say nothing about {}={} with nodes={}, since no size was timed on two "
          "node counts; let it grow with the nodes as in the timings, which have {}, time one size "
          "on several node counts, or {}",
          size.name, column_text(run, size.name), run.nodes, example, describing);
}

}  // namespace

void refuse_for_timings_alone(std::string_view subject) {
  throw InputError(
      fmt::format("timings alone say nothing about {}; to ask that, {}", subject, describing));
}

void require_machine(const Model& model, std::string_view subject) {
  require(!has_only_timings(model),
          "the model has timings alone, which say nothing about {}; use a platform, or a model of "
          "the machine from orrery calibrate, or fit an application file to the timings",
          subject);
}

Run grown_with_nodes(const Run& run, const scenarios::Argument& size, long nodes) {
  Run moved = run.on_nodes(nodes);
  if (nodes == run.nodes) return moved;
  Run doubled = run;
  doubled.arguments.set(size, 2 * run.arguments.number(size));
  const double power = std::log2(work_of(doubled) / work_of(run));
  if (power <= 0) return moved;
  const double value = run.arguments.number(size) *
                       std::pow(share_of_a_worker(&run) / share_of_a_worker(&moved), 1 / power);
  // Rounding must not change a worker's share by much.
  const bool is_whole = value >= 100 || std::abs(std::remainder(value, 1)) < 1e-9 * value ||
                        size.type == scenarios::Argument::Type::count;
  moved.arguments.set(size, is_whole ? std::round(value) : value);
  return moved;
}

std::set<long> doublings_beyond(long nodes) {
  std::set<long> counts;
  for (const long factor : {2, 4, 8})
    counts.insert(std::min<long>(factor * nodes, platforms::max_nodes));
  return counts;
}

std::vector<Run> scaled_as_timed(const Model& model, const Run& run) {
  const TimedRuns timed = timed_like(run, model);
  const auto& arguments = run.workload->traits().arguments;
  const auto size = std::ranges::find_if(
      arguments, [&](const scenarios::Argument* each) { return only_grew(timed, *each); });
  std::set<long> counts = doublings_beyond(std::ranges::max(timed, {}, &Run::nodes)->nodes);
  for (const Run* each : timed) counts.insert(each->nodes);
  std::vector<Run> runs;
  for (const long nodes : counts) {
    runs.push_back(size == arguments.end() ? run.on_nodes(nodes)
                                           : grown_with_nodes(run, **size, nodes));
  }
  return runs;
}

void check_timings_question(const Model& model, const platforms::Platform& platform, const Run& run,
                            const Fidelity& fidelity) {
  if (!run.is_timings_alone()) return require_machine(model, name_of(run.workload));
  const TimedRuns timed = timed_like(run, model);
  require(!timed.empty() && timed.front()->is_timings_alone(),
          "{} has no phases, and no timings were fitted for it; fit some, or add a [[phase]] block",
          name_of(run.workload));
  // Even a setting that equals the platform's is refused, since the platform is only a stand-in.
  if (&platform.content() != &model.platform.content())
    refuse_for_timings_alone("another platform or its settings, such as its network or its prices");
  if (has_only_timings(model) && !model.costs.rules.empty())
    refuse_for_timings_alone("the algorithms of collectives");
  if (fidelity.with_timeline) refuse_for_timings_alone("a run's timeline");

  const auto& arguments = run.workload->traits().arguments;
  constexpr auto free = scenarios::name_list("machine", "program", "nodes", "steps");
  for (const std::string_view column : scenarios::run_columns()) {
    if (std::ranges::count(free, column) > 0) continue;
    const auto size = std::ranges::find(arguments, column, &scenarios::Argument::name);
    if (size != arguments.end() && (*size)->role == scenarios::Role::size &&
        timed_values(timed, column).size() > 1) {
      check_timed_size(timed, run, **size);
    } else {
      check_timed_column(timed, run, column);
    }
  }
}

}  // namespace orrery::model
