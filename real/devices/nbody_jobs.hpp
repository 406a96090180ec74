#pragma once

#include "nbody/jobs.hpp"
#include "real/launches.hpp"
#include "real/workloads/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

// Launches as the typed jobs that every set of N-body kernels takes.

namespace orrery::real {

template <class Real>
nbody::Vec4<Real>* as_bodies(std::byte* data) {
  return reinterpret_cast<nbody::Vec4<Real>*>(data);
}

template <class Real>
const nbody::Vec4<Real>* as_bodies(const std::byte* data) {
  return reinterpret_cast<const nbody::Vec4<Real>*>(data);
}

template <class Real>
nbody::ForceJob<Real> job_of(const ForceLaunch& launch) {
  return {.targets = as_bodies<Real>(launch.targets),
          .target_count = launch.target_count,
          .sources = as_bodies<Real>(launch.sources),
          .source_count = launch.source_count,
          .accelerations = as_bodies<Real>(launch.accelerations),
          .softening = softening_length,
          .accumulate = launch.accumulate,
          .symmetric = launch.forces == scenarios::Forces::symmetric,
          .reactions = as_bodies<Real>(launch.reactions)};
}

template <class Real>
nbody::LeapfrogJob<Real> job_of(const IntegrateLaunch& launch) {
  return {.positions = as_bodies<Real>(launch.positions),
          .moved = as_bodies<Real>(launch.moved),
          .velocities = as_bodies<Real>(launch.velocities),
          .accelerations = as_bodies<Real>(launch.accelerations),
          .count = launch.count,
          .kick = time_step,
          .drift = time_step};
}

template <class Real>
nbody::AddJob<Real> job_of(const AddLaunch& launch) {
  return {as_bodies<Real>(launch.accelerations), as_bodies<Real>(launch.reactions), launch.count};
}

template <class Kernels, class Launch>
void run_with(Kernels& kernels, const Launch& launch) {
  if (launch.precision == scenarios::Precision::fp64) {
    kernels.run(job_of<double>(launch));
  } else {
    kernels.run(job_of<float>(launch));
  }
}

}  // namespace orrery::real
