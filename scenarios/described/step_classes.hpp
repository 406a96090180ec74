#pragma once

#include "scenarios/described/expansion.hpp"

namespace orrery::scenarios {

/// The steps after which all of `everys` fall together again, or 0 if that is past `steps`.
long period_of(const std::set<long>& everys, long steps);

/// Steps that differ only in which of `everys` divide them. This is exact.
std::vector<StepClass> classes_by_every(const std::set<long>& everys, long steps);

/// Where formulas read `step`. Of a few steps each is a class, and of more, those whose quantities
/// are within about a percent. Of very many steps it looks at a sample, and of very many classes it
/// merges the closest.
std::vector<StepClass> classes_by_value(Expansion& expansion, long ranks, long steps);

}  // namespace orrery::scenarios
