#include "nbody/program/simulation.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "nbody/check.hpp"
#include "nbody/cpu/kernels.hpp"
#include "nbody/cpu/thread_team.hpp"
#include "nbody/energy.hpp"
#include "nbody/gpu/energy.hpp"
#include "nbody/gpu/kernels.hpp"
#include "nbody/gpu/memory.hpp"
#include "nbody/sums.hpp"
#include "support/error.hpp"

namespace orrery::nbody {
namespace {

template <class To, class From>
std::vector<Vec4<To>> all_converted(const std::vector<Vec4<From>>& vectors) {
  std::vector<Vec4<To>> result(vectors.size());
  std::ranges::transform(vectors, result.begin(), converted<To, From>);
  return result;
}

template <class Real>
struct OnCpu {
  using Array = std::vector<Vec4<Real>>;

  explicit OnCpu(long thread_count) : threads(thread_count), kernels(thread_count) {}
  std::string name() const { return fmt::format("{} x {}", threads, cpu_instruction_set()); }
  static const Array& fetched(const Array& array) { return array; }

  std::vector<double> energies(const Array& positions, const Array& velocities, long count,
                               double softening) const {
    std::vector<double> all(count);
    ThreadTeam(threads).run([&](long member) {
      const long first = member * count / threads;
      const long end = (member + 1) * count / threads;
      const auto own = std::span(velocities).subspan(first, end - first);
      std::ranges::copy(body_energies<Real>(positions, first, own, softening), all.begin() + first);
    });
    return all;
  }

  long threads;
  CpuKernels kernels;
};

#ifdef ORRERY_WITH_HIP
template <class Real>
struct OnGpu {
  using Array = GpuArray<Vec4<Real>>;

  explicit OnGpu(long /*threads*/) {}
  static std::string name() { return gpu_name(); }
  static std::vector<Vec4<Real>> fetched(const Array& array) { return array.fetched(); }

  static std::vector<double> energies(const Array& positions, const Array& velocities, long count,
                                      double softening) {
    return gpu_body_energies(positions.data(), velocities.data(), count, softening);
  }

  GpuKernels kernels{nullptr};
};
#endif

template <class Real, class Device>
class SimulationOn final : public Simulation {
 public:
  SimulationOn(const Snapshot& start, const SimulationOptions& options)
      : state_(start),
        count_(start.bodies.size()),
        symmetric_(options.symmetric),
        device_(options.threads),
        positions_(all_converted<Real>(start.bodies.positions)),
        velocities_(all_converted<Real>(start.bodies.velocities)),
        accelerations_(count_) {
    state_.bodies = {};
    compute_forces();
    const auto& positions = Device::fetched(positions_);
    const double error = sampled_force_error<Real>(
        positions, positions, Device::fetched(accelerations_), state_.softening);
    if (error > force_tolerance<Real>(count_)) {
      throw InputError(
          fmt::format("the first forces are off by {:.2g} of their size: choose units in "
                      "which masses and distances are nearer 1, or double precision",
                      error));
    }
  }

  void step() override {
    kick_and_drift(state_.time_step);
    compute_forces();
    kick_and_drift(0);
    ++state_.step;
    state_.time += state_.time_step;
  }

  Snapshot snapshot() const override {
    Snapshot now = state_;
    now.bodies = {all_converted<double>(Device::fetched(positions_)),
                  all_converted<double>(Device::fetched(velocities_))};
    return now;
  }

  double energy() const override {
    return tree_sum(device_.energies(positions_, velocities_, count_, state_.softening));
  }

  std::string device_name() const override { return device_.name(); }

 private:
  void compute_forces() {
    device_.kernels.run(ForceJob<Real>{positions_.data(), count_, positions_.data(), count_,
                                       accelerations_.data(), state_.softening, false, symmetric_});
  }

  void kick_and_drift(double drift) {
    device_.kernels.run(LeapfrogJob<Real>{positions_.data(), positions_.data(), velocities_.data(),
                                          accelerations_.data(), count_, state_.time_step / 2,
                                          drift});
  }

  /// The state without the bodies, which are on the device.
  Snapshot state_;
  long count_;
  bool symmetric_;
  Device device_;
  typename Device::Array positions_;
  typename Device::Array velocities_;
  typename Device::Array accelerations_;
};

template <template <class> class Device>
std::unique_ptr<Simulation> make_on(const Snapshot& start, const SimulationOptions& options) {
  if (start.single_precision)
    return std::make_unique<SimulationOn<float, Device<float>>>(start, options);
  return std::make_unique<SimulationOn<double, Device<double>>>(start, options);
}

}  // namespace

bool can_simulate_on_gpu() {
#ifdef ORRERY_WITH_HIP
  return gpu_is_present();
#else
  return false;
#endif
}

std::unique_ptr<Simulation> make_simulation(const Snapshot& start,
                                            const SimulationOptions& options) {
#ifdef ORRERY_WITH_HIP
  if (options.on_gpu) return make_on<OnGpu>(start, options);
#endif
  if (options.on_gpu) throw std::logic_error("this build has no GPU kernels");
  return make_on<OnCpu>(start, options);
}

}  // namespace orrery::nbody
