#include "model/questions/advise.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;
using Candidates = std::vector<const Candidate*>;

/// The columns that say how a problem is run.
std::vector<std::string_view> choice_columns(const Run& run) {
  std::vector<std::string_view> columns{"api",       "ranks_per_node", "mode",        "transfer",
                                        "cpu_share", "scheduler",      "cpu_workers", "head",
                                        "mapping",   "offload",        "grid"};
  for (const Argument* argument : run.workload->traits().arguments) {
    if (argument->role == Role::method) columns.push_back(argument->name);
  }
  return columns;
}

std::string label_of(const Candidate& candidate) {
  return fmt::format("{} on {} node(s)", choices_of(candidate.run), candidate.run.nodes);
}

/// `scale` turns seconds into what is compared.
bool overlap(const Candidate& a, const Candidate& b, double a_scale = 1, double b_scale = 1) {
  return a.prediction.high_seconds * a_scale >= b.prediction.low_seconds * b_scale &&
         b.prediction.high_seconds * b_scale >= a.prediction.low_seconds * a_scale;
}

double seconds_of(const Candidate* candidate) { return candidate->prediction.seconds; }

class Adviser {
 public:
  Adviser(const Candidates& candidates, const Constraints& constraints) {
    reference_ = *std::ranges::min_element(candidates, {}, [](const Candidate* candidate) {
      return std::pair(candidate->run.nodes, candidate->prediction.seconds);
    });
    for (const Candidate* candidate : candidates) {
      const Candidate*& best = curves_[candidate->run.runtime][candidate->run.nodes];
      if (best == nullptr || seconds_of(candidate) < seconds_of(best)) best = candidate;
      const bool late = constraints.deadline_seconds &&
                        candidate->prediction.high_seconds > *constraints.deadline_seconds;
      if (!late && efficiency_of(*candidate) >= constraints.least_efficiency)
        allowed_.push_back(candidate);
    }
  }

  template <class Scale>
  Advice least(const std::string& question, Scale scale) const {
    if (allowed_.empty())
      return {question, nullptr, 0, false, "no choice meets the deadline and the efficiency floor"};
    Candidates ranked = allowed_;
    std::ranges::stable_sort(
        ranked, {}, [&](const Candidate* each) { return scale(*each) * seconds_of(each); });
    const Candidate& best = *ranked.front();
    std::erase_if(ranked, [&](const Candidate* rival) {
      return rival == &best || !overlap(best, *rival, scale(best), scale(*rival));
    });
    if (ranked.empty()) return advice(question, best, true, "no other interval overlaps its own");
    return advice(
        question, best, false,
        fmt::format("cannot tell it from {}{}", label_of(*ranked.front()),
                    ranked.size() > 1 ? fmt::format(" and {} more", ranked.size() - 1) : ""));
  }

  void add_scaling_limits(std::vector<Advice>& list) const {
    for (const auto& [runtime, curve] : curves_) {
      if (curve.size() < 2) continue;
      const auto best = std::ranges::min_element(
          curve, {}, [](const auto& point) { return seconds_of(point.second); });
      const auto first_alike = std::ranges::find_if(
          curve, [&](const auto& point) { return overlap(*point.second, *best->second); });
      const bool last = std::next(best) == curve.end();
      const bool certain =
          first_alike == best && (last || !overlap(*std::next(best)->second, *best->second));
      std::string remark =
          last ? "still gaining at the most nodes that were tried" : "more nodes are slower";
      if (!certain) {
        remark += first_alike == best ? "; cannot tell by how much"
                                      : fmt::format("; cannot tell that it gains past {} node(s)",
                                                    first_alike->first);
      }
      list.push_back(advice("scaling_stops", *best->second, certain, remark));
    }
  }

  void add_crossovers(std::vector<Advice>& list) const {
    for (auto first = curves_.begin(); first != curves_.end(); ++first) {
      for (auto second = std::next(first); second != curves_.end(); ++second)
        add_crossovers(first->second, second->second, list);
    }
  }

