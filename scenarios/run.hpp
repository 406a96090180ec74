#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace orrery::scenarios {

// The spelling of each value is in names.hpp, and the meaning of each column in docs/run-table.md.

enum class Origin : std::uint8_t { measured, predicted, emulated };
enum class Workload : std::uint8_t {
  nbody,
  taskgraph,
  pingpong,
  stream,
  flows,
  force_kernel,
  launch,
  copy
};
enum class Runtime : std::uint8_t { mpi, starpu, mpp };
enum class Variant : std::uint8_t {
  allgather,
  ring,
  point_to_point,
  bulk_synchronous,
  implicit_insertion,
  explicit_insertion,
  proxy,
  llvm
};
enum class DeviceKind : std::uint8_t { cpu, gpu };
enum class Api : std::uint8_t { hip, openmp };
enum class Precision : std::uint8_t { fp32, fp64 };
enum class Forces : std::uint8_t { one_sided, symmetric };
enum class Reduction : std::uint8_t { tree, naive, reproducible };
enum class Pattern : std::uint8_t {
  trivial,
  no_comm,
  stencil_1d,
  stencil_1d_periodic,
  dom,
  tree,
  fft,
  all_to_all,
  nearest,
  spread,
  random_nearest
};
enum class Kernel : std::uint8_t {
  empty,
  busy_wait,
  compute_bound,
  compute_bound2,
  memory_bound,
  load_imbalance,
  sleep
};
enum class Mode : std::uint8_t { blocking, nonblocking, persistent };
enum class Transfer : std::uint8_t { staged, pipelined, direct };
enum class Direction : std::uint8_t { to_device, to_host, between_devices };
enum class HeadNode : std::uint8_t { shared, own };
enum class Mapping : std::uint8_t { even, by_speed };
enum class Offload : std::uint8_t { local, remote };

/// What is run, where and how: the columns of the run table that make one run differ from another.
struct Run {
  std::string machine{};
  std::string program{};
  Workload workload = Workload::nbody;
  Runtime runtime = Runtime::mpi;
  /// Set by `completed`, except for probes.
  std::optional<Variant> variant{};
  DeviceKind device = DeviceKind::cpu;
  std::optional<Api> api{};

  long nodes = 1;
  long ranks_per_node = 1;
  long workers_per_node = 1;
  /// 0 until `completed`: then 4 for a graph and 1 otherwise. A probe repeats this many times.
  long steps = 0;

  long bodies = 0;
  long targets = 0;
  Precision precision = Precision::fp32;
  Forces forces = Forces::one_sided;
  Reduction reduction = Reduction::tree;

  long width = 4;
  long graphs = 1;
  Pattern pattern = Pattern::trivial;
  long radix = 3;
  /// 0 until `completed`: then 3 where the pattern has a period.
  long period = 0;
  double fraction = 0.25;
  Kernel kernel = Kernel::empty;
  /// Microseconds for the sleep kernel.
  long iterations = 0;
  double imbalance = 0;
  long output_bytes = 16;
  long scratch_bytes = 0;
  long samples = 16;

  long bytes = 0;
  Direction direction = Direction::to_device;

  Mode mode = Mode::nonblocking;
  Transfer transfer = Transfer::staged;
  double cpu_share = 0;
  std::string scheduler = "dmdar";
  HeadNode head = HeadNode::shared;
  Mapping mapping = Mapping::even;
  Offload offload = Offload::local;

  long ranks() const { return nodes * ranks_per_node; }
  bool is_probe() const { return workload != Workload::nbody && workload != Workload::taskgraph; }
  bool on_gpu() const { return device == DeviceKind::gpu; }

  /// The cores or GPUs that one rank drives; 1 where ranks share.
  long workers_per_rank() const {
    return workers_per_node > ranks_per_node ? workers_per_node / ranks_per_node : 1;
  }

  bool operator==(const Run&) const = default;
};

/// The two variants that a runtime has for a workload, the default first.
std::array<Variant, 2> variants_of(Runtime runtime, Workload workload);

/// Fills the defaults that depend on other columns, and refuses a combination that makes no sense
/// with an InputError that names it.
Run completed(Run run);

}  // namespace orrery::scenarios
