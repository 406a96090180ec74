#include "calibrate/plan/candidates.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/result.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

/// A longer run gives no more information, so its steps are cut to take about this long.
constexpr double long_enough_seconds = 5;
constexpr long fewest_steps = 10;

/// `most`, and its repeated halves down to 1.
std::set<long> node_counts_up_to(long most) {
  std::set<long> counts{1};
  for (long nodes = most; nodes > 1; nodes /= 2) counts.insert(nodes);
  return counts;
}

/// The run with its width, or its sizes if it has no width, multiplied by `factor`.
Run resized(Run run, double factor) {
  if (factor == 1) return run;
  const auto& arguments = run.workload->traits().arguments;
  const Role role =
      std::ranges::count(arguments, Role::width, &Argument::role) > 0 ? Role::width : Role::size;
  for (const Argument* argument : arguments) {
    if (argument->role != role) continue;
    const double value = std::round(run.arguments.number(*argument) * factor);
    run.arguments.set(*argument, std::max({value, argument->lowest, 1.0}));
  }
  return run;
}

std::vector<Run> smaller_forms(const Run& question, double seconds, long max_nodes) {
  // `measure` cannot run a recording.
  if (question.is_recorded() || question.is_recorded_graph()) return {};
  const auto steps =
      static_cast<long>(static_cast<double>(question.steps) * long_enough_seconds / seconds);
  std::vector<Run> forms;
  for (const long nodes : node_counts_up_to(std::min(max_nodes, question.nodes))) {
    const double share = static_cast<double>(nodes) / static_cast<double>(question.nodes);
    // One of these keeps the load per node, whether work grows as the size, its square or its cube.
    // Smaller loads expose the overheads.
    for (const double factor :
         {1.0, std::cbrt(share), std::sqrt(share), share, share / 2, share / 8}) {
      forms.push_back(resized(question.on_nodes(nodes), factor));
      forms.back().steps = std::min(question.steps, std::max(steps, fewest_steps));
    }
  }
  return forms;
}

std::vector<Run> messages_like(const Run& question, const model::Amounts& amounts) {
  if (question.nodes == 1 || amounts.messages < 1) return {};
  const double mean_bytes = std::max(amounts.message_bytes / amounts.messages, 8.0);
  std::vector<Run> probes;
  for (const double bytes : {8.0, std::exp2(std::round(std::log2(mean_bytes)))}) {
    probes.push_back(from_settings(std::vector<std::string>{
        "workload=pingpong", "nodes=2", "steps=100", fmt::format("bytes={:.0f}", bytes)}));
  }
  return probes;
}

}  // namespace

std::vector<Run> candidates_for(const model::Model& model, std::span<const Run> questions,
                                std::span<const Prediction> answers, long max_nodes) {
  std::map<std::string, Run> distinct;
  const auto add = [&](const Run& form) {
    try {
      const Run run = from_settings(to_settings(form));
      if (run.all_nodes() > max_nodes) return;
      refuse_model_only(run);
      check_question(model, model.platform, run);
      distinct.emplace(describe(run), run);
    } catch (const InputError&) {
      // Not every run is valid at that size.
      return;
    }
  };
  for (std::size_t i = 0; i < questions.size(); ++i) {
    std::ranges::for_each(smaller_forms(questions[i], answers[i].seconds, max_nodes), add);
    std::ranges::for_each(messages_like(questions[i], answers[i].outcome.amounts), add);
  }
  std::vector<Run> candidates;
  for (auto& [text, run] : distinct) candidates.push_back(std::move(run));
  return candidates;
}

}  // namespace orrery::calibrate
