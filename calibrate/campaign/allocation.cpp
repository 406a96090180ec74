#include "calibrate/campaign/allocation.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <sstream>

#include <fmt/format.h>

#include "support/cpus.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  checked(::gethostname(name.data(), name.size() - 1), "read the host's name");
  return name.data();
}

/// The distinct names, in order. They go into launchers' command lines, so they must be plain.
std::vector<std::string> host_list(const std::string& text, char separator) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  std::vector<std::string> hosts;
  for (const std::string& field : split(text, separator)) {
    const std::string host(trimmed(field));
    if (host.empty() || std::ranges::count(hosts, host) > 0) continue;
    if (host.front() == '-' || !std::ranges::all_of(host, plain)) {
      throw InputError(fmt::format(
          "'{}' is not a host name; list whole names between commas, as in node1,node2", host));
    }
    hosts.push_back(host);
  }
  return hosts;
}

/// Slurm's CPUs are hardware threads, unless the site has made them cores.
long slurm_cpus_a_core(const std::string& host) {
  const ProcessResult node = run_process(
      {.arguments = {"sinfo", "--noheader", "--Node", "--nodes=" + host, "--format=%c %X %Y"},
       .timeout_seconds = 60});
  long cpus = 0;
  long sockets = 0;
  long cores_a_socket = 0;
  std::istringstream(node.output) >> cpus >> sockets >> cores_a_socket;
  return sockets * cores_a_socket > 0 ? std::max(1L, cpus / (sockets * cores_a_socket)) : 1;
}

void read_slurm_job(Allocation& allocation) {
  allocation.source = "Slurm job " + environment_text("SLURM_JOB_ID");
  const ProcessResult names = run_process(
      {.arguments = {"scontrol", "show", "hostnames", environment_text("SLURM_JOB_NODELIST")},
       .timeout_seconds = 60});
  if (names.exit_code != 0) {
    throw InputError(fmt::format("cannot list the nodes of {}: {}; name them with --hosts",
                                 allocation.source, trimmed(names.errors)));
  }
  allocation.hosts = host_list(names.output, '\n');
  // Such as 64(x3),32: the first group's count.
  const std::string cpus = environment_text("SLURM_JOB_CPUS_PER_NODE");
  const auto count = to_number(cpus.substr(0, cpus.find_first_of("(,")));
  if (count && !allocation.hosts.empty()) {
    allocation.cores_per_node =
        std::max(1L, static_cast<long>(*count) / slurm_cpus_a_core(allocation.hosts.front()));
  }
}

}  // namespace

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Allocation find_allocation(const std::string& hosts) {
  // A label that stays the same when a job is resumed on other nodes.
  std::string cluster = environment_text("SLURM_CLUSTER_NAME");
  if (cluster.empty()) cluster = environment_text("PBS_O_HOST");
  Allocation allocation{.source = "this machine",
                        .machine = cluster.empty() ? host_name() : cluster,
                        .cores_per_node = physical_cores(usable_cpus()),
                        .in_slurm = !environment_text("SLURM_JOB_NODELIST").empty()};
  const std::string listed = hosts.empty() ? environment_text("ORRERY_HOSTS") : hosts;
  const std::string node_file = environment_text("PBS_NODEFILE");
  if (!listed.empty()) {
    allocation.source = "the list of hosts";
    allocation.hosts = host_list(listed, ',');
  } else if (allocation.in_slurm) {
    read_slurm_job(allocation);
  } else if (!node_file.empty()) {
    allocation.source = "PBS job " + environment_text("PBS_JOBID");
    allocation.hosts = host_list(read_file(node_file, std::size_t{64} << 20), '\n');
  }
  return allocation;
}

}  // namespace orrery::calibrate
