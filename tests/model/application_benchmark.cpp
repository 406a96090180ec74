// Times a sweep of the starting stencil, a 3D halo code with an allreduce, up to 65,536 ranks, and
// a fit of 20 timings of it. Those are simulated, with 3% of noise.

#include <random>

#include <fmt/format.h>

#include "calibrate/fit/fit.hpp"
#include "calibrate/posterior/posterior.hpp"
#include "platforms/generate.hpp"
#include "tests/described.hpp"
#include "tests/model/usage.hpp"

int main() {
  using namespace orrery;
  using namespace orrery::testing;
  const InUse stencil(start_text("stencil"));
  for (const auto& [topology, ranks_per_node] :
       {std::pair{"fat-tree", 1L}, {"fat-tree", 8}, {"dragonfly", 8}, {"fat-tree", 128}}) {
    const model::Model model{.platform = platforms::new_platform(
                                 {{"nodes", "8"}, {"cores", "128"}, {"topology", topology}})};
    const auto run_of = [&, on_node = ranks_per_node](long nodes, long side) {
      return stencil.run(
          fmt::format("nodes={0} ranks_per_node={1} workers_per_node={1} side={2} steps=1000",
                      nodes, on_node, side));
    };
    std::vector<scenarios::Run> sweep;
    for (long nodes = 1; nodes * ranks_per_node <= 65536; nodes *= 2)
      sweep.push_back(run_of(nodes, 2048));
    const Usage swept = usage_of([&] { calibrate::predict(model, model.platform, sweep); });

    std::vector<scenarios::Run> small;
    for (const long side : {256, 512, 1024, 2048}) {
      for (const long nodes : {2, 4, 8, 16, 32}) small.push_back(run_of(nodes, side));
    }
    std::mt19937 random(1);
    std::vector<model::Observation> timings;
    for (const calibrate::Prediction& prediction :
         calibrate::predict(model, model.platform, small)) {
      timings.push_back(
          {small[timings.size()],
           {2 * prediction.seconds * std::lognormal_distribution(0.0, 0.03)(random)}});
    }
    const Usage fitted = usage_of([&] { calibrate::fit(timings, model.platform); });
    fmt::print("{}, {} a node: sweep {:.2f} s, fit {:.1f} s, largest process so far {:.0f} MB\n",
               topology, ranks_per_node, swept.seconds, fitted.seconds,
               fitted.largest_child_megabytes);
  }
}
