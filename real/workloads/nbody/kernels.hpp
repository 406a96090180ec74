#pragma once

#include <utility>

#include "nbody/jobs.hpp"
#include "real/workloads/kernels.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::real {

/// Translates the N-body's calls into the typed jobs that each kernel set in nbody/ takes.
template <class Set>
class BodyKernels : public Kernels {
 public:
  template <class Argument>
  explicit BodyKernels(Argument argument) : set_(argument) {}

  void run(const Launch& launch) override {
    const auto scalars = launch.call.unpack<scenarios::BodyScalars>();
    scalars.precision == scenarios::Precision::fp64 ? run_in<double>(launch, scalars)
                                                    : run_in<float>(launch, scalars);
  }

 private:
  template <class Real>
  void run_in(const Launch& launch, const scenarios::BodyScalars& scalars) {
    using Body = nbody::Vec4<Real>;
    using scenarios::BodyFunction;
    const auto operand = [&](std::size_t index) {
      return index < launch.operands.size() ? launch.operands[index].as<Body>() : nullptr;
    };
    const auto forces = [&](const Body* targets, const Body* sources, Body* accelerations,
                            Body* reactions) {
      set_.run(nbody::ForceJob<Real>{.targets = targets + scalars.first_target,
                                     .target_count = scalars.targets,
                                     .sources = sources,
                                     .source_count = scalars.sources,
                                     .accelerations = accelerations,
                                     .softening = softening_length,
                                     .accumulate = scalars.accumulate,
                                     .symmetric = scalars.forces == scenarios::Forces::symmetric,
                                     .reactions = reactions});
    };
    const auto integrate = [&](const Body* positions, Body* moved, Body* velocities,
                               const Body* accelerations) {
      set_.run(nbody::LeapfrogJob<Real>{.positions = positions + scalars.first_target,
                                        .moved = moved,
                                        .velocities = velocities,
                                        .accelerations = accelerations,
                                        .count = scalars.targets,
                                        .kick = time_step,
                                        .drift = time_step});
    };
    switch (launch.call.function) {
      case BodyFunction::forces:
        return forces(operand(0), operand(1), operand(2), operand(3));
      case BodyFunction::integrate:
        return integrate(operand(0), operand(1), operand(2), operand(3));
      case BodyFunction::add_reactions:
        return set_.run(nbody::AddJob<Real>{operand(0), operand(1), scalars.targets});
      default:
        forces(operand(3), operand(3), operand(2), nullptr);
        integrate(operand(3), operand(0), operand(1), operand(2));
    }
  }

  Set set_;
};

}  // namespace orrery::real
