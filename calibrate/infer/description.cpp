#include "calibrate/infer/description.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "calibrate/infer/irregular.hpp"

namespace orrery::calibrate::infer {
namespace {

/// Computing below this share of a step's total gets no phase, and does not separate two exchanges.
constexpr double notable_share = 0.04;
/// The largest error allowed in a size formula that covers a tenth of the bytes or more.
constexpr double tolerated_law_error = 0.15;

/// Slots that become one phase: the parts of a halo, or else a single one.
using Group = std::vector<const Slot*>;

double sum_of(const Group& group, double Slot::* amount) {
  double sum = 0;
  for (const Slot* slot : group) sum += slot->*amount;
  return sum;
}

int along_of(const Slot* halo_slot) { return std::get<HaloPart>(halo_slot->pattern).along; }

/// The laws of a step's computing, or of the start-up's.
struct ComputingLaws {
  Law mean;
  /// How much longer the longest chain is. Empty if it is not notably so.
  std::optional<Law> waiting;
};

class Writer {
 public:
  Writer(std::span<const SteppedRun> runs, const Arrangement& arrangement,
         std::span<const Sample> places)
      : runs_(runs), arrangement_(arrangement), places_(places) {}

  Written write() {
    const std::string regular =
        phases_text(grouped(find_slots(runs_, arrangement_, places_, findings_)));
    if (!findings_.misfits.empty()) return {.findings = findings_};
    const Irregular irregular = describe_irregular(runs_, places_);
    if (!irregular.callers.empty()) {
      findings_.caveats.push_back(fmt::format(
          "the traffic of {} fits no grid and no collective, so only its growth is described",
          recording::first_of(irregular.callers)));
    }
    std::string lets = lets_text(computing_, "", "a step", iterations_factor(runs_));
    std::string start_up;
    if (has_start_up()) {
      lets += lets_text(laws_of(&SteppedRun::start_up), "start_up_", "the start-up", "");
      start_up = fmt::format(
          "\n[[phase.phase]]\nname = \"start_up_computing\"\nwork = "
          "\"start_up_microseconds\"\nseconds_per_unit = {}\n",
          seconds_a_unit);
    }
    start_up += irregular.in_start_up;
    if (!start_up.empty()) {
      start_up.insert(0, fmt::format("\n[[phase]] # All that comes before and after the "
                                     "steps.\nname = \"{}\"\nonce = true\n",
                                     recording::start_up_name));
    }
    Written written{keys_text(), requirements_text(),
                    sizes_text() + "\n[let]\n" + lets + irregular.lets,
                    start_up + regular + irregular.in_steps, findings_};
    if (!irregular.in_start_up.empty()) written.loads[0] = 1;
    if (!irregular.in_steps.empty()) written.loads[1] = 1;
    return written;
  }

 private:
  bool has_start_up() const {
    const SteppedRun& largest = runs_.front();
    return largest.start_up.ideal_seconds > 1e-3 * largest.step.computing_seconds;
  }

  ComputingLaws laws_of(Times SteppedRun::* part) const {
    const auto law_of = [&](const auto& seconds_of) {
      constexpr double least_units = 1e-3;
      std::vector<Sample> samples(places_.begin(), places_.end());
      for (std::size_t index = 0; index < runs_.size(); ++index) {
        const double solves = part == &SteppedRun::step ? iterations_ratio(runs_, index) : 1;
        samples[index].value =
            std::max(seconds_of(runs_[index].*part) / seconds_a_unit / solves, least_units);
      }
      return fit_law(samples, axes_, Quantity::computing);
    };
    ComputingLaws laws{law_of([](const Times& own) { return own.computing_seconds; }), {}};
    const Times& largest = runs_.front().*part;
    if (largest.ideal_seconds > (1 + notable_share) * largest.computing_seconds) {
      laws.waiting = law_of([](const Times& own) {
        return std::max(own.ideal_seconds - own.computing_seconds,
                        notable_share * own.computing_seconds);
      });
    }
    return laws;
  }

  static std::string lets_text(const ComputingLaws& laws, std::string_view prefix,
                               std::string_view part, const std::string& factor) {
    const auto value_of = [&](const Law& law) {
      return as_value(factor.empty() ? law.text(0) : as_factor(law) + factor);
    };
    const std::string mean =
        fmt::format("# The mean rank's microseconds in {}, as recorded; {}.\n{}{} = {}\n", part,
                    fit_in_words(laws.mean), prefix, laws.waiting ? "mean" : "microseconds",
                    value_of(laws.mean));
    if (!laws.waiting) return mean;
    return mean + fmt::format(
                      "# What ranks wait for each other even on a perfect network; "
                      "{1}.\n{0}waiting = {2}\n"
                      "# Rank 0 stands for the longest chain of computing.\n"
                      "{0}microseconds = \"max(0, {0}mean + (ranks == 1 ? 0 : rank == 0 ? 1 : -1 / "
                      "(ranks - 1)) * {0}waiting)\"\n",
                      prefix, fit_in_words(*laws.waiting), value_of(*laws.waiting));
  }

