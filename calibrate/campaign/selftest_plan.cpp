#include "calibrate/campaign/selftest_plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/scaling.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

constexpr const char* launch_remedy =
    "use the launcher of the MPI that Orrery was built with (--launcher), and under srun name that "
    "MPI's interface with --launcher-arg=--mpi=pmix or =pmi2";
constexpr const char* kernel_remedy =
    "build for this GPU with -DORRERY_GPU_ARCH, and let every rank see all the GPUs of its node; "
    "if only one GPU is wrong, report it and hide it with ROCR_VISIBLE_DEVICES or "
    "CUDA_VISIBLE_DEVICES";
constexpr const char* staging_remedy =
    "the kernels are right, so copies to or from the host, or MPI's messages, are not: check the "
    "limit on locked memory (ulimit -l), and try another transport, as with UCX_TLS=self,sm,tcp";
constexpr const char* peer_remedy =
    "copies between GPUs can be lost where the IOMMU or PCIe's access control redirects them: ask "
    "for iommu=pt among the kernel's arguments, or use one GPU a node (--gpus 1)";
constexpr const char* direct_remedy =
    "build MPI and UCX with support for this GPU's memory; until then use transfer=staged or "
    "pipelined";
constexpr const char* network_remedy =
    "the programs, and any image, must have the same path on every node; on a hang, name the "
    "network's interface, as with UCX_NET_DEVICES or --launcher-arg";
constexpr const char* openmp_remedy =
    "build with -DORRERY_OPENMP_TARGET set to this GPU, and run with the libomptarget of the Clang "
    "that built Orrery; LIBOMPTARGET_INFO=-1 shows what it finds";

std::string name_of_runtime(const Run& run) {
  if (run.runtime != Runtime::mpp) return std::string(name_of(run.runtime));
  return run.variant == Variant::llvm ? "llvm" : "proxy";
}

const char* remedy_for(const Run& run) {
  if (run.nodes > 1) return network_remedy;
  if (run.api == Api::openmp) return openmp_remedy;
  if (run.runtime == Runtime::starpu) {
    return "build StarPU with scripts/build-starpu, against the MPI and the GPU toolkit that "
           "Orrery uses, or leave it out with --runtime";
  }
  if (run.runtime == Runtime::mpp) {
    return "the launcher must start one process more than there are nodes, which for MPP is the "
           "head; leave MPP out with --runtime if it cannot";
  }
  return run.on_gpu() ? staging_remedy : launch_remedy;
}

/// An N-body in which every worker reads every other's bodies, and a stencil whose tasks are long
/// enough on a GPU that any scheduler should spread them.
std::vector<Run> both_workloads(const Run& layout) {
  Run nbody = layout;
  nbody.set(arguments::bodies, 4099);
  nbody.steps = 3;
  Run stencil = layout;
  stencil.workload = applications::taskgraph();
  stencil.set(arguments::pattern, Pattern::stencil_1d);
  stencil.set(arguments::width, 2 * workers_in_use(layout));
  stencil.steps = 20;
  stencil.set(arguments::output_bytes, 1L << 17);
  stencil.set(arguments::kernel, GraphKernel::compute_bound);
  stencil.set(arguments::iterations, layout.on_gpu() ? 1L << 19 : 1L << 10);
  return {completed(nbody), completed(stencil)};
}

std::vector<Run> force_kernels(Run layout) {
  layout.workload = applications::force_kernel();
  layout.set(arguments::bodies, 3001);
  std::vector<Run> runs;
  for (const Precision precision : {Precision::fp32, Precision::fp64}) {
    for (const Forces forces : {Forces::one_sided, Forces::symmetric}) {
      layout.set(arguments::precision, precision);
      layout.set(arguments::forces, forces);
      runs.push_back(completed(layout));
    }
  }
  return runs;
}

class SelftestPlanner {
 public:
  SelftestPlanner(const Resources& resources, const Installation& installation, Backends backends)
      : resources_(resources), installation_(installation), all_(backends == Backends::all) {}

