// Learns calibrate/fit/priors.toml from published cases, and scores it with each source left out.

#include <future>
#include <set>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "calibrate/learn/learn.hpp"
#include "support/files.hpp"

namespace orrery::calibrate {
namespace {

struct Scored {
  std::string set;
  CaseScore score;
};

void print_means(const std::vector<Scored>& all, std::string_view label) {
  std::map<std::string, std::vector<CaseScore>> sets;
  for (const auto& [set, score] : all) sets[set].push_back(score);
  sets.erase("");
  for (const auto& [set, scores] : sets) {
    const auto mean = [&own = scores](auto figure) {
      double sum = 0;
      for (const CaseScore& score : own) sum += std::invoke(figure, score);
      return sum / static_cast<double>(own.size());
    };
    // As the scoring tools do: a curve has too few runs to have an error of its own.
    const double error =
        set == "curves" ? std::expm1(mean(&CaseScore::log_error))
                        : mean([](const CaseScore& each) { return std::expm1(each.log_error); });
    fmt::print("{:14}{:52}error {:5.1f}%  covered {:3.0f}%  interval score {:.3f}\n", set, label,
               100 * error, 100 * mean(&CaseScore::covered), mean(&CaseScore::interval));
  }
}

/// Learns each group of cases that share their priors, and adds the result to `priors`.
void learn(const std::vector<Case>& cases, bool with_sources_left_out, Priors& priors) {
  std::map<std::string, std::vector<Case>> groups;
  for (const Case& each : cases) {
    const std::string& name = each.priors.front().name;
    groups[name.substr(0, name.find('.'))].push_back(each);
  }
  std::vector<Scored> seen;
  std::vector<Scored> unseen;
  for (const auto& [name, group] : groups) {
    const Priors learnt = learnt_priors(group);
    for (const auto& [prior, value] : learnt.values()) priors.set(prior, value);
    std::map<std::string, std::future<Priors>> without;
    for (const Case& each : group) {
      seen.push_back({each.set, score_of(each, learnt)});
    }
    for (const Case& each : group) {
      if (with_sources_left_out && !without.contains(each.source))
        without[each.source] = std::async(std::launch::async, learnt_priors,
                                          std::span<const Case>(group), each.source);
    }
    // Scoring changes the cases that the threads copy, so it waits for them all.
    for (const auto& [source, result] : without) result.wait();
    for (auto& [source, result] : without) {
      const Priors blind = result.get();
      std::vector<Scored> own;
      for (const Case& each : group) {
        if (each.source == source) own.push_back({each.set, score_of(each, blind)});
      }
      print_means(own, fmt::format("{} of {}", own.size(), source));
      unseen.insert(unseen.end(), own.begin(), own.end());
    }
  }
  print_means(seen, "all sources");
  print_means(unseen, "each source left out");
}

std::string priors_text(const Priors& priors) {
  std::string text =
      "# Written by learn_priors from published measurements, which docs/accuracy.md credits.\n"
      "# docs/how-it-works/intervals.md says what the numbers mean.\n";
  for (const auto& [name, value] : priors.values())
    text += fmt::format("\"{}\" = {:#.3g}\n", name, value);
  return text;
}

int run(int argc, char** argv) {
  CLI::App app("Learn the priors of the model of error from published cases");
  std::filesystem::path cases;
  std::string out;
  const TemporaryFolder scratch;
  std::filesystem::path models = scratch.path();
  std::string only;
  bool leaves_out = false;
  app.add_option("cases", cases, "The folder of the cases")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--out", out, "The file to write, such as calibrate/fit/priors.toml");
  app.add_option("--only", only, "Learn from one set, and keep the other priors")
      ->check(CLI::IsMember({"curves", "graphs", "collectives", "applications"}));
  app.add_option("--models", models, "A folder that keeps the cases' fits for the next time");
  app.add_flag("--leave-out", leaves_out, "Also score each source by priors learnt without it");
  CLI11_PARSE(app, argc, argv);
  Priors priors = only.empty() ? Priors() : shipped_priors();
  for (const std::string set : {"curves", "applications", "collectives", "graphs"}) {
    if (!only.empty() && set != only) continue;
    learn(set == "curves"
              ? curve_cases(cases / set)
              : described_cases(set == "graphs" ? cases : cases / set, set, ORRERY_COMMAND, models),
          leaves_out, priors);
  }
  if (!out.empty()) write_file(out, priors_text(priors));
  return 0;
}

}  // namespace
}  // namespace orrery::calibrate

int main(int argc, char** argv) try {
  return orrery::calibrate::run(argc, argv);
} catch (const std::exception& error) {
  std::fputs(fmt::format("learn_priors: {}\n", error.what()).c_str(), stderr);
  return 1;
}