  std::vector<Group> grouped(const std::vector<Slot>& slots) const {
    std::vector<Group> groups;
    for (const Slot& slot : slots) {
      const auto fits_with = [&](const Slot* other) {
        return std::holds_alternative<HaloPart>(other->pattern) && other->pattern != slot.pattern &&
               other->cadence == slot.cadence && other->repeat == slot.repeat;
      };
      const auto takes = [&](const Group& group) {
        const bool is_next =
            &group == &groups.back() &&
            slot.before_seconds + group.back()->hidden_seconds < notable_share * step_seconds_;
        return std::holds_alternative<HaloPart>(slot.pattern) &&
               std::ranges::all_of(group, fits_with) &&
               (is_next || group.back()->exchange == slot.exchange);
      };
      const auto group = std::ranges::find_if(groups, takes);
      (group != groups.end() ? *group : groups.emplace_back()).push_back(&slot);
    }
    return groups;
  }

  bool all_have(const std::function<double(const Sample&)>& value) const {
    return std::ranges::count(places_, value(places_.front()), value) == std::ssize(places_);
  }

  /// Writes `requires` conditions, which refuse cases that the recordings do not cover.
  std::string requirements_text() const {
    constexpr std::array sides{"px", "py", "pz"};
    std::string text;
    const auto add = [&](const std::string& condition, std::string_view reason) {
      text += fmt::format("  \"{}\", # {}\n", condition, reason);
    };
    for (const auto& [size, value] : places_.front().sizes) {
      if (all_have([&key = size](const Sample& place) { return place.sizes.at(key); }))
        add(fmt::format("{} == {}", size, value),
            "All recordings have this size, so they cannot show what it changes.");
    }
    const bool is_balanced = std::ranges::all_of(arrangement_.grids, [&](const Grid& grid) {
      return std::ranges::is_permutation(grid.sides, usual_sides(grid.ranks(), arrangement_));
    });
    for (int axis = 0; axis < axes_ && !is_balanced; ++axis) {
      if (all_have([=](const Sample& place) { return place.sides.at(axis); }))
        add(fmt::format("{} == {}", sides.at(axis), places_.front().sides.at(axis)),
            "The program keeps this side; give the column grid.");
    }
    for (const auto& [length, least] : least_lengths_) {
      add(fmt::format("{} / {} >= {}", length,
                      axes_ == 1
                          ? "px"
                          : fmt::format("max({})", fmt::join(std::span(sides).first(axes_), ", ")),
                      number_text(least)),
          "With thinner parts, ranks would send past their neighbours.");
    }
    return text.empty() ? "" : "requires = [\n" + text + "]\n";
  }

  /// Whether more ranks divide one problem, or each has its own.
  bool is_divided() const {
    constexpr double shrinks_below = 0.85;
    Sample fewest = places_.front();
    fewest.sides = places_.back().sides;
    return computing_.mean.value(places_.front()) < shrinks_below * computing_.mean.value(fewest) ||
           (computing_.mean.shrinks_with_ranks && fewest.sides == places_.front().sides);
  }

  std::string keys_text() const {
    return fmt::format("steps = {}\nwork = {}\naxes = {}\nperiodic = [{}]\n{}", runs_.front().steps,
                       as_value((is_divided() ? "1" : "ranks") + computing_.mean.of_sizes), axes_,
                       fmt::join(std::span(arrangement_.periodic).first(axes_), ", "),
                       arrangement_.longest_last
                           ? "longest_last = true # As MPI_Cart_create lays ranks out.\n"
                           : "");
  }

  std::string sizes_text() const {
    std::string text;
    for (const auto& [size, value] : places_.front().sizes) {
      const bool is_whole = std::ranges::all_of(places_, [&key = size](const Sample& place) {
        return std::fmod(place.sizes.at(key), 1) == 0;
      });
      text += is_whole ? fmt::format("{} = {:.0f}\n", size, value)
                       : fmt::format("{} = {:#}\n", size, value);
    }
    if (const std::optional<double> iterations = runs_.front().loop.iterations)
      text += fmt::format("{} = {:.1f} # Of the solver in the mean step.\n", iterations_name,
                          *iterations);
    return text.empty() ? "" : "\n[sizes]\n" + text;
  }

