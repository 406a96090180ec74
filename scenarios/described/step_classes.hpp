#pragma once

#include "scenarios/described/expansion.hpp"

namespace orrery::scenarios {

/// The least common multiple of `everys`, or 0 if that exceeds `steps`.
long period_of(const std::set<long>& everys, long steps);

/// Groups the steps by which of `everys` divide their number. This is exact.
std::vector<StepClass> classes_by_every(const std::set<long>& everys, long steps);

/// The step that represents the class of `step` among those.
long class_by_every(long step, const std::set<long>& everys, long steps);

/// Groups the steps when formulas read `step`, by their quantities on all ranks. In a short run
/// each step is a class. In a longer one, steps within about
/// 1% share a class, and very many classes are merged with their closest.
class ValueClasses {
 public:
  ValueClasses() = default;

  /// Evaluates every step, or a sample of them if that would take over some seconds.
  ValueClasses(Expansion& expansion, long steps);

  const std::vector<StepClass>& all() const { return classes_; }
  std::optional<long> representative_of(long number, const PhasedStep& step) const;

 private:
  std::vector<StepClass> classes_;
  /// By the step's quantities, finely rounded.
  std::map<std::vector<long>, long> representatives_;
};

}  // namespace orrery::scenarios
