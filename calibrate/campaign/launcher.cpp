#include "calibrate/campaign/launcher.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/campaign/slurm_job.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/names.hpp"
#include "scenarios/threads.hpp"
#include "scenarios/variables.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

bool has_head(const Run& run) { return run.runtime == scenarios::Runtime::mpp; }
bool is_llvm(const Run& run) { return run.variant == scenarios::Variant::llvm; }
long gpus_a_node(const Run& run) { return run.on_gpu() ? run.workers_per_node : 0; }
long processes(const Run& run) { return run.ranks() + (has_head(run) ? 1 : 0); }

/// salloc leaves its command on the login node, which has none of the job's GPUs.
Words to_compute_node(const Allocation& allocation) {
  if (!allocation.in_slurm || !environment_text("SLURMD_NODENAME").empty()) return {};
  return {"srun", "--nodes=1", "--ntasks=1"};
}

void check_library(const Run& run, const Installation& installation) {
  using scenarios::Library;
  const Library asked = run[scenarios::arguments::library];
  require(!runs_as_kernels(asked),
          "Orrery's programs do not call NCCL or RCCL; run nccl-tests or rccl-tests, and use "
          "`orrery import`");
  const Installation::Facts& facts = installation.facts();
  // Open MPI's versions choose alike unless several nodes have several ranks.
  const bool chooses_alike =
      family_of(asked) == family_of(facts.library()) && (run.nodes == 1 || run.ranks_per_node == 1);
  require(facts.mpi_library.empty() || asked == facts.library() || chooses_alike,
          "the run has library={}, and the programs were built with {}; set library={}",
          name_of(asked), facts.mpi_library, name_of(facts.library()));
}

void check_collective(const Run& run, scenarios::CollectiveKind kind,
                      const Installation& installation) {
  check_library(run, installation);
  require(run[scenarios::arguments::bytes] % element_bytes_of(kind) == 0,
          "a real {} adds floats; make bytes a multiple of {}", name_of(kind),
          element_bytes_of(kind));
}

}  // namespace

Launcher::Launcher(LauncherOptions options)
    : options_(std::move(options)),
      allocation_(find_allocation(options_.hosts)),
      installation_(options_.program_folder, words_of(options_.prefix, "--prefix"),
                    to_compute_node(allocation_)),
      kind_(choose_kind()) {}

Launcher::Kind Launcher::choose_kind() const {
  if (options_.launcher.find("{program}") != std::string::npos) return Kind::shell;
  std::string name = normalized_name(options_.launcher);
  std::erase(name, '_');
  if (name == "openmpi") return Kind::openmpi;
  if (name == "mpich") return Kind::mpich;
  if (name == "srun") return Kind::srun;
  if (name != "auto") {
    throw InputError(fmt::format(
        "unknown launcher '{}'; give auto, openmpi, mpich, srun, or a command with {{program}} in "
        "it, such as 'mpirun -np {{ranks}} {{program}}'",
        options_.launcher));
  }
  const Installation::Facts& facts = installation_.facts();
  // A library that comes without a launcher, such as Cray's, relies on Slurm's. So does one whose
  // launcher is only inside a container.
  const bool has_own = !facts.mpiexec.empty() && !facts.mpiexec.ends_with("srun") &&
                       (::access(facts.mpiexec.c_str(), X_OK) == 0 || find_in_path("mpiexec"));
  if (allocation_.in_slurm && !has_own) return Kind::srun;
  return facts.mpi_library.starts_with("Open MPI") ? Kind::openmpi : Kind::mpich;
}

std::string Launcher::name() const {
  return kind_ == Kind::shell ? options_.launcher : kind_ == Kind::srun ? "srun" : mpiexec();
}

