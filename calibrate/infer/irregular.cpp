#include "calibrate/infer/irregular.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "calibrate/infer/description.hpp"
#include "support/text.hpp"

namespace orrery::calibrate::infer {
namespace {

/// A function with less than this share of the steps' calls and bytes shares a phase with others.
constexpr double own_phase_share = 0.05;
constexpr std::string_view other_name = "irregular";

/// Which phase each action belongs to, by rank and event.
using Owners = std::vector<std::vector<const std::string*>>;

/// One phase's traffic in one run.
struct Measured {
  Chains chains{};
  /// The mean number of ranks that lie between a byte's sender and its receiver.
  double distance = 1;
};

class IrregularWriter {
 public:
  IrregularWriter(std::span<const SteppedRun> runs, std::span<const Sample> places)
      : runs_(runs), places_(places) {}

  Irregular write() {
    choose_phases();
    std::map<std::string, std::vector<Measured>> by_phase;
    for (const SteppedRun& run : runs_) {
      for (const auto& [name, measured] : measure(run)) by_phase[name].push_back(measured);
    }
    for (const auto& [name, measured] : by_phase) {
      if (measured.front().chains.messages == 0) continue;
      (name == start_up_ ? written_.in_start_up : written_.in_steps) += phase_text(name, measured);
    }
    return written_;
  }

 private:
  /// Calls `each` for the actions that no pattern has taken.
  static void for_each_irregular(const SteppedRun& run,
                                 const std::function<void(long, const Action&)>& each) {
    for (long rank = 0; rank < run.recording->rank_count(); ++rank) {
      auto regular = run.actions[rank].begin();
      for (const Action& action : run.source->actions[rank]) {
        const bool is_regular =
            regular != run.actions[rank].end() && regular->event == action.event;
        if (is_regular) ++regular;
        if (!is_regular) each(rank, action);
      }
    }
  }

  void choose_phases() {
    const SteppedRun& run = runs_.front();
    std::pair<double, double> all(1, 1);
    for (long rank = 0; rank < run.recording->rank_count(); ++rank) {
      for (const Action& action : run.source->actions[rank]) {
        if (run.is_in_steps(rank, action)) all = {all.first + 1, all.second + action.bytes};
      }
    }
    std::map<std::int32_t, std::pair<double, double>> by_site;
    for_each_irregular(run, [&](long rank, const Action& action) {
      if (!run.is_in_steps(rank, action)) return;
      by_site[action.site].first += 1 / all.first;
      by_site[action.site].second += action.bytes / all.second;
    });
    std::map<std::string, std::pair<double, double>> by_name;
    for (const auto& [number, shares] : by_site) {
      const recording::Site& site = run.recording->sites[number];
      const std::string name = phase_name(site, other_name);
      const auto [calls, bytes] = by_name[name] = {by_name[name].first + shares.first,
                                                   by_name[name].second + shares.second};
      if (std::max(calls, bytes) >= own_phase_share && names_.insert(name).second)
        written_.callers.push_back(origins_[name] = run.recording->site_name(number));
    }
    names_.insert({std::string(other_name), start_up_});
  }

  std::map<std::string, Measured> measure(const SteppedRun& run) const {
    const Recording& recording = *run.recording;
    std::vector<const std::string*> of_site;
    for (const recording::Site& site : recording.sites) {
      const auto own = names_.find(phase_name(site, other_name));
      of_site.push_back(&*(own != names_.end() ? own : names_.find(other_name)));
    }
    Owners owners;
    for (const recording::RecordedRank& rank : recording.ranks)
      owners.emplace_back(rank.events.size());
    const std::string* start_up = &*names_.find(start_up_);
    // For each phase, its bytes and their distances.
    std::map<const std::string*, std::pair<double, double>> moved;
    for_each_irregular(run, [&](long rank, const Action& action) {
      const std::string* name = owners[rank][action.event] =
          run.is_in_steps(rank, action) ? of_site[action.site] : start_up;
      auto& [bytes, distances] = moved[name];
      bytes += action.bytes + 1;
      distances += (action.bytes + 1) * distance_of(recording, rank, action);
    });
    const auto chains_where = [&](const auto& holds) {
      return chains_of(recording, run.source->matching,
                       [&](long rank, std::int32_t event) { return holds(owners[rank][event]); });
    };
    std::map<std::string, Measured> all;
    Chains sum;
    for (const std::string& name : names_) {
      Measured& own = all[name];
      if (!moved.contains(&name)) continue;
      own = {chains_where([&](const std::string* owner) { return owner == &name; }),
             moved[&name].second / moved[&name].first};
      for (const auto length : chain_lengths)
        sum.*length += &name == start_up ? 0 : own.chains.*length;
    }
    // Ranks with different roles go through their phases side by side.
    const Chains together = chains_where(
        [&](const std::string* owner) { return owner != nullptr && owner != start_up; });
    for (auto& [name, own] : all) {
      for (const auto length : chain_lengths) {
        if (name != start_up_ && sum.*length > 0)
          own.chains.*length *=
              std::min(together.*length / (sum.*length), 1.0) / static_cast<double>(run.steps);
      }
    }
    return all;
  }

