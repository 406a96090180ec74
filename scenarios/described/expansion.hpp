#pragma once

#include <map>

#include "scenarios/described/description.hpp"
#include "scenarios/forms/kernel.hpp"
#include "scenarios/forms/phases.hpp"

namespace orrery::scenarios {

/// Evaluates a description's formulas for one run. It uses the description's variables, so only one
/// Expansion may be in use at a time. A bad value throws an InputError with its line, run and rank.
class Expansion {
 public:
  Expansion(Description& description, const Run& run, const Grid& grid);

  /// From now on, leaves out the requirements, the memory and all communication.
  void keep_to_computing() { only_computing_ = true; }

  PhasedStep step(long step);

  /// The values that differed between ranks, or could have, in the last step.
  double evaluations() const { return evaluations_; }

  /// The value of the file's own key `work`.
  double stated_work();

  /// The values of `every` met in the steps expanded so far.
  const std::set<long>& everys() const { return everys_; }

  std::vector<Kernel> kernels();

 private:
  using Formula = Description::Formula;
  using Phase = Description::Phase;

  /// The values allowed for a quantity.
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
  Exchanging partners_of(const Phase& phase, const Description::Partners& partners);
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
  bool only_computing_ = false;
  std::set<long> everys_;

  // The state of the step that is being expanded.
  long step_number_ = 0;
  PhasedStep step_;
  long visits_ = 0;
  double evaluations_ = 0;
  std::vector<double> loop_values_;
  std::map<std::pair<int, std::vector<double>>, int> known_activities_;
  /// The phase that is running in the background, and the phase after which ranks wait for it.
  std::optional<int> in_background_;
  const Phase* waiter_ = nullptr;
};

}  // namespace orrery::scenarios
