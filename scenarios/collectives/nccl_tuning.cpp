#include "scenarios/collectives/nccl_tuning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

// The figures and formulas are those of src/graph/tuning.cc in NVIDIA's NCCL 2.30.7, for Hopper
// GPUs on NVLink and an Intel host, and in AMD's RCCL 2.21.5, for MI300 GPUs and an AMD host.
// Latencies are in microseconds, and bandwidths in GB/s.

namespace orrery::scenarios {
namespace {

/// An algorithm under one of the library's protocols: LL, LL128 or Simple.
struct Offer {
  Algorithm algorithm;
  double base_us;
  /// For one step inside a node, and for one between nodes.
  double inner_us;
  double outer_us;
  double bus_gbps;
};

class Tuning {
 public:
  explicit Tuning(const CollectiveCall& call)
      : reduces_all_(call.kind == CollectiveKind::allreduce),
        ranks_(call.nodes.members()),
        nodes_(call.nodes.count()),
        bytes_(vector_size(call.kind, call.size * call.element_bytes, ranks_)),
        bus_gbps_(call.ring_bytes_per_second / 1e9) {}

  Algorithm by_nccl() const {
    using enum Algorithm;
    static constexpr std::array<std::array<double, 24>, 3> tree_factors{{
        {1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1, 1},
        {1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1, 1},
        {.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5,
         .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9, 1},
    }};
    // A channel has at most 48 GB/s, and a few fast ones are halved (src/graph/search.cc).
    double channels = std::ceil(bus_gbps_ / 48);
    if (channels <= 4 && bus_gbps_ / channels >= 25) channels *= 2;
    const bool is_alone = ranks_ == nodes_;
    const double most_ll_gbps = by_nodes(141, 39, 20.4);
    const double tree_gbps = std::min(.92 * bus_gbps_, channels * by_nodes(38.7, 41.4, 36));
    const double tree_ll128_gbps = std::min(tree_gbps * (nodes_ == 1 ? 7.0 / 9 : 120.0 / 128),
                                            channels * by_nodes(36.7, 36.7, 29));
    const auto corrected = [&](std::size_t protocol, double gbps) {
      return gbps * (is_alone ? .85 : 1) * at_size(tree_factors.at(protocol));
    };
    const bool has_plateau =
        reduces_all_ && nodes_ > 1 && bytes_ / (2 * std::lround(channels) * ranks_) >= 64;
    const double plateau = has_plateau ? 1.4 : 1;
    // Between nodes, no step of a ring is quicker than posting to the network.
    const double post_us = nodes_ > 1 ? 1 : 0;
    std::vector<Offer> offers{
        {ring, 6.6, std::max(.6, post_us), is_alone ? 5 : 2.7,
         std::min(most_ll_gbps, bus_gbps_ / 2)},
        {ring, 14, 1.9, is_alone ? 8.5 : 4, std::min(.92 * bus_gbps_, channels * 36.7)},
        {ring, 8.4 * plateau, 3.4 * plateau, 14 * plateau, bus_gbps_}};
    if (reduces_all_) {
      offers.push_back({tree, 6.8, .6, 5, corrected(0, std::min(tree_gbps / 3.8, most_ll_gbps))});
      offers.push_back({tree, 14, 1.25, 8.5, corrected(1, tree_ll128_gbps)});
      offers.push_back({tree, 8.4, 4, 14, corrected(2, tree_gbps)});
    } else if (is_alone) {
      offers.push_back({pat, 8 + 2.8 * static_cast<double>(ranks_), 0, 14 / 3.5, .75 * bus_gbps_});
    }
    return cheapest(offers, passes() * (nodes_ - 1));
  }

  Algorithm by_rccl() const {
    using enum Algorithm;
    // For LL and Simple, since it leaves LL128 off on these GPUs.
    static constexpr std::array<std::array<double, 27>, 2> tree_factors{{
        {.1, .1, .1, .1, .1, .1, 1,  1,  1,  1,  1,  .6, 1, .9,
         1,  1,  .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1},
        {.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,
         .1, .7, 1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  .8},
    }};
    static constexpr std::array<std::array<double, 27>, 2> ring_factors{{
        {.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, 1,  .2, 1,
         .4, .4, .1, .2, .2, .1, .1, .1, .1, .1, .1, .1, .1},
        {.1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1, .1,
         .1, .1, .1, .1, .1, .1, .1, .1, .1, .8, 1,  1,  1},
    }};
    // On one node its only tree has both more latency and less bandwidth than a ring.
    if (!reduces_all_ || nodes_ == 1) return ring;
    return cheapest(
        {{ring, 12, 2, 9.5, .08 * bus_gbps_ * at_size(ring_factors[0])},
         {ring, 17, 6, 320, bus_gbps_ * at_size(ring_factors[1])},
         {tree, 12, .9, 10.5, .06 * bus_gbps_ * at_size(tree_factors[0])},
         {tree, 17, 2.3, 25, (nodes_ == 2 ? .11 : .59) * bus_gbps_ * at_size(tree_factors[1])}},
        2 * nodes_);
  }

 private:
  long passes() const { return reduces_all_ ? 2 : 1; }

  double by_nodes(double on_one, double on_two, double on_more) const {
    return nodes_ == 1 ? on_one : nodes_ == 2 ? on_two : on_more;
  }

  static long floor_log2(long value) {
    return static_cast<long>(std::bit_width<unsigned long>(std::max(value, 1L))) - 1;
  }

  /// `factors` has one for each power of two from 64 bytes on.
  double at_size(std::span<const double> factors) const {
    return factors[std::min(floor_log2(bytes_ / 64), std::ssize(factors) - 1)];
  }

  Algorithm cheapest(const std::vector<Offer>& offers, long outer_ring_steps) const {
    const auto microseconds = [&](const Offer& offer) {
      const bool is_ring = offer.algorithm == Algorithm::ring;
      const long ring_steps = passes() * (ranks_ - 1);
      const long outer = is_ring ? outer_ring_steps : passes() * floor_log2(nodes_);
      const long inner = is_ring ? ring_steps - outer : passes() * (ranks_ / nodes_ - 1);
      const double vectors = is_ring ? static_cast<double>(ring_steps) / static_cast<double>(ranks_)
                                     : static_cast<double>(passes());
      return offer.base_us + static_cast<double>(inner) * offer.inner_us +
             static_cast<double>(outer) * offer.outer_us +
             vectors * static_cast<double>(bytes_) / (1e3 * offer.bus_gbps);
    };
    return std::ranges::min(offers, {}, microseconds).algorithm;
  }

  bool reduces_all_;
  long ranks_;
  long nodes_;
  long bytes_;
  double bus_gbps_;
};

}  // namespace

Algorithm cheapest_algorithm(const CollectiveCall& call, Library library) {
  return library == Library::rccl ? Tuning(call).by_rccl() : Tuning(call).by_nccl();
}

}  // namespace orrery::scenarios
