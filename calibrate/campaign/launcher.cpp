#include "calibrate/campaign/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/names.hpp"
#include "scenarios/threads.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

constexpr const char* llvm_proxy = "llvm-offload-mpi-proxy-device";

bool has_head(const Run& run) { return run.runtime == scenarios::Runtime::mpp; }
bool is_llvm(const Run& run) { return run.variant == scenarios::Variant::llvm; }
long processes(const Run& run) { return run.ranks() + (has_head(run) ? 1 : 0); }

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace

Launcher::Launcher(LauncherOptions options)
    : options_(std::move(options)),
      allocation_(find_allocation(options_.hosts)),
      installation_(options_.program_folder),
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
  // A library that comes without a launcher, such as Cray's, relies on Slurm's.
  if (allocation_.in_slurm && (facts.mpiexec.ends_with("srun") || facts.mpiexec.empty())) {
    return Kind::srun;
  }
  return facts.mpi_library.starts_with("Open MPI") ? Kind::openmpi : Kind::mpich;
}

bool Launcher::has_llvm_plugin() { return find_in_path(llvm_proxy).has_value(); }

void Launcher::check(const Run& run) const {
  scenarios::refuse_model_only(run);
  installation_.program_for(run);
  // A user's own command may find nodes by itself, and so does srun outside a job.
  const bool finds_nodes =
      allocation_.hosts.empty() && (kind_ == Kind::shell || kind_ == Kind::srun);
  if (!finds_nodes && nodes_needed(run) > allocation_.nodes()) {
    throw InputError(fmt::format(
        "the run needs {} nodes and {} has {}; measure inside a larger allocation (--sbatch writes "
        "the script), name hosts with --hosts, or use `orrery predict`",
        nodes_needed(run), allocation_.source, allocation_.nodes()));
  }
  if (!is_llvm(run)) return;
  if (!has_llvm_plugin() && nodes_needed(run) > 1) {
    throw InputError(fmt::format(
        "variant=llvm on several nodes needs LLVM's plugin, and {} is not in PATH; install it, or "
        "use variant=proxy",
        llvm_proxy));
  }
  if (has_llvm_plugin() && (kind_ == Kind::srun || kind_ == Kind::shell)) {
    throw InputError(
        "variant=llvm starts two programs in one job; use --launcher openmpi or mpich");
  }
}

std::string Launcher::mpiexec() const {
  const Installation::Facts& facts = installation_.facts();
  const bool is_own = facts.mpi_library.starts_with("Open MPI") == (kind_ == Kind::openmpi);
  return is_own && ::access(facts.mpiexec.c_str(), X_OK) == 0 ? facts.mpiexec : "mpiexec";
}

std::string Launcher::hosts_of(const Run& run, const std::string& suffix) const {
  std::vector<std::string> hosts = allocation_.hosts;
  hosts.resize(std::min<std::size_t>(hosts.size(), nodes_needed(run)));
  for (std::string& host : hosts) host += suffix;
  return fmt::format("{}", fmt::join(hosts, ","));
}

// Ranks fill one node after another. MPP has one proxy a node and is dealt round the nodes, so
// that its head, the last rank, comes back to the first node or gets the one left over.
// Launchers bind nothing: the programs take their own cores and GPUs, the same way under all.
std::vector<std::string> Launcher::placement(const Run& run) const {
  const bool named = !allocation_.hosts.empty();
  std::vector<std::string> words;
  if (kind_ == Kind::openmpi) {
    words = {mpiexec(),   "--oversubscribe",
             "--bind-to", "none",
             "--map-by",  has_head(run) ? "node" : fmt::format("ppr:{}:node", run.ranks_per_node)};
    // With fewer slots than ranks, Open MPI makes waiting ranks yield their cores.
    const std::string slots = fmt::format(":{}", allocation_.cores_per_node);
    if (named) append(words, {"--host", hosts_of(run, slots)});
    // The other launchers pass on the whole environment.
    if (!environment_text(gpu_shapes_variable).empty()) append(words, {"-x", gpu_shapes_variable});
  } else if (kind_ == Kind::mpich) {
    words = {mpiexec(), "-bind-to", "none", "-ppn", std::to_string(run.ranks_per_node)};
    if (named) append(words, {"-hosts", hosts_of(run)});
  } else {
    words = {"srun",
             fmt::format("--nodes={}", nodes_needed(run)),
             has_head(run) ? "--distribution=cyclic"
                           : fmt::format("--ntasks-per-node={}", run.ranks_per_node),
             "--overcommit",
             "--cpu-bind=none",
             "--kill-on-bad-exit"};
  }
  append(words, options_.arguments);
  return words;
}

std::string Launcher::shell_command(const Run& run) const {
  std::string command = options_.launcher;
  replace_all(command, "{ranks}", std::to_string(processes(run)));
  replace_all(command, "{nodes}", std::to_string(nodes_needed(run)));
  replace_all(command, "{ranks_per_node}", std::to_string(run.ranks_per_node));
  replace_all(command, "{hosts}", allocation_.hosts.empty() ? "localhost" : hosts_of(run));
  replace_all(command, "{program}", "\"$@\"");
  return command;
}

ProcessRequest Launcher::command(std::vector<scenarios::Request> requests) const {
  for (scenarios::Request& request : requests) request.bind = !options_.unbound;
  const Run& run = requests.front().run;
  ProcessRequest process;
  std::vector<std::string>& words = process.arguments;
  if (is_llvm(run)) {
    if (has_llvm_plugin()) {
      words = placement(run);
      append(words, {"-n", std::to_string(run.nodes), llvm_proxy, ":", "-n", "1"});
    }
  } else if (kind_ == Kind::shell) {
    words = {"sh", "-c", shell_command(run), "sh"};
  } else {
    words = placement(run);
    append(words, {"-n", std::to_string(processes(run))});
  }
  words.push_back(installation_.program_for(run).string());
  append(words, scenarios::to_arguments(requests));
  if (::geteuid() == 0) {
    process.environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                           {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
  }
  return process;
}

std::string launch_key(const Run& run) {
  using scenarios::name_of;
  std::string key = fmt::format("{} {}x{}", name_of(run.runtime), run.nodes, run.ranks_per_node);
  if (run.api == scenarios::Api::openmp) key += " openmp";
  if (run.runtime == scenarios::Runtime::mpi) return starts_threads(run) ? key + " threads" : key;
  // These runtimes start their workers once.
  key += fmt::format(" {} {}", run.workers_per_node, name_of(run.device));
  if (!has_head(run)) return key + " " + run.scheduler;
  return key + fmt::format(" {} {}", is_llvm(run) ? "llvm" : "proxy", name_of(run.head));
}

long nodes_needed(const Run& run) {
  return run.nodes + (has_head(run) && run.head == scenarios::Head::own ? 1 : 0);
}

std::string shell_words(const std::vector<std::string>& words) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=/.,:").find(letter) != std::string::npos;
  };
  std::vector<std::string> quoted = words;
  for (std::string& word : quoted) {
    if (!word.empty() && std::ranges::all_of(word, plain)) continue;
    replace_all(word, "'", "'\\''");
    word = "'" + word + "'";
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace orrery::calibrate
