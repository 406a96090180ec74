#pragma once

#include "scenarios/described/expansion.hpp"

namespace orrery::scenarios {

/// The least common multiple of `everys`, or 0 if that exceeds `steps`.
long period_of(const std::set<long>& everys, long steps);

/// Groups the steps by which of `everys` divide their number. This is exact.
std::vector<StepClass> classes_by_every(const std::set<long>& everys, long steps);

/// Groups the steps when formulas read `step`. In a short run each step is a class; in a longer
/// one, steps whose quantities are within about 1% share a class. Very many steps are sampled, and
/// very many classes are merged with their closest.
std::vector<StepClass> classes_by_value(Expansion& expansion, long ranks, long steps);

}  // namespace orrery::scenarios
