#pragma once

#include <map>

#include "scenarios/described/description.hpp"
#include "scenarios/forms/kernel.hpp"
#include "scenarios/forms/phases.hpp"

namespace orrery::scenarios {

/// Works out a description's quantities for one run. It uses the description's variables, so only
/// one may be in use at a time. A bad value gets an InputError with its line, run and rank.
class Expansion {
 public:
  Expansion(Description& description, const Run& run, const Grid& grid);

  /// From here on, values are only of these ranks, in this order.
  void keep_to(std::vector<long> ranks) { ranks_ = std::move(ranks); }

  PhasedStep step(long step);

  /// Those that the steps so far have met.
  const std::set<long>& everys() const { return everys_; }

  std::vector<Kernel> kernels();

 private:
  using Formula = Description::Formula;
  using Phase = Description::Phase;

  /// What a quantity may be.
  struct Range {
    double lowest = 0;
    double highest = 0;
    enum Form : std::uint8_t { real, rounded } form = real;
  };

  void add(const Phase& phase);
  void add_repeats(const Phase& phase);
  int activity_of(const Phase& phase);
  Computing computing_of(const Phase& phase, const Description::Computing& computing);
  Exchanging halo_of(const Description::Halo& halo);
  Exchanging shift_of(const Description::Shift& shift);
  Collecting collecting_of(const Description::Collective& collective);

  double checked(Formula formula, Range range, long rank);
  RankValues for_each_rank(Formula formula, Range range);
  double for_all_ranks(Formula formula, Range range);
  [[noreturn]] void refuse(std::size_t line, const std::string& cause,
                           const std::string& remedy) const;

  Description& description_;
  Formulas& formulas_ = description_.formulas;
  const Run& run_;
  Grid grid_;
  /// Empty for all.
  std::vector<long> ranks_;
  std::set<long> everys_;

  // Of the step that is being expanded.
  long step_number_ = 0;
  PhasedStep step_;
  long visits_ = 0;
  double evaluations_ = 0;
  std::vector<double> loop_values_;
  std::map<std::pair<int, std::vector<double>>, int> known_activities_;
  /// The phase that is in the background, and the one at whose end it is waited for.
  std::optional<int> in_background_;
  const Phase* waiter_ = nullptr;
};

}  // namespace orrery::scenarios