void Launcher::check(const Run& run) const {
  scenarios::refuse_model_only(run);
  installation_.program_for(run);
  if (const auto kind = scenarios::collective_of(run)) check_collective(run, *kind, installation_);
  if (run.is_described()) check_library(run, installation_);
  // A user's own command may find nodes by itself, and so does srun outside a job.
  const bool finds_nodes =
      allocation_.hosts.empty() && (kind_ == Kind::shell || kind_ == Kind::srun);
  if (!finds_nodes && run.all_nodes() > allocation_.nodes()) {
    throw InputError(fmt::format(
        "the run needs {} nodes and {} has {}; measure inside a larger allocation (--sbatch writes "
        "the script), name hosts with --hosts, or use `orrery predict`",
        run.all_nodes(), allocation_.source, allocation_.nodes()));
  }
  if (is_llvm(run) && !installation_.llvm_proxy() && run.all_nodes() > 1) {
    throw InputError(fmt::format(
        "variant=llvm on several nodes needs LLVM's plugin, and {} is not in PATH; install it, or "
        "use variant=proxy",
        llvm_proxy_name));
  }
}

std::string Launcher::mpiexec() const {
  const Installation::Facts& facts = installation_.facts();
  const bool is_own = facts.mpi_library.starts_with("Open MPI") == (kind_ == Kind::openmpi);
  return is_own && ::access(facts.mpiexec.c_str(), X_OK) == 0 ? facts.mpiexec : "mpiexec";
}

std::string Launcher::host_list(scenarios::Range nodes) const {
  // With fewer slots than ranks, Open MPI makes waiting ranks yield their cores.
  const std::string slots =
      kind_ == Kind::openmpi ? fmt::format(":{}", allocation_.cores_per_node) : "";
  Words hosts;
  for (long node = nodes.first; node < nodes.end; ++node) {
    if (node < std::ssize(allocation_.hosts)) hosts.push_back(allocation_.hosts[node] + slots);
  }
  return fmt::format("{}", fmt::join(hosts, ","));
}

// Ranks fill one node after another. MPP has one proxy per node and is placed round-robin, so that
// its head, the last rank, wraps to the first node or gets the spare one. Launchers bind nothing:
// the programs choose their own cores and GPUs, the same way under every launcher.
Words Launcher::launcher_words(const Run& run) const {
  Words words;
  if (kind_ == Kind::srun && !allocation_.in_slurm) {
    words = salloc_words(run.all_nodes(), gpus_a_node(run), options_.arguments);
  }
  words.push_back(name());
  if (kind_ == Kind::openmpi) {
    append(words, {"--oversubscribe", "--bind-to", "none", "--map-by",
                   has_head(run) ? "node" : fmt::format("ppr:{}:node", run.ranks_per_node)});
    // The other launchers pass on the whole environment.
    for (const char* name : {scenarios::gpu_shapes_variable, scenarios::gpu_aware_mpi_variable}) {
      if (!environment_text(name).empty()) append(words, {"-x", name});
    }
  } else if (kind_ == Kind::mpich) {
    append(words, {"-bind-to", "none", "-ppn", std::to_string(run.ranks_per_node)});
    if (!allocation_.hosts.empty()) append(words, {"-hosts", host_list({0, run.all_nodes()})});
  } else {
    append(words, {fmt::format("--nodes={}", run.all_nodes()),
                   has_head(run) ? "--distribution=cyclic"
                                 : fmt::format("--ntasks-per-node={}", run.ranks_per_node),
                   "--overcommit", "--cpu-bind=none", "--kill-on-bad-exit"});
  }
  append(words, options_.arguments);
  return words;
}

// Open MPI places each program of a job from the first host on, unless each has its own hosts.
Words Launcher::ranks_on(scenarios::Range nodes, long ranks) const {
  Words words;
  if (kind_ == Kind::openmpi && !allocation_.hosts.empty()) words = {"--host", host_list(nodes)};
  append(words, {"-n", std::to_string(ranks)});
  return words;
}

