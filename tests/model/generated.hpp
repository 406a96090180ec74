#pragma once

#include <random>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/model/machines.hpp"

namespace orrery::testing {

/// A random application file, with a run of it, a platform and costs. The files have what shortcuts
/// get wrong: pipelines, moving and interior imbalance, overlap, messages around the eager limit
/// and collectives on lines.
class Generated {
 public:
  /// The run has between half of `most_ranks` and all of them, and at least 27.
  Generated(unsigned seed, long most_ranks, long most_steps) : random_(seed) {
    axes_ = any_of({1, 2, 3});
    unit_seconds_ = any_of({2e-5, 2e-4, 2e-3});
    text = fmt::format("name = 'app'\naxes = {}\nperiodic = {}\n", axes_, any_of({true, false}));
    const int phases = any_of({1, 2, 2, 3});
    for (int phase = 0; phase < phases; ++phase) text += any_phases(phase);
    const long on_node = any_of({1, 1, 2, 4, 8, 16});
    const long ranks =
        std::max(most_ranks / 2 + static_cast<long>(random_() % (most_ranks / 2 + 1)), 27L);
    nodes_ = ranks + on_node > most_ranks ? most_ranks / on_node : (ranks + on_node - 1) / on_node;
    settings = fmt::format("nodes={0} ranks_per_node={1} workers_per_node={1} steps={2} {3}",
                           nodes_, on_node, most_steps / 2 + random_() % (most_steps / 2),
                           any_of({"library=openmpi", "library=mpich", "mode=blocking",
                                   "device=gpu", "device=gpu transfer=direct"}));
    const std::array topologies{std::pair("flat", "1"), std::pair("fat-tree", "1"),
                                std::pair("fat-tree", "4"), std::pair("dragonfly", "1"),
                                std::pair("torus", "1")};
    topology = topologies.at(seed % topologies.size());
    bandwidth = any_of({"10Gbps", "100Gbps"});
    is_fitted = any_of({false, true});
  }

  platforms::Platform platform() const {
    return platforms::new_platform({{"nodes", std::to_string(nodes_)},
                                    {"cores", "16"},
                                    {"gpus", "16"},
                                    {"bandwidth", bandwidth},
                                    {"topology", topology.first},
                                    {"oversubscription", topology.second}});
  }

  /// Either all assumed, or far from that, as a fit leaves them.
  model::CostModel costs(const platforms::Platform& on) const {
    model::CostModel all = model::CostModel::assumed_for(on);
    if (!is_fitted) return all;
    for (const auto& [name, value] : {std::pair("network.route_collisions", 0.67),
                                      {"network.efficiency", 0.6},
                                      {"network.overhead", 3e-6},
                                      {"mpi.send", 1e-6},
                                      {"noise.cpu.jitter", 1e-5},
                                      {"noise.node_spread", 0.01},
                                      {"network.card_message", 2e-7}})
      set_cost(all, name, value);
    return all;
  }

  std::string text;
  std::string settings;
  std::pair<const char*, const char*> topology;
  const char* bandwidth = "";
  bool is_fitted = false;

 private:
  template <class Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  long any_bytes() { return any_of({8, 2000, 30000, 65536, 66000, 400000}); }
  const char* any_overlap() { return any_of({"", "", "overlap = true\n"}); }

  std::string computing(const char* table, int phase, std::string_view work) const {
    return fmt::format("[[{}]]\nname = 'work{}'\nwork = '{}'\nseconds_per_unit = {}\n", table,
                       phase, work, unit_seconds_);
  }

  std::string shift(const char* table) {
    std::vector<int> offset(axes_);
    offset[random_() % axes_] = any_of({1, 1, -1, 3});
    return fmt::format("[[{}]]\nname = 'pass'\nshift = [{}]\nbytes = {}\n", table,
                       fmt::join(offset, ", "), any_bytes());
  }

  std::string any_phases(int phase) {
    const int kind = any_of({0, 0, 0, 1, 1, 2, 2, 3});
    if (kind == 3) {
      return "[[phase]]\nname = 'stage'\nfor = { k = [0, 1, 2] }\n" +
             computing("phase.phase", phase, "mod(x + y + z, 3) == k ? 1 : 0") +
             shift("phase.phase");
    }
    std::string phases = computing(
        "phase", phase,
        any_of({"1", "1", "1", "1", "1 + step / 50", "mod(7 * step, ranks) == rank ? 10 : 1",
                "x > 0 && x < px - 1 && y < py - 1 ? 1 + step / 20 : 1", "rank == 11 ? 3 : 1",
                "1 + x / px"}));
    if (kind == 0) {
      const std::vector<long> faces(axes_, any_bytes());
      phases += fmt::format("[[phase]]\nname = 'faces'\nhalo = [{}]\nby_axis = {}\n",
                            fmt::join(faces, ", "), any_of({false, true}));
    } else if (kind == 1) {
      phases += shift("phase");
      phases += fmt::format("repeat = {}\n", any_of({1, 3}));
    } else {
      const std::string_view call =
          any_of({"allreduce", "allreduce", "bcast", "reduce", "allgather", "alltoall"});
      const bool on_lines = axes_ > 1 && any_of({true, true, false});
      phases += fmt::format("[[phase]]\nname = 'call'\ncollective = '{}'\n", call);
      phases += fmt::format("bytes = {}\n", call.starts_with("allg") || call == "alltoall"
                                                ? (on_lines ? any_bytes() / 8 : 8)
                                                : any_bytes());
      phases += fmt::format("every = {}\n", any_of({1, 1, 7, 50}));
      if (on_lines) phases += fmt::format("along = '{}'\n", any_of({"x", "y"}));
    }
    return phases + any_overlap();
  }

  std::mt19937 random_;
  int axes_ = 1;
  double unit_seconds_ = 0;
  long nodes_ = 1;
};

}  // namespace orrery::testing