  std::string phases_text(const std::vector<Group>& groups) {
    const auto overlaps = [&](const Group& group) {
      return group.front()->outlasts ||
             sum_of(group, &Slot::hidden_seconds) >= 2 * notable_share * step_seconds_;
    };
    // The computing before each group, and overlapped with it. Tiny amounts go to the others.
    std::vector<std::pair<double, double>> seconds;
    double largest = 0;
    for (const Group& group : groups) {
      const double hidden = sum_of(group, &Slot::hidden_seconds);
      seconds.emplace_back(sum_of(group, &Slot::before_seconds) + (overlaps(group) ? 0 : hidden),
                           overlaps(group) ? hidden : 0);
      largest = std::max(largest, seconds.back().first);
    }
    // The rest goes with the irregular traffic, which comes last.
    double rest_seconds = step_seconds_;
    for (const auto& [before, beside] : seconds) rest_seconds -= before + beside;
    if (rest_seconds < notable_share * step_seconds_) rest_seconds = 0;
    double kept_seconds = rest_seconds;
    for (auto& [before, beside] : seconds) {
      if (before < std::min(notable_share * step_seconds_, largest / 4)) before = 0;
      kept_seconds += before + beside;
    }
    std::string text;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      const Group& group = groups[index];
      const Slot& first = *group.front();
      text += computing_text(seconds[index].first / kept_seconds, first.cadence);
      text += fmt::format("\n[[phase]] # {}{}\n{}{}{}", first.site.function,
                          first.site.caller.empty() ? "" : " in " + first.site.caller,
                          communication_text(group), when_text(first),
                          overlaps(group) ? "overlap = true\n" : "");
      text += computing_text(seconds[index].second / kept_seconds, first.cadence);
      if (first.outlasts && seconds[index].second > 0) text += "overlap = true\n";
    }
    return text + computing_text(rest_seconds / kept_seconds, {});
  }

  std::string computing_text(double share, Cadence cadence) {
    if (share == 0) return "";
    const long every = cadence.except ? 1 : cadence.every;
    const double times = share * static_cast<double>(every);
    return fmt::format("\n[[phase]]\nname = \"{}\"\nwork = \"{}microseconds\"\n{}{}",
                       computing_name, times == 1 ? "" : number_text(times) + " * ",
                       every > 1 ? fmt::format("every = {}\n", every) : "",
                       std::exchange(has_unit_, true)
                           ? ""
                           : fmt::format("seconds_per_unit = {}\n", seconds_a_unit));
  }

  static std::string when_text(const Slot& slot) {
    const auto [every, except] = slot.cadence;
    if (except)
      return fmt::format("repeat = \"mod(step, {}) == 0 ? 0 : {}\"\n", every, slot.repeat);
    return (every > 1 ? fmt::format("every = {}\n", every) : "") +
           (slot.repeat == "1" ? "" : fmt::format("repeat = {}\n", as_value(slot.repeat)));
  }

  /// Fits one law to all the group's slots. An empty message counts as one byte.
  Law law_for(const Group& group, Quantity quantity) const {
    std::vector<Sample> samples;
    for (const Slot* slot : group)
      samples.insert(samples.end(), slot->bytes.begin(), slot->bytes.end());
    for (Sample& sample : samples) sample.value = std::max(sample.value, 1.0);
    return fit_law(samples, axes_, quantity);
  }

  /// Returns the law's formula, and records the conditions that it needs and how well it fits.
  std::string use(const Law& law, const Slot& slot) {
    if (law.error > tolerated_law_error && slot.byte_share >= 0.1) {
      if (!is_library_call(slot.pattern))
        findings_.misfits.insert(slot.all_sites.begin(), slot.all_sites.end());
      findings_.caveats.push_back(fmt::format("the best formula for the bytes of {} is {:.0f}% off",
                                              slot.site.function, 100 * law.error));
    }
    if (!worst_law_ || law.error > worst_law_->error) worst_law_ = law;
    const auto is_met = [&](const Sample& place) {
      const auto length = place.sizes.find(law.length);
      return length == place.sizes.end() ||
             length->second >=
                 law.least_length * static_cast<double>(std::ranges::max(place.sides));
    };
    if (!law.length.empty() && computing_.mean.shrinks_with_ranks && slot.byte_share > 0.05 &&
        std::ranges::all_of(places_, is_met))
      least_lengths_[law.length] = std::max(least_lengths_[law.length], law.least_length);
    return law.text(slot.bytes.front().along);
  }

