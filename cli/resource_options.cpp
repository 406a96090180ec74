#include "cli/resource_options.hpp"

#include <algorithm>

#include "scenarios/names.hpp"

namespace orrery::cli {

using scenarios::Runtime;

void ResourceOptions::add_to(Command command) {
  command.option("--nodes N", nodes, "Nodes to use (default: the allocation's)")
      .within(1, platforms::max_nodes);
  command.option("--cores N", cores, "Cores of a node to use (default: all)").within(1, 1024);
  command.option("--gpus N", gpus, "GPUs of a node to use (default: all)").within(0, 1024);
  command
      .option("--runtime", runtimes,
              "Use only these runtimes beside MPI (default: all that are built)")
      .one_of({"mpi", "starpu", "mpp"});
}

bool ResourceOptions::names(Runtime runtime) const {
  return std::ranges::count(runtimes, name_of(runtime)) > 0;
}

calibrate::Resources ResourceOptions::resources(const calibrate::Launcher& launcher) const {
  const calibrate::Installation& installation = launcher.installation();
  calibrate::Resources resources{nodes.value_or(launcher.allocation().nodes()),
                                 cores.value_or(launcher.allocation().cores_per_node),
                                 gpus ? *gpus : installation.facts().gpus,
                                 {{}},
                                 gpus.has_value()};
  installation.program_for(resources.runtimes.front());
  for (const Runtime runtime : {Runtime::starpu, Runtime::mpp}) {
    const scenarios::Run run{.runtime = runtime};
    if (names(runtime)) {
      installation.program_for(run);
    } else if (!runtimes.empty() || !installation.has_program_for(run)) {
      continue;
    }
    resources.runtimes.push_back(run);
    const scenarios::Run llvm{.runtime = runtime, .variant = scenarios::Variant::llvm};
    if (runtime == Runtime::starpu) {
      resources.starpu = installation.starpu_facts();
    } else if (installation.has_program_for(llvm)) {
      resources.runtimes.push_back(llvm);
    }
  }
  return resources;
}

}  // namespace orrery::cli
