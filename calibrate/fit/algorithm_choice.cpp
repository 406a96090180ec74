#include "calibrate/fit/algorithm_choice.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "calibrate/fit/error_scale.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/probes.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

// Standard deviations of log time. An offset common to all runs of one size is tolerated, since the
// residual correction carries it to predictions; what tells algorithms apart is how time grows with
// the ranks. Unmodelled effects often slow a run down, and seldom speed it up.
constexpr double slower_run_sd = 0.5;
constexpr double faster_run_sd = 0.25;
constexpr double growth_sd = 0.1;

// Penalties, as minus the log of the prior odds: for using another algorithm than the library's
// default at a size, and for changing algorithm between two sizes.
constexpr double other_algorithm_loss = 0.7;
constexpr double change_loss = 3;

double loss_of(const std::vector<double>& log_errors) {
  const double level =
      std::reduce(log_errors.begin(), log_errors.end()) / static_cast<double>(log_errors.size());
  double loss = robust_loss(level / (level > 0 ? faster_run_sd : slower_run_sd));
  for (const double error : log_errors) loss += robust_loss((error - level) / growth_sd);
  return loss;
}

/// Viterbi's algorithm: picks the best candidate for each size from `losses[candidate][size]`.
std::vector<std::size_t> likeliest_sequence(const std::vector<std::vector<double>>& losses) {
  struct Sequence {
    double loss = 0;
    std::vector<std::size_t> candidates;
  };
  std::vector<Sequence> ending_in(losses.size());
  for (std::size_t size = 0; size < losses.front().size(); ++size) {
    Sequence changed = std::ranges::min(ending_in, {}, &Sequence::loss);
    changed.loss += change_loss;
    for (std::size_t candidate = 0; candidate < losses.size(); ++candidate) {
      Sequence& own = ending_in[candidate];
      if (changed.loss < own.loss) own = changed;
      own.loss += losses[candidate][size];
      own.candidates.push_back(candidate);
    }
  }
  return std::ranges::min(ending_in, {}, &Sequence::loss).candidates;
}

bool shows_growth(const std::vector<Observation>& runs) {
  std::set<long> rank_counts;
  for (const Observation& observation : runs)
    rank_counts.insert(observation.run.ranks() / observation.run[arguments::groups]);
  return rank_counts.size() > 1;
}

Rules rules_for(Rule rule, std::vector<Observation> runs, const LogErrors& log_errors) {
  std::vector<Algorithm> candidates{Algorithm::automatic};
  std::ranges::copy(algorithms_for(rule.kind), std::back_inserter(candidates));
  // NCCL's segmented pipelines are not among an MPI library's choices.
  std::erase_if(candidates, [&](Algorithm each) {
    if (each == Algorithm::han) return rule.library != Library::openmpi5;
    if (each == Algorithm::pat) return rule.library != Library::nccl;
    const bool is_rooted =
        rule.kind == CollectiveKind::bcast || rule.kind == CollectiveKind::reduce;
    return !runs_as_kernels(rule.library) &&
           (each == Algorithm::tree || (each == Algorithm::ring && is_rooted));
  });
  std::vector<long> sizes;
  std::vector<std::vector<double>> losses;
  for (const Algorithm candidate : candidates) {
    for (Observation& observation : runs) observation.run.set(arguments::algorithm, candidate);
    const std::vector<double> errors = log_errors(runs);
    std::map<long, std::vector<double>> by_size;
    for (std::size_t i = 0; i < runs.size(); ++i)
      by_size[runs[i].run[arguments::bytes]].push_back(errors[i]);
    sizes.clear();
    losses.emplace_back();
    for (const auto& [bytes, own] : by_size) {
      sizes.push_back(bytes);
      losses.back().push_back(loss_of(own) +
                              (candidate == Algorithm::automatic ? 0 : other_algorithm_loss));
    }
  }
  const std::vector<std::size_t> best = likeliest_sequence(losses);
  if (std::ranges::max(best) == 0) return {};
  Rules rules;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i > 0 && best[i] == best[i - 1]) continue;
    // Halfway between the sizes on either side, on a logarithmic scale.
    rule.from_bytes =
        i == 0 ? 0 : 1 + static_cast<long>(std::sqrt(sizes[i - 1]) * std::sqrt(sizes[i]));
    rule.algorithm = candidates[best[i]];
    rules.push_back(rule);
  }
  return rules;
}

}  // namespace

Rules likeliest_rules(const std::vector<Observation>& observations, const Rules& given,
                      const LogErrors& log_errors) {
  std::map<std::pair<Library, CollectiveKind>, std::vector<Observation>> open;
  for (const Observation& observation : observations) {
    const Run& run = observation.run;
    const std::optional<CollectiveKind> kind = collective_of(run);
    if (!kind || run[arguments::algorithm] != Algorithm::automatic) continue;
    const auto is_ruled = [&](const Rule& rule) {
      const Library library = run[arguments::library];
      return !rule.fitted &&
             (rule.is_for(library, *kind) || rule.is_for(family_of(library), *kind));
    };
    if (std::ranges::none_of(given, is_ruled))
      open[{run[arguments::library], *kind}].push_back(observation);
  }
  Rules rules = given;
  std::erase_if(rules, [](const Rule& rule) { return rule.fitted; });
  for (auto& [key, runs] : open) {
    // Libraries have algorithms of their own for one node, which say nothing about larger jobs.
    std::vector<Observation> between_nodes = runs;
    std::erase_if(between_nodes, [](const Observation& seen) { return seen.run.nodes == 1; });
    if (shows_growth(between_nodes)) runs = std::move(between_nodes);
    if (!shows_growth(runs)) continue;
    const Rule rule{.library = key.first, .kind = key.second, .fitted = true};
    std::ranges::copy(rules_for(rule, std::move(runs), log_errors), std::back_inserter(rules));
  }
  return rules;
}

}  // namespace orrery::calibrate
