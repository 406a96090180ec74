#include "calibrate/fit/diagnosis.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/fit/error_scale.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

using model::Observation;
using Observations = std::vector<const Observation*>;

/// A run, and the factor by which something is wrong with it.
struct Finding {
  const Observation* observation;
  double ratio;
  std::string words;
};

/// Lists the worst few findings, one per line.
std::string listed(std::vector<Finding> findings) {
  constexpr std::size_t most_named = 3;
  std::ranges::stable_sort(findings, std::greater(), &Finding::ratio);
  std::string text;
  for (const Finding& finding : std::span(findings).first(std::min(most_named, findings.size())))
    text += fmt::format("\n  {}: {}", describe(finding.observation->run), finding.words);
  if (findings.size() > most_named)
    text += fmt::format("\n  and {} more", findings.size() - most_named);
  return text;
}

std::optional<std::string> beating(const Observations& all, double Observation::* least_seconds,
                                   const char* what, const char* cause) {
  std::vector<Finding> findings;
  for (const Observation* each : all) {
    if (each->*least_seconds == 0) continue;
    findings.push_back({each, each->*least_seconds / each->median_seconds(),
                        fmt::format("measured {:.3g} s, and {:.3g} s is the least possible",
                                    each->median_seconds(), each->*least_seconds)});
  }
  if (findings.empty()) return std::nullopt;
  return fmt::format("{} beat the platform's {}; {}:{}", counted(std::ssize(findings), "run"), what,
                     cause, listed(findings));
}

/// Looks for a gap in the sorted repetitions with at least a quarter of them on each side. In log
/// time it must be at least three times as wide as both sides together.
std::optional<Finding> gap_in(const Observation& observation) {
  std::vector<double> times = observation.measured_seconds;
  std::ranges::sort(times);
  const std::size_t fewest = (times.size() + 3) / 4;
  for (std::size_t first_slow = fewest; first_slow + fewest <= times.size(); ++first_slow) {
    const double ratio = times[first_slow] / times[first_slow - 1];
    const double rest = times.back() / times.front() / ratio;
    if (ratio < notable_ratio || ratio < std::pow(rest, 3)) continue;
    return Finding{
        &observation, ratio,
        fmt::format("{} took up to {:.3g} s, and {} took {:.3g} s or more", first_slow,
                    times[first_slow - 1], times.size() - first_slow, times[first_slow])};
  }
  return std::nullopt;
}

/// Warns if most runs have a gap of about the same size, which noise alone would not produce.
std::optional<std::string> two_populations(const Observations& all) {
  std::vector<Finding> findings;
  std::size_t repeated = 0;
  for (const Observation* each : all) {
    if (each->measured_seconds.size() > 1) ++repeated;
    if (const auto gap = gap_in(*each)) findings.push_back(*gap);
  }
  if (findings.size() < 2 || 2 * findings.size() < repeated) return std::nullopt;
  std::vector<double> gaps;
  for (const Finding& finding : findings) gaps.push_back(std::log(finding.ratio));
  const double usual = median(gaps);
  for (double& gap : gaps) gap = std::abs(gap - usual);
  if (median(gaps) > usual / 3) return std::nullopt;
  return fmt::format(
      "the repetitions of {} form two populations, {:.2g} times apart; the table probably mixes "
      "two machines, builds or settings, so fit them separately or label them in the column "
      "machine or program:{}",
      counted(std::ssize(findings), "run"), std::exp(usual), listed(findings));
}

bool is_missed(const Observation& observation) {
  // What timings alone have beyond ideal scaling is no miss, and a disturbed job has its own
  // warning.
  if (observation.run.is_timings_alone() || observation.log_disturbance > 0) return false;
  const auto [fastest, slowest] = std::ranges::minmax(observation.measured_seconds);
  return std::abs(observation.log_residual()) > std::log(notable_ratio) &&
         (observation.simulated_seconds < fastest || observation.simulated_seconds > slowest);
}

constexpr const char* unknown_cause =
    "no single setting sets them apart, so the cause may be other jobs or a mechanism that the "
    "model lacks; measure them again to find out";

