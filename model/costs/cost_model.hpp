#pragma once

#include <string>
#include <vector>

#include "model/costs/parameters.hpp"
#include "platforms/platform.hpp"
#include "scenarios/collectives/rules.hpp"
#include "scenarios/forms/kernel.hpp"

namespace orrery::model {

/// What one GPU, or one busy core, has of its memory.
struct MemoryShare {
  double bytes_per_second = 1;
  double cache_bytes = 0;

  static MemoryShare of_gpu(const platforms::Node& node) {
    return {node.gpu_memory_bytes_per_second, node.gpu_cache_bytes};
  }

  static MemoryShare of_core(const platforms::Node& node, long busy_cores) {
    const auto sharers = static_cast<double>(busy_cores);
    return {node.memory_bytes_per_second / sharers, node.cache_bytes / sharers};
  }
};

/// A number for each thing that can bound a kernel.
struct ByBound {
  double fp32 = 0;
  double fp64 = 0;
  double memory = 0;

  double operator[](scenarios::Kernel::Bound bound) const {
    return bound == scenarios::Kernel::Bound::fp32   ? fp32
           : bound == scenarios::Kernel::Bound::fp64 ? fp64
                                                     : memory;
  }
};

/// The flops and bytes a second of one of a node's GPUs, or of one core that has the memory to
/// itself.
ByBound peaks_of(const platforms::Node& node, scenarios::DeviceKind kind);

/// What software adds to a platform: all that a simulation takes from a fit.
struct CostModel {
  Parameters parameters;
  /// Sizes at which a new piece of the message cost starts, between nodes and inside one.
  std::vector<long> network_breaks_bytes;
  std::vector<long> memory_breaks_bytes;
  /// In place of those of the libraries.
  scenarios::Rules rules;
  /// What a run means by an empty `program` or `api`.
  std::string program;
  scenarios::Api api = scenarios::Api::hip;
  /// The speeds that kernel costs hold for: those of the platform they were fitted on.
  double core_flops_per_second = 0;
  double gpu_flops_per_second = 0;
  double gpu_fp64_share = 0.5;
  double node_memory_bytes_per_second = 1;
  double core_copy_bytes_per_second = 1;
  /// The same for memory, with all cores busy.
  MemoryShare core_memory;
  MemoryShare gpu_memory;

  /// With every parameter at its default.
  static CostModel assumed_for(const platforms::Platform& platform);

  /// Of the devices that kernel costs hold for.
  ByBound peaks(scenarios::DeviceKind kind) const;

  /// How many times longer a device of the node takes than those.
  ByBound slowness_of(const platforms::Node& node, scenarios::DeviceKind kind) const;

  /// The run with its program and api filled.
  scenarios::Run resolved(scenarios::Run run) const;
};

}  // namespace orrery::model
