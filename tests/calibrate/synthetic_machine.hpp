#pragma once

#include <cmath>
#include <random>

#include <fmt/format.h>

#include "calibrate/fit/fit.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {

/// An invented machine with seeded costs and noise. Its times come from closed forms that share no
/// code with the model.
class SyntheticMachine {
 public:
  explicit SyntheticMachine(unsigned seed) : random_(seed) {}

  const platforms::Platform& platform() const { return platform_; }

  /// Log-uniform.
  double between(double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution<double>()(random_));
  }

  static scenarios::Run nbody(long nodes, double bodies) {
    return run_of(fmt::format(
        "workload=nbody device=gpu transfer=direct mode=blocking steps=10 nodes={} bodies={}",
        nodes, std::lround(bodies)));
  }

  /// Factors on its links.
  struct Network {
    double bandwidth;
    double latency;
  };

  /// Of a ping-pong or of such an N-body.
  double typical_seconds(const scenarios::Run& run, Network network = {1, 1}) const {
    const auto number = [&](const char* column) { return std::stod(column_text(run, column)); };
    if (run.is_probe()) return number("steps") * message_seconds(number("bytes"), network);
    const double nodes = number("nodes");
    const double block = std::ceil(number("bodies") / nodes);
    return number("steps") * ((nodes - 1) * message_seconds(16 * block, network) + launch_seconds_ +
                              std::max(block, filling_bodies_) * number("bodies") * pair_seconds_);
  }

  double run_once(const scenarios::Run& run) {
    return std::exp(noise_sd_ * normal_(random_)) * typical_seconds(run);
  }

  /// On 1, 2 and 4 nodes.
  std::vector<calibrate::Observation> small_runs() {
    std::vector<calibrate::Observation> observations;
    for (const long nodes : {1, 2, 4}) {
      for (const double bodies : {16e3, 48e3, 150e3, 450e3})
        observations.push_back(measure(nbody(nodes, bodies)));
    }
    return observations;
  }

  calibrate::Observation measure(const scenarios::Run& run, int repetitions = 3) {
    calibrate::Observation observation{.run = run};
    for (int i = 0; i < repetitions; ++i) observation.measured_seconds.push_back(run_once(run));
    return observation;
  }

 private:
  double message_seconds(double bytes, Network network) const {
    return 2 * network.latency * link_seconds_ + overhead_seconds_ +
           bytes / (efficiency_ * network.bandwidth * link_bytes_per_second_);
  }

  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  double link_bytes_per_second_ = std::round(between(1e8, 5e10));
  double link_seconds_ = 1e-9 * std::round(between(500, 20'000));
  double efficiency_ = between(0.3, 0.98);
  double overhead_seconds_ = between(1e-6, 50e-6);
  double launch_seconds_ = between(5e-6, 100e-6);
  double pair_seconds_ = between(1.5e-12, 2e-11);
  /// Fewer bodies leave part of a GPU idle.
  double filling_bodies_ = between(1000, 100'000);
  double noise_sd_ = between(0.005, 0.08);
  platforms::Platform platform_ =
      platforms::new_platform({{"nodes", "4"},
                               {"gpus", "1"},
                               {"bandwidth", fmt::format("{:.0f}Bps", link_bytes_per_second_)},
                               {"latency", fmt::format("{:.0f}ns", link_seconds_ * 1e9)}});
};

}  // namespace orrery::testing
