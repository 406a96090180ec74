#include <cstdlib>

#include <fmt/format.h>

#include "real/mpi/placement.hpp"
#include "real/mpi/results.hpp"
#include "real/mpi/world.hpp"
#include "real/passes.hpp"
#include "real/starpu/interpreter.hpp"
#include "scenarios/applications/application.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/process.hpp"

namespace orrery::real::starpu {
namespace {

void set_variable(const char* name, const std::string& value, bool overrule_user) {
  checked(setenv(name, value.c_str(), overrule_user ? 1 : 0), std::string("setting ") + name);
}

/// Sets the options that StarPU takes only from the environment.
void prepare_environment(const std::filesystem::path& sampling, bool bind) {
  set_variable("STARPU_HOME", sampling, true);
  set_variable("STARPU_PERF_MODEL_DIR", sampling, true);
  set_variable("STARPU_PERF_MODEL_PATH", sampling, true);
  set_variable("STARPU_MPI_CACHE", "1", true);
  set_variable("STARPU_CALIBRATE_MINIMUM", "1", false);
  set_variable("STARPU_SILENT", "1", false);
  set_variable("STARPU_WORKERS_GETBIND", "1", false);
  set_variable("STARPU_WORKERS_NOBIND", bind ? "0" : "1", true);
  set_variable("STARPU_MPI_NOBIND", bind ? "0" : "1", true);
  // Bounds the memory of a long run.
  set_variable("STARPU_LIMIT_MAX_SUBMITTED_TASKS", "100000", false);
  set_variable("STARPU_LIMIT_MIN_SUBMITTED_TASKS", "90000", false);
}

/// What `orrery` must know before it can plan runs for this program.
int describe_build() {
#if defined(STARPU_USE_HIP) || defined(STARPU_USE_CUDA)
  constexpr bool has_gpu_workers = true;
#else
  constexpr bool has_gpu_workers = false;
#endif
  fmt::print("starpu_library={}\nstarpu_gpu_workers={}\n", linked_version().name(),
             has_gpu_workers);
  return 0;
}

constexpr std::string_view bus_flag = "--measure-bus";

int measure_bus(const std::filesystem::path& sampling) try {
  prepare_environment(sampling, false);
  if (starpu_init(nullptr) != 0) return 1;
  starpu_shutdown();
  std::_Exit(0);  // At a normal exit, OpenMP would clean up a context that is gone.
} catch (const std::exception& error) {
  return report_failure(error);
}

/// StarPU resets the GPUs after it has measured the bus, which would destroy OpenMP's context and
/// kernels. So with OpenMP a child process does the measuring.
void measure_bus_in_child(const TemporaryFolder& sampling) {
  output_of(run_process({{running_program(), std::string(bus_flag), sampling.path()}}),
            "measuring StarPU's bus");
}

std::optional<Result> measure(const Request& request, const TemporaryFolder& sampling) {
  const scenarios::Run& run = request.run;
  if (run.runtime != scenarios::Runtime::starpu) {
    throw InputError("this program runs runtime=starpu only; `orrery measure` picks the right one");
  }
  mpi::require_ranks(run.ranks());
  // Besides its workers, a rank has one thread that inserts tasks and one that communicates.
  static const long cores = this_machine().cores();
  const bool crowded = cores < run.ranks_per_node * (run.workers_per_rank() + 2);
  mpi::take_place_on_node(request);
  prepare_environment(sampling.path(), request.bind && !crowded);

  // The bus is measured once per launch, but task times must not carry over between requests.
  std::filesystem::remove_all(sampling.path() / "codelets");

  const scenarios::Instance instance = instance_of(request);
  const std::unique_ptr<Contents> contents = contents_of(instance);
  Result own;
  CpuUse cpu_use;
  std::map<Handle, Bytes> values;
  {
    Session session(request, crowded);
    values = interpret(session, *contents);
    own = std::move(session.result);
    cpu_use = session.cpu_use;
  }
  own.lost_cpu_share = mpi::combined(cpu_use, MPI_COMM_WORLD);
  own.libraries = mpi::library_version() + "; " + own.libraries;
  own.answer = mpi::check_results(*contents, *run.workload->task_flow(instance),
                                  [&](Handle handle) { return std::move(values.at(handle)); });
  return mpi::combined(std::move(own), MPI_COMM_WORLD);
}

}  // namespace
}  // namespace orrery::real::starpu

int main(int argc, char** argv) {
  using namespace orrery;
  if (argc == 2 && argv[1] == std::string_view("--describe")) return real::starpu::describe_build();
  if (argc == 3 && argv[1] == real::starpu::bus_flag) return real::starpu::measure_bus(argv[2]);
  std::unique_ptr<TemporaryFolder> sampling;
  return real::mpi::run_mpi_program(argc, argv, MPI_THREAD_SERIALIZED, [&](const auto& request) {
    // A local owns the folder meanwhile, so that a failure removes it before the job is aborted.
    std::unique_ptr<TemporaryFolder> folder = std::move(sampling);
    if (!folder) {
      folder = std::make_unique<TemporaryFolder>();
      if (request.run.api == scenarios::Api::openmp) real::starpu::measure_bus_in_child(*folder);
    }
    auto result = real::starpu::measure(request, *folder);
    sampling = std::move(folder);
    return result;
  });
}