  static double distance_of(const Recording& recording, long rank, const Action& action) {
    const auto to = [&](long peer) {
      return static_cast<double>(
          std::min(std::abs(peer - rank), recording.rank_count() - std::abs(peer - rank)));
    };
    if (action.is_message()) return to(action.peer);
    const std::vector<long>& members = recording.communicators[action.communicator];
    double sum = 0;
    for (const long member : members) sum += to(member);
    return sum / static_cast<double>(members.size() - 1);
  }

  /// A phase that a solver repeats is described for the largest run's iterations.
  Law law_of(std::span<const Measured> measured, bool is_iterated,
             const std::function<double(const Measured&)>& value) const {
    std::vector<Sample> samples;
    for (std::size_t index = 0; index < measured.size(); ++index) {
      if (measured[index].chains.messages == 0) continue;
      samples.emplace_back(places_[index]).value =
          std::max(value(measured[index]), 1e-3) /
          (is_iterated ? iterations_ratio(runs_, index) : 1);
    }
    // Growth bends on few ranks, which keep much of the data to themselves.
    constexpr std::size_t enough_runs = 3;
    const Law law = fit_law(samples, 1, Quantity::growth);
    const bool has_one_size =
        std::ranges::count(samples, samples.front().sizes, &Sample::sizes) == std::ssize(samples);
    if (law.is_exact || !has_one_size || samples.size() <= enough_runs) return law;
    return fit_law(std::span(samples).first(enough_runs), 1, Quantity::growth);
  }

  std::string phase_text(const std::string& name, std::span<const Measured> measured) {
    const bool is_start_up = name == start_up_;
    const double largest_rounds = measured.front().chains.rounds;
    const double iterations = runs_.front().loop.iterations.value_or(0);
    const bool is_iterated = !is_start_up && iterations > 0 && 2 * largest_rounds >= iterations;
    const double every = is_start_up || largest_rounds > 0.5 ? 1 : 16 * largest_rounds > 1 ? 8 : 64;
    const auto length_law = [&](double Chains::* length) {
      return law_of(measured, is_iterated,
                    [&](const Measured& each) { return every * (each.chains.*length); });
    };
    const Law rounds = length_law(&Chains::rounds);
    const Law messages = length_law(&Chains::messages);
    const Law bytes = length_law(&Chains::bytes);
    const Law distance = law_of(measured, false, &Measured::distance);
    std::string count = number_text(std::max(std::round(rounds.value(places_.front())), 1.0));
    if (!to_number(rounds.text(0))) {
      count = "rounds_" + std::to_string(++round_laws_);
      written_.lets +=
          fmt::format("# How often {} waits for messages; {}.\n{} = \"max(1, floor({} + 0.5))\"\n",
                      name, fit_in_words(rounds), count, rounds.text(0));
    }
    return (is_start_up
                ? "\n[[phase.phase]]\nname = \"start_up_messages\"\n"
                : fmt::format("\n[[phase]]{}\nname = \"{}\"\n",
                              origins_.contains(name) ? " # " + origins_[name] : "", name)) +
           fmt::format(
               "# No pattern fits, so every rank sends what the longest chain has.\n"
               "partners = \"max(1, {0} / {1})\"\nbytes = \"{2} * {3} / {1}\" # They are {4}.\n"
               "distance = {5}\nrepeat = {6}\n",
               as_factor(messages), count, load_names.at(is_start_up ? 0 : 1), as_factor(bytes),
               fit_in_words(bytes), as_value(distance.text(0)),
               as_value(count + (is_iterated ? iterations_factor(runs_) : ""))) +
           (every > 1 ? fmt::format("every = {}\n", every) : "");
  }

  std::span<const SteppedRun> runs_;
  std::span<const Sample> places_;
  std::string start_up_ = recording::start_up_name;
  std::set<std::string, std::less<>> names_;
  std::map<std::string, std::string> origins_;
  int round_laws_ = 0;
  Irregular written_;
};

}  // namespace

std::string phase_name(const recording::Site& site, std::string_view otherwise) {
  constexpr std::size_t longest = 40;
  // Without its template arguments, its namespace and its return type.
  const std::string qualified = site.caller.substr(0, site.caller.find('<'));
  const std::string name = qualified.substr(qualified.find_last_of(": ") + 1);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  const std::string bare = bare_name(name);
  const bool is_telling = !bare.empty() && bare != "main" && bare != computing_name &&
                          !bare.starts_with(bare_name(recording::start_up_name)) &&
                          bare.find("mpi") == std::string::npos;
  return is_telling && name.size() <= longest && std::ranges::all_of(name, is_plain)
             ? normalized_name(name)
             : std::string(otherwise);
}

Irregular describe_irregular(std::span<const SteppedRun> runs, std::span<const Sample> places) {
  return IrregularWriter(runs, places).write();
}

}  // namespace orrery::calibrate::infer