  std::string halo_text(const Group& group) {
    // Grouped by the number of axes that a part spans: faces, edges and corners.
    std::array<Group, scenarios::max_axes> kinds;
    for (const Slot* slot : group)
      kinds.at(std::popcount(static_cast<unsigned>(along_of(slot))) - 1).push_back(slot);
    std::map<int, std::string> formulas;
    for (const Group& kind : kinds) {
      if (kind.empty()) continue;
      const Law shared = law_for(kind, Quantity::halo_bytes);
      std::vector<Law> separate;
      for (const Slot* slot : kind) separate.push_back(law_for({slot}, Quantity::halo_bytes));
      // A law shared by all axes has more samples, so only a box with unequal sides gets several.
      const bool are_proven = runs_.size() >= 3 && std::ranges::all_of(separate, &Law::is_exact);
      const bool is_shared = shared.is_exact || (shared.error < particle_noise && !are_proven);
      for (std::size_t index = 0; index < kind.size(); ++index)
        formulas[along_of(kind[index])] = use(is_shared ? shared : separate[index], *kind[index]);
    }
    std::string text = "halo = [\n";
    for (int axis = 0; axis < axes_; ++axis)
      text += fmt::format("  {},\n",
                          formulas.contains(1 << axis) ? as_value(formulas[1 << axis]) : "0");
    text += "]\n";
    std::vector<std::string> edges;
    for (const Slot* slot : kinds[1]) edges.push_back(formulas[along_of(slot)]);
    if (!edges.empty()) {
      const bool are_equal = std::ranges::count(edges, edges.front()) == std::ssize(edges);
      text += fmt::format(
          "edges = {}\n",
          as_value(are_equal ? edges.front()
                             : fmt::format("({}) / {}", fmt::join(edges, " + "), edges.size())));
    }
    if (!kinds[2].empty())
      text += fmt::format("corners = {}\n", as_value(formulas[along_of(kinds[2].front())]));
    return text +
           (group.size() > 1 && group[1]->exchange != group[0]->exchange ? "by_axis = true\n" : "");
  }

  std::string communication_text(const Group& group) {
    const Slot& slot = *group.front();
    worst_law_.reset();
    const auto bytes = [&] {
      return fmt::format("bytes = {}\n",
                         as_value(use(law_for(group, Quantity::other_bytes), slot)));
    };
    std::string_view kind = "halo";
    std::string text;
    if (const auto* shift = std::get_if<Shift>(&slot.pattern)) {
      kind = "shift";
      text = fmt::format("shift = [{}]\n{}", fmt::join(std::span(shift->offset).first(axes_), ", "),
                         bytes());
    } else if (const auto* form = std::get_if<CollectiveForm>(&slot.pattern)) {
      kind = name_of(form->kind);
      text = fmt::format("collective = \"{}\"\n", kind);
      if (form->axis) text += fmt::format("along = \"{}\"\n", "xyz"[*form->axis]);
      if (form->algorithm != Algorithm::automatic)
        text += fmt::format("algorithm = \"{}\"\n", name_of(form->algorithm));
      if (form->kind != CollectiveKind::barrier) text += bytes();
    } else {
      text = halo_text(group);
    }
    return fmt::format(
        "name = \"{}\"\n{}{}", phase_name(slot.site, kind),
        worst_law_ ? fmt::format("# Its bytes are {}.\n", fit_in_words(*worst_law_)) : "", text);
  }

  std::span<const SteppedRun> runs_;
  const Arrangement& arrangement_;
  int axes_ = arrangement_.axes;
  std::span<const Sample> places_;
  Findings findings_;
  /// The mean rank's computing in a step of the largest run.
  double step_seconds_ = std::max(runs_.front().step.computing_seconds, 1e-12);
  ComputingLaws computing_ = laws_of(&SteppedRun::step);
  bool has_unit_ = false;
  /// The worst-fitting law of the phase that is being written.
  std::optional<Law> worst_law_;
  std::map<std::string, double> least_lengths_;
};

}  // namespace

std::string Written::tables() const {
  std::string factors;
  for (std::size_t part = 0; part < loads.size(); ++part) {
    if (const std::optional<double> load = loads.at(part))
      factors += fmt::format("{} = {:.3g}\n", load_names.at(part), *load);
  }
  return sizes_and_lets +
         (factors.empty() ? ""
                          : "# These make bytes without a pattern take as long as in the largest "
                            "recording's replay.\n") +
         factors + phases;
}

Written write_description(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                          std::span<const Sample> places) {
  return Writer(runs, arrangement, places).write();
}

}  // namespace orrery::calibrate::infer
