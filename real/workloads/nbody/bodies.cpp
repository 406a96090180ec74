#include "real/workloads/nbody/bodies.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "nbody/check.hpp"
#include "nbody/energy.hpp"
#include "nbody/initial.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real {
namespace {

using scenarios::Range;
using scenarios::Run;
using Bytes = std::vector<std::byte>;

/// Calls `work` with a float or a double, for its type.
template <class Work>
auto in_precision(scenarios::Precision precision, Work&& work) {
  return precision == scenarios::Precision::fp64 ? work(0.0) : work(0.0F);
}

template <class Real>
std::span<const nbody::Vec4<Real>> typed(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const nbody::Vec4<Real>*>(bytes.data()),
          bytes.size() / sizeof(nbody::Vec4<Real>)};
}

/// Cached: generating bodies takes longer than a GPU's step, and a run needs them several times.
template <class Real>
const nbody::Bodies<Real>& all_initial_bodies(const Run& run) {
  thread_local nbody::Bodies<Real> latest;
  if (latest.size() != run[scenarios::arguments::bodies])
    latest = nbody::initial_bodies<Real>({run[scenarios::arguments::bodies]});
  return latest;
}

void append_from(Device& device, const std::byte* data, long bytes, Bytes& host) {
  const Bytes more = fetch(device, {const_cast<std::byte*>(data), bytes});
  host.insert(host.end(), more.begin(), more.end());
}

}  // namespace

HostBodies initial_bodies(const Run& run, Range range) {
  return in_precision(run[scenarios::arguments::precision], [&]<class Real>(Real) {
    const auto part = [&](const std::vector<nbody::Vec4<Real>>& all) {
      const auto bytes = std::as_bytes(std::span(all).subspan(range.first, range.size()));
      return Bytes(bytes.begin(), bytes.end());
    };
    const nbody::Bodies<Real>& bodies = all_initial_bodies<Real>(run);
    return HostBodies{part(bodies.positions), part(bodies.velocities)};
  });
}

std::vector<double> initial_energies(const Run& run, Range range) {
  constexpr long most_pairs = 2048L * 2048;
  const long sources = std::max(8L, most_pairs / run[scenarios::arguments::bodies]);
  return in_precision(run[scenarios::arguments::precision], [&]<class Real>(Real) {
    const nbody::Bodies<Real>& bodies = all_initial_bodies<Real>(run);
    return nbody::body_energies<Real>(
        bodies.positions, range.first,
        std::span(bodies.velocities).subspan(range.first, range.size()), softening_length,
        (run[scenarios::arguments::bodies] + sources - 1) / sources);
  });
}

void load_bodies(Device& device, const Run& run, Range range, std::byte* positions,
                 std::byte* velocities) {
  if (!device.computes()) return;
  const HostBodies bodies = initial_bodies(run, range);
  store(device, positions, bodies.positions);
  store(device, velocities, bodies.velocities);
}

void fetch_bodies(Device& device, const Run& run, long count, const std::byte* positions,
                  const std::byte* velocities, const std::byte* accelerations, HostBodies& bodies) {
  if (!device.computes()) return;
  const long bytes = count * scenarios::body_bytes(run);
  append_from(device, positions, bytes, bodies.positions);
  append_from(device, velocities, bytes, bodies.velocities);
  append_from(device, accelerations, bytes, bodies.accelerations);
}

void check_forces(const Run& run, std::span<const std::byte> targets,
                  std::span<const std::byte> sources, std::span<const std::byte> accelerations) {
  in_precision(run[scenarios::arguments::precision], [&]<class Real>(Real) {
    const double error = nbody::sampled_force_error<Real>(
        typed<Real>(targets), typed<Real>(sources), typed<Real>(accelerations), softening_length);
    if (error > nbody::force_tolerance<Real>(std::ssize(typed<Real>(sources)))) {
      throw WrongAnswer(fmt::format("wrong answer: a force is off by {:.2g} of its size", error));
    }
  });
}

double check_bodies(const Run& run, const HostBodies& bodies) {
  return in_precision(run[scenarios::arguments::precision], [&]<class Real>(Real) {
    const nbody::FinishedRun<Real> finished{
        .positions = typed<Real>(bodies.positions),
        .velocities = typed<Real>(bodies.velocities),
        .accelerations = typed<Real>(bodies.accelerations),
        .initial_velocities = all_initial_bodies<Real>(run).velocities,
        .softening = softening_length,
        .drift = time_step,
        .steps = run.steps};
    if (const auto fault = nbody::find_fault(finished))
      throw WrongAnswer("wrong answer: " + *fault);
    double answer = 0;
    for (long body = 0; body < run[scenarios::arguments::bodies]; ++body) {
      const nbody::Vec4<double> position = widened(finished.positions[body]);
      answer += position.mass *
                (squared_length(position) + squared_length(widened(finished.velocities[body])) / 2);
    }
    return answer;
  });
}

}  // namespace orrery::real