  std::vector<Check> plan() {
    add_runtimes(DeviceKind::cpu, Api::hip, 1);
    const std::string& openmp = installation_.facts().openmp_target;
    const DeviceKind openmp_device = openmp == "host" ? DeviceKind::cpu : DeviceKind::gpu;
    const bool with_openmp = openmp == "host" || (openmp != "none" && resources_.gpus > 0);
    // A build may reach its GPUs through OpenMP alone.
    const bool with_hip = resources_.gpus > 0 && (installation_.facts().gpu_backend != "none" ||
                                                  !with_openmp || openmp == "host");
    if (with_hip) add_gpu_checks();
    if (with_openmp) add_runtimes(openmp_device, Api::openmp, 1);
    if (resources_.nodes < 2) return checks_;

    add_runtimes(DeviceKind::cpu, Api::hip, 2);
    if (with_hip) {
      checks_.push_back({fmt::format("gpu kernels, {} nodes", resources_.nodes),
                         force_kernels(layout_of({}, DeviceKind::gpu, resources_.nodes)),
                         kernel_remedy, "mpi on cpu, 2 nodes"});
      add_runtimes(DeviceKind::gpu, Api::hip, 2);
      add_direct_check(layout_of({}, DeviceKind::gpu, 2));
    }
    if (with_openmp) add_runtimes(openmp_device, Api::openmp, 2);
    return checks_;
  }

 private:
  /// A layout with every GPU of a node, or with two cores.
  Run layout_of(Run runtime, DeviceKind device, long nodes) const {
    runtime.device = device;
    runtime.nodes = nodes;
    runtime.workers_per_node = runtime.on_gpu() ? resources_.gpus : std::min(resources_.cores, 2L);
    if (runtime.runtime == Runtime::mpi) runtime.ranks_per_node = runtime.workers_per_node;
    return runtime;
  }

  static std::string name_of_check(const Run& run) {
    return fmt::format("{} on {}{}{}", name_of_runtime(run), name_of(run.device),
                       run.api == Api::openmp ? ", openmp" : "", run.nodes > 1 ? ", 2 nodes" : "");
  }

  /// The name of the simpler check that differs from this one in a single thing that could fail.
  static std::string prerequisite_of(Run run) {
    if (run.runtime != Runtime::mpi) {
      run.runtime = Runtime::mpi;
      if (run.nodes > 1) run.api = Api::hip;
      return name_of_check(run);
    }
    if (run.on_gpu() && run.api == Api::hip) {
      return run.nodes > 1 ? "mpi on cpu, 2 nodes" : "gpu kernels";
    }
    return "mpi on cpu";
  }

  bool can_run(const Run& run) const {
    if (run.variant == Variant::llvm) {
      return run.api == Api::openmp && (run.nodes == 1 || installation_.llvm_proxy());
    }
    if (run.api == Api::openmp && (!all_ || run.nodes > 1)) return false;
    return run.runtime != Runtime::starpu || !run.on_gpu() || resources_.starpu.has_gpu_workers;
  }

  void add_runtimes(DeviceKind device, Api api, long nodes) {
    for (const Run& runtime : resources_.runtimes) {
      Run layout = layout_of(runtime, device, nodes);
      layout.api = api;
      if (!can_run(layout)) continue;
      checks_.push_back({name_of_check(layout), both_workloads(layout), remedy_for(layout),
                         prerequisite_of(layout)});
    }
  }

  void add_gpu_checks() {
    Run layout = layout_of({}, DeviceKind::gpu, 1);
    checks_.push_back({"gpu kernels", force_kernels(layout), kernel_remedy, "mpi on cpu"});
    if (resources_.gpus > 1) {
      Run one_rank = layout;
      one_rank.ranks_per_node = 1;
      checks_.push_back({"peer copies", both_workloads(one_rank), peer_remedy, "gpu kernels"});
    }
    add_runtimes(DeviceKind::gpu, Api::hip, 1);
    layout.ranks_per_node = std::max(2L, layout.ranks_per_node);
    add_direct_check(layout);
  }

  void add_direct_check(Run layout) {
    if (!all_) return;
    const std::string staged = name_of_check(layout);
    layout.transfer = Transfer::direct;
    checks_.push_back({layout.nodes > 1 ? "gpu-aware mpi, 2 nodes" : "gpu-aware mpi",
                       both_workloads(layout), direct_remedy, staged, true});
  }

  const Resources& resources_;
  const Installation& installation_;
  bool all_;
  std::vector<Check> checks_;
};

}  // namespace

std::vector<Check> plan_selftest(const Resources& resources, const Installation& installation,
                                 Backends backends) {
  return SelftestPlanner(resources, installation, backends).plan();
}

}  // namespace orrery::calibrate
