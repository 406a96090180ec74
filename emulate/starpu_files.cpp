#include "emulate/starpu_files.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "scenarios/applications/application.hpp"
#include "scenarios/footprint.hpp"

namespace orrery::model::emulate {
namespace {

using scenarios::Direction;
using scenarios::Run;

constexpr int performance_model_version = 45;

Unit unit_of(const Run& run, long rank) {
  return {rank / run.ranks_per_node, run.device, rank * run.workers_per_rank()};
}

/// A task's time on a worker, by footprint: the kernel plus StarPU's overhead.
using Durations = std::map<std::uint32_t, double>;

double task_overhead_seconds(const FittedTestbed& testbed, const Unit& unit, long inputs) {
  return testbed.start_seconds(unit, false) +
         testbed.parameter(testbed.run().on_gpu() ? "starpu.gpu_task" : "starpu.cpu_task") +
         static_cast<double>(inputs) * testbed.parameter("starpu.input");
}

/// For each rank, the durations of its tasks in both the warm-up and the timed steps.
std::vector<Durations> durations_of(const FittedTestbed& testbed) {
  const Run& run = testbed.run();
  std::vector<Durations> durations(run.ranks());
  scenarios::Task task;
  for (const auto purpose : {scenarios::Purpose::warm_up, scenarios::Purpose::measure}) {
    const auto flow = run.workload->task_flow({run, purpose});
    for (long step = 0, steps = flow->steps().count; step < steps; ++step) {
      const long parts = flow->gathered(step).size();
      for (long index = 0, tasks = flow->size(step); index < tasks; ++index) {
        flow->describe(step, index, task);
        const long rank = flow->owner(task.output());
        const long inputs = task.inputs() + parts;
        const auto [entry, is_new] = durations[rank].try_emplace(footprint_of(task.call, inputs));
        if (!is_new) continue;
        const Unit unit = unit_of(run, rank);
        const long gathering_copies = run.on_gpu() && parts > 1 ? parts : 0;
        entry->second = static_cast<double>(gathering_copies) * testbed.start_seconds(unit, true) +
                        testbed.call_seconds(unit, task.call) +
                        task_overhead_seconds(testbed, unit, inputs);
      }
    }
  }
  return durations;
}

/// A history-based StarPU model for each GPU, or one for all cores, without regressions.
std::string performance_model(const Run& run, const Durations& durations) {
  constexpr int samples = 1000;
  const long devices = run.on_gpu() ? run.workers_per_rank() : 1;
  std::string text = fmt::format("{}\n{}\n", performance_model_version, devices);
  for (long device = 0; device < devices; ++device) {
    text += fmt::format("# one device: its type, number and cores\n1\n{}\n{}\n1\n",
                        run.on_gpu() ? 1 : 0, device);
    text += fmt::format("# one implementation, and its entries\n1\n{}\n", durations.size());
    text += "0\t0\t0\t0\tnan\tnan\t0\t0\t0\nnan\tnan\tnan\n0\n";
    text += "# footprint, size, flops, mean and deviation in us, sum, sum of squares, samples\n";
    for (const auto& [footprint, seconds] : durations) {
      const double mean = seconds * 1e6;
      text += fmt::format("{:08x}\t1\t0\t{}\t0\t{}\t{}\t{}\n", footprint, mean, samples * mean,
                          samples * mean * mean, samples);
    }
  }
  return text;
}

/// The number of a rank's memories: the host's, numbered 0, and then one for each GPU.
long memories(const Run& run) { return run.on_gpu() ? 1 + run.workers_per_rank() : 1; }

platforms::InnerLink bus(const FittedTestbed& testbed, long rank, long from, long to) {
  constexpr long sample_bytes = 1L << 30;
  const Direction direction = from == 0 ? Direction::to_device
                              : to == 0 ? Direction::to_host
                                        : Direction::between_devices;
  const Unit unit = unit_of(testbed.run(), rank);
  const double latency_seconds = testbed.copy_seconds(unit, direction, 0);
  return {sample_bytes / (testbed.copy_seconds(unit, direction, sample_bytes) - latency_seconds),
          latency_seconds};
}

void write_bus_files(const FittedTestbed& testbed, long rank, const std::string& stem) {
  std::string latencies_us;
  std::string megabytes_per_second;
  const long count = memories(testbed.run());
  for (long from = 0; from < count; ++from) {
    for (long to = 0; to < count; ++to) {
      const auto link = from == to ? platforms::InnerLink{} : bus(testbed, rank, from, to);
      latencies_us += fmt::format("{}\t", link.latency_seconds * 1e6);
      megabytes_per_second += fmt::format("{}\t", link.bytes_per_second * 1e-6);
    }
    // StarPU drops the last number of a row, and the last row.
    latencies_us += "nan\n";
    megabytes_per_second += "nan\n";
  }
  write_file(
      stem + ".config",
      fmt::format("{} # Number of CPUs\n1 # Number of NUMA nodes\n{} # Number of CUDA devices\n",
                  testbed.run().workers_per_rank(), count - 1));
  write_file(stem + ".latency", latencies_us + "nan\n");
  write_file(stem + ".bandwidth", megabytes_per_second + "nan\n");
}

/// Hosts for the rank's main thread, memory and workers, and a link each way between memories.
std::string zone_of(const FittedTestbed& testbed, long rank) {
  const Run& run = testbed.run();
  const std::string zone = fmt::format("StarPU-MPI{}", rank);
  std::string xml = fmt::format(R"(<zone id="{}" routing="Full">)", zone);
  const auto add_host = [&](const std::string& name) {
    xml +=
        fmt::format(R"(<host id="{}-{}" speed="{}f"><prop id="model" value="emulated"/>)"
                    R"(<prop id="memsize" value="{}"/><prop id="memcpy_peer" value="1"/></host>)",
                    zone, name, starpu_worker_flops_per_second, 1L << 40);
  };
  const auto memory = [](long index) {
    return index == 0 ? "RAM" : fmt::format("CUDA{}", index - 1);
  };
  add_host("MAIN");
  for (long index = 0; index < run.workers_per_rank(); ++index)
    add_host(fmt::format("CPU{}", index));
  for (long index = 0; index < memories(run); ++index) add_host(memory(index));
  std::string routes;
  for (long from = 0; from < memories(run); ++from) {
    for (long to = 0; to < memories(run); ++to) {
      if (from == to) continue;
      const std::string name = fmt::format("{}-{}-{}", zone, memory(from), memory(to));
      const platforms::InnerLink link = bus(testbed, rank, from, to);
      xml += fmt::format(R"(<link id="{}" bandwidth="{}Bps" latency="{}s"/>)", name,
                         link.bytes_per_second, link.latency_seconds);
      routes += fmt::format(
          R"(<route src="{0}-{1}" dst="{0}-{2}" symmetrical="NO"><link_ctn id="{3}"/></route>)",
          zone, memory(from), memory(to), name);
    }
  }
  return xml + routes + "</zone>";
}

std::string with_zones(const std::string& platform_xml, const std::string& zones) {
  pugi::xml_document document;
  if (!document.load_string(platform_xml.c_str(), pugi::parse_full)) {
    throw std::logic_error("a checked platform is not XML");
  }
  pugi::xml_node platform = document.child("platform");
  pugi::xml_node all = platform.append_child("zone");
  all.append_attribute("id") = "StarPU-MPI";
  all.append_attribute("routing") = "None";
  for (const pugi::xpath_node& own : platform.select_nodes("*[not(self::config)]")) {
    if (own.node() != all) all.append_move(own.node());
  }
  if (!all.append_buffer(zones.data(), zones.size())) throw std::logic_error("a zone is not XML");
  std::ostringstream text;
  document.save(text);
  return text.str();
}

}  // namespace

std::string prepare_starpu(const FittedTestbed& testbed, const TemporaryFolder& folder) {
  const Run& run = testbed.run();
  const std::vector<Durations> durations = durations_of(testbed);
  std::string host_names;
  std::string zones;
  for (long rank = 0; rank < run.ranks(); ++rank) {
    const std::string host = fmt::format("rank{}", rank);
    host_names += host + ' ';
    zones += zone_of(testbed, rank);
    write_bus_files(testbed, rank, folder / ("bus/" + host));
    write_file(folder / fmt::format("codelets/{}/{}.{}", performance_model_version,
                                    scenarios::task_model, host),
               performance_model(run, durations[rank]));
  }

  // Drop the user's STARPU_ settings, which are meant for real runs.
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view setting = *variable;
    if (setting.starts_with("STARPU_")) names.emplace_back(setting.substr(0, setting.find('=')));
  }
  for (const std::string& name : names) checked(::unsetenv(name.c_str()), "unset " + name);
  std::map<std::string, std::string> environment{{"STARPU_HOME", folder.path()},
                                                 {"STARPU_PERF_MODEL_DIR", folder.path()},
                                                 {"STARPU_MPI_HOSTNAMES", host_names},
                                                 {"STARPU_SILENT", "1"}};
  // Turn off StarPU-SimGrid's own estimates, since the fitted costs replace them.
  for (const char* cost :
       {"CUDA_MALLOC", "CUDA_QUEUE", "TASK_SUBMIT", "TASK_PUSH", "FETCHING_INPUT"}) {
    environment[fmt::format("STARPU_SIMGRID_{}_COST", cost)] = "0";
  }
  for (const auto& [name, value] : environment) {
    checked(::setenv(name.c_str(), value.c_str(), 1), "set " + name);
  }
  return with_zones(testbed.platform().xml(), zones);
}

}  // namespace orrery::model::emulate