 private:
  /// A runtime's fastest candidate at each node count.
  using Curve = std::map<long, const Candidate*>;

  void add_crossovers(const Curve& first, const Curve& second, std::vector<Advice>& list) const {
    const Candidate* leader = nullptr;
    bool lead_was_clear = false;
    for (const auto& [nodes, one] : first) {
      if (!second.contains(nodes)) continue;
      const auto [ahead, behind] = std::ranges::minmax({one, second.at(nodes)}, {}, seconds_of);
      const bool clear = !overlap(*ahead, *behind);
      if (leader != nullptr && leader->run.runtime != ahead->run.runtime) {
        const bool certain = clear && lead_was_clear;
        list.push_back(
            advice("overtakes", *ahead, certain,
                   fmt::format(
                       "overtakes {}{}", choices_of(behind->run),
                       certain ? "" : " in the median; cannot tell, since the intervals overlap")));
      }
      leader = ahead;
      lead_was_clear = clear;
    }
  }

  double efficiency_of(const Candidate& candidate) const {
    return reference_->prediction.seconds * static_cast<double>(reference_->run.nodes) /
           (candidate.prediction.seconds * static_cast<double>(candidate.run.nodes));
  }

  Advice advice(const std::string& question, const Candidate& choice, bool certain,
                const std::string& remark) const {
    return {question, &choice, efficiency_of(choice), certain, remark};
  }

  const Candidate* reference_;
  Candidates allowed_;
  std::map<Runtime, Curve> curves_;
};

}  // namespace

Run problem_of(Run run) {
  for (const std::string_view column : choice_columns(run)) set_column(run, column, "");
  run.nodes = 1;
  run.runtime = Runtime::mpi;
  run.variant.reset();
  return run;
}

std::string choices_of(const Run& run) {
  std::string text(name_of(run.runtime));
  if (run.variant) text += fmt::format(" {}", name_of(*run.variant));
  for (const std::string& setting : to_settings(run)) {
    if (std::ranges::count(choice_columns(run), setting.substr(0, setting.find('='))) > 0)
      text += ' ' + setting;
  }
  return text;
}

std::vector<Run> alternatives_to(std::span<const Run> runs) {
  std::vector<Run> all;
  std::set<std::string> seen;
  const auto add = [&](const Run& run) {
    if (seen.insert(describe(run)).second) all.push_back(run);
  };
  for (const Run& given : runs) {
    add(given);
    if (given.is_probe() || given.is_described()) continue;
    for (const Runtime runtime : {Runtime::mpi, Runtime::starpu, Runtime::mpp}) {
      for (const Variant variant : variants_of(runtime, given.workload)) {
        if (variant == Variant::llvm) continue;
        Run run = problem_of(given);
        std::tie(run.nodes, run.api, run.mapping) = std::tie(given.nodes, given.api, given.mapping);
        std::tie(run.runtime, run.variant) = std::tie(runtime, variant);
        if (runtime == Runtime::mpi) run.ranks_per_node = given.ranks_per_node;
        add(run);
        std::ranges::for_each(run.workload->alternatives(run), add);
      }
    }
  }
  return all;
}

std::vector<Advice> advise(const std::vector<Candidate>& candidates,
                           const Constraints& constraints) {
  Candidates fitting;
  for (const Candidate& candidate : candidates) {
    if (candidate.prediction.fits.value_or(true)) fitting.push_back(&candidate);
  }
  if (fitting.empty()) {
    constexpr const char* remark = "no choice fits into memory";
    return {{"fastest", nullptr, 0, false, remark}, {"cheapest", nullptr, 0, false, remark}};
  }
  const Adviser adviser(fitting, constraints);
  std::vector<Advice> list{adviser.least("fastest", [](const Candidate&) { return 1.0; }),
                           adviser.least("cheapest", [](const Candidate& each) {
                             return static_cast<double>(each.run.all_nodes());
                           })};
  adviser.add_scaling_limits(list);
  adviser.add_crossovers(list);
  return list;
}

}  // namespace orrery::model
