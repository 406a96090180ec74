#include <fmt/format.h>

#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::scenarios {
namespace {

std::string force_name(Precision precision, Forces forces) {
  return fmt::format("forces.{}.{}", name_of(precision), name_of(forces));
}

/// The time per pair, relative to one-sided forces in single precision.
double pair_time(Precision precision, Forces forces) {
  return (precision == Precision::fp64 ? 2.5 : 1) * (forces == Forces::symmetric ? 0.67 : 1);
}

Kernel::Bound bound_of(Precision precision) {
  return precision == Precision::fp64 ? Kernel::Bound::fp64 : Kernel::Bound::fp32;
}

/// A distance and its inverse cube take 11 flops, and adding the force to one body takes 7.
double least_flops(Forces forces) { return forces == Forces::symmetric ? 11 / 2.0 + 7 : 11 + 7; }

}  // namespace

std::vector<Kernel> body_kernels(const Run& run) {
  const Precision precision = run[arguments::precision];
  const Forces forces = run[arguments::forces];
  const double own_time = pair_time(precision, forces);
  Kernel pairs{.name = force_name(precision, forces),
               .law = Kernel::Law::parallel,
               .unit = "pair",
               .bound = bound_of(precision),
               .least_a_unit = least_flops(forces),
               .flops_a_unit = {40 * own_time, 40 * own_time},
               .item = "target",
               .items_are = "bodies",
               // Orrery's kernel splits a body over many threads, so few bodies fill a GPU.
               .filling_items = {4, 1024},
               .threaded = true};
  const Precision other_precision =
      precision == Precision::fp32 ? Precision::fp64 : Precision::fp32;
  const Forces other_forces = is_symmetric(run) ? Forces::one_sided : Forces::symmetric;
  for (const Precision in : {precision, other_precision}) {
    for (const Forces sides : {forces, other_forces}) {
      pairs.relatives.push_back(
          {force_name(in, sides), pair_time(in, sides) / own_time, bound_of(in)});
    }
  }
  return {pairs,
          {.name = "integrate",
           .law = Kernel::Law::linear,
           .unit = "body",
           .bound = Kernel::Bound::memory,
           .flops_a_unit = {},
           .seconds_a_unit = {2e-9, 0.05e-9}}};
}

}  // namespace orrery::scenarios