std::string Launcher::shell_command(const Run& run) const {
  std::string command = options_.launcher;
  replace_all(command, "{ranks}", std::to_string(processes(run)));
  replace_all(command, "{nodes}", std::to_string(run.all_nodes()));
  replace_all(command, "{ranks_per_node}", std::to_string(run.ranks_per_node));
  replace_all(command, "{hosts}",
              allocation_.hosts.empty() ? "localhost" : host_list({0, run.all_nodes()}));
  replace_all(command, "{program}", "\"$@\"");
  return command;
}

Words Launcher::started(const Run& run, const Words& program) const {
  Words words{"sh", "-c", shell_command(run), "sh"};
  if (kind_ != Kind::shell) {
    words = launcher_words(run);
    append(words, ranks_on({0, run.all_nodes()}, processes(run)));
  }
  append(words, installation_.prefix());
  append(words, program);
  return words;
}

// The head numbers all the devices that it finds, so it must find none of its own. The variables
// are set after the prefix, where a container cannot drop them.
Words Launcher::started_beside_proxies(const Run& run, const Words& program) const {
  const std::string no_host_devices = "OMPTARGET_DISABLE_HOST_PLUGIN=1";
  Words proxy{*installation_.llvm_proxy()};
  if (run.on_gpu()) proxy.insert(proxy.begin(), {"env", no_host_devices});
  Words head{"env", no_host_devices, "ROCR_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=",
             fmt::format("{}={}", scenarios::proxy_devices_variable,
                         run.on_gpu() ? installation_.facts().gpus : 0)};
  append(head, program);

  if (kind_ == Kind::srun || kind_ == Kind::shell) {
    // These launchers start a single program, so a script picks head or proxy by rank.
    Words chooser{"sh", "-c",
                  fmt::format(R"([ "{}" = {} ] && exec "$@"; exec {})",
                              "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PMIX_RANK:-$SLURM_PROCID}}}",
                              run.nodes, shell_words(proxy)),
                  "sh"};
    append(chooser, head);
    return started(run, chooser);
  }
  const long head_node = run.head == scenarios::HeadNode::own ? run.nodes : 0;
  Words words = launcher_words(run);
  for (const Words& part : {ranks_on({0, run.nodes}, run.nodes),
                            installation_.prefix(),
                            proxy,
                            {":"},
                            ranks_on({head_node, head_node + 1}, 1),
                            installation_.prefix(),
                            head}) {
    append(words, part);
  }
  return words;
}

ProcessRequest Launcher::command(std::vector<scenarios::Request> requests) const {
  for (scenarios::Request& request : requests) request.bind = !options_.unbound;
  // All requests launch alike, except for the GPUs to ask Slurm for, so take the one with most.
  const Run& run = std::ranges::max_element(requests, {}, [](const scenarios::Request& request) {
                     return gpus_a_node(request.run);
                   })->run;
  Words program{installation_.program_for(run)};
  append(program, scenarios::to_arguments(requests));
  ProcessRequest process;
  if (!is_llvm(run)) {
    process.arguments = started(run, program);
  } else if (installation_.llvm_proxy()) {
    process.arguments = started_beside_proxies(run, program);
  } else {
    process.arguments = installation_.prefix();
    append(process.arguments, program);
  }
  if (::geteuid() == 0) {
    process.environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                           {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
  }
  return process;
}

std::string launch_key(const Run& run) {
  using scenarios::name_of;
  std::string key = fmt::format("{} {}x{}", name_of(run.runtime), run.nodes, run.ranks_per_node);
  if (run.ranks() < run.nodes * run.ranks_per_node) key += fmt::format(" {}", run.ranks());
  if (run.api == scenarios::Api::openmp) key += " openmp";
  if (run.runtime == scenarios::Runtime::mpi) return starts_threads(run) ? key + " threads" : key;
  // These runtimes start their workers once per launch, so the workers are part of the key.
  key += fmt::format(" {} {}", run.workers_per_node, name_of(run.device));
  if (!has_head(run)) return key + " " + run.scheduler;
  return key + fmt::format(" {} {}", is_llvm(run) ? "llvm" : "proxy", name_of(run.head));
}

}  // namespace orrery::calibrate