/// Names the column that best separates the missed runs from the rest. At least half of the runs
/// with that value, or in that range, must be missed.
std::string likely_cause(const Observations& all, const Observations& missed) {
  std::string cause = unknown_cause;
  std::size_t fewest = std::min(2 * missed.size() + 1, all.size());
  for (const std::string_view column : scenarios::run_columns()) {
    // Campaigns choose the steps to suit each run, so they would set any run apart.
    if (column == "steps") continue;
    const auto text = [&](const Observation* each) { return column_text(each->run, column); };
    const auto number = [&](const Observation* each) { return to_number(text(each)).value_or(0); };
    const auto consider = [&](const auto& is_alike, const Observation* edge, const char* words) {
      const auto count = static_cast<std::size_t>(std::ranges::count_if(all, is_alike));
      if (count >= fewest || text(edge).empty() || !std::ranges::all_of(missed, is_alike)) return;
      fewest = count;
      cause = fmt::format("all have {}={}{}", column, text(edge), words);
    };
    const auto [least, most] = std::ranges::minmax(missed, {}, number);
    if (scenarios::is_numeric_column(column)) {
      consider([&, edge = least](const auto* each) { return number(each) >= number(edge); }, least,
               " or more, so a cost that the model lacks probably sets in there, and larger runs "
               "will be further off");
      consider([&, edge = most](const auto* each) { return number(each) <= number(edge); }, most,
               " or less, so small runs probably have a cost or a shortcut of their own");
    }
    consider([&, edge = least](const auto* each) { return text(each) == text(edge); }, least,
             ", so those runs probably had other nodes, settings or neighbours");
  }
  return cause;
}

/// Warns of the runs that the fit misses. `workload` is empty if they belong to several.
std::optional<std::string> misses(const Observations& all, std::string_view workload) {
  Observations missed;
  std::vector<Finding> findings;
  for (const Observation* each : all) {
    if (!is_missed(*each)) continue;
    missed.push_back(each);
    findings.push_back({each, std::exp(std::abs(each->log_residual())),
                        fmt::format("measured {:.3g} s, fitted {:.3g} s", each->median_seconds(),
                                    each->simulated_seconds)});
  }
  if (missed.empty()) return std::nullopt;
  return fmt::format("the fit misses {} of {} {} runs by over {:.0f}%; {}:{}", missed.size(),
                     all.size(), workload.empty() ? "other" : workload, 100 * (notable_ratio - 1),
                     workload.empty() ? unknown_cause : likely_cause(all, missed),
                     listed(findings));
}

std::optional<std::string> disturbed_jobs(const Observations& all) {
  std::set<long> node_counts;
  for (const Observation* each : all) {
    if (each->log_disturbance > 0) node_counts.insert(each->run.nodes);
  }
  if (node_counts.empty()) return std::nullopt;
  return fmt::format(
      "the runs with nodes={} are slow and scatter widely, so their jobs are taken as disturbed, "
      "and they widen the intervals without raising the predictions; measure them again",
      fmt::join(node_counts, ","));
}

}  // namespace

std::vector<std::string> misfit_warnings(const model::Model& model) {
  Observations all;
  std::map<std::string_view, Observations> by_workload;
  for (const Observation& observation : model.observations) {
    all.push_back(&observation);
    by_workload[name_of(observation.run.workload)].push_back(&observation);
  }
  std::vector<std::string> warnings;
  const auto add = [&](const std::optional<std::string>& warning) {
    if (warning) warnings.push_back(*warning);
  };
  add(beating(all, &Observation::beaten_wire_seconds, "links",
              "their ranks probably shared a node, or its bandwidth is too low; correct one of "
              "them, since no prediction will beat the links"));
  add(beating(all, &Observation::beaten_peak_seconds, "peaks",
              "it probably states another device, or the runs did less work than their rows say; "
              "correct one of them before asking about other devices"));
  add(disturbed_jobs(all));
  // With few runs, some column separates them by chance. Such workloads share one warning, which
  // names no cause.
  constexpr std::size_t fewest_for_a_cause = 5;
  Observations others;
  for (const auto& [name, own] : by_workload) {
    add(two_populations(own));
    if (own.size() >= fewest_for_a_cause || by_workload.size() == 1) {
      add(misses(own, name));
    } else {
      others.insert(others.end(), own.begin(), own.end());
    }
  }
  add(misses(others, ""));
  return warnings;
}

}  // namespace orrery::calibrate
