#pragma once

#include <nlohmann/json.hpp>

#include "scenarios/recording/recording.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The rows that a command prints.
inline nlohmann::json json_of(const Words& arguments) {
  const ProcessResult result = run_orrery(arguments + Words{"--format", "json"});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return nlohmann::json::parse(result.output);
}

/// The exit code of a script whose test cannot run here.
inline constexpr int unavailable = 77;

/// Records real programs, each into a folder of its own. `mpi` is openmpi or mpich.
class Recorded : public ::testing::Test {
 protected:
  static std::string program(const std::string& name, const std::string& mpi = "openmpi") {
    return build_dir() / "tests/record" / (name + '_' + mpi);
  }

  static bool has(const std::string& mpi) {
    return std::filesystem::exists(program("every_call", mpi));
  }

  static Words launcher(long ranks, const std::string& mpi = "openmpi") {
    return Words{"mpiexec." + mpi, "-n", std::to_string(ranks)} +
           (mpi == "mpich" ? Words() : Words{"--oversubscribe", "--bind-to", "none"});
  }

  static ProcessRequest request_for(const Words& arguments) {
    return {.arguments = arguments,
            .environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                            {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                            {"OMPI_MCA_mpi_yield_when_idle", "1"},
                            {"OMP_NUM_THREADS", "1"}},
            .timeout_seconds = 600};
  }

  /// Sets `out_`.
  Words record_command(const Words& launch, const Words& options = {}) {
    out_ = folder_ / ("recording-" + std::to_string(count_++));
    return Words{build_dir() / "orrery", "record", "--out", out_} + options + Words{"--"} + launch;
  }

  ProcessResult run_recorded(const Words& launch, const Words& options = {}) {
    return run_process(request_for(record_command(launch, options)));
  }

  recording::Recording record(const Words& launch, const Words& options = {}) {
    const ProcessResult result = run_recorded(launch, options);
    EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
    return recording::read_recording(out_);
  }

  /// Like ssh, it enters a host of the test network without the recorder's variables.
  std::string remote_shell() const {
    const std::string script =
        folder_.write("remote",
                      "#!/bin/bash\nunset LD_PRELOAD ${!OMPI_ORRERY@} ${!OMPI_MCA_orte_fork@} "
                      "${!PRTE_MCA_odls@}\nexec /run/enter-host \"$@\"\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    return script;
  }

  ProcessResult run_on_two_hosts(const Words& launch) {
    return run_process(request_for(Words{source_dir() / "scripts/test-network", "--hosts", "2"} +
                                   record_command(launch)));
  }

  /// One of the outside samples, compiled. Empty if its library is not installed.
  std::string built_sample(const std::string& name, const Words& flags) const {
    const Words command{"mpicc.openmpi", "-O2", shared_dir() / "samples/programs" / (name + ".c"),
                        "-o", folder_ / name};
    return run_process({.arguments = command + flags}).exit_code == 0 ? folder_ / name : "";
  }

  static Words lammps(long side, long steps) {
    return {"lmp",  "-in",   shared_dir() / "samples/programs/lj.in",
            "-var", "n",     std::to_string(side),
            "-var", "steps", std::to_string(steps),
            "-log", "none",  "-screen",
            "none"};
  }

  static bool has_lammps() {
    return run_process({.arguments = {"sh", "-c", "command -v lmp"}}).exit_code == 0;
  }

  const TemporaryFolder folder_;
  /// Of the last recording.
  std::string out_;

 private:
  int count_ = 0;
};

}  // namespace orrery::testing

#define SKIP_WITHOUT_MPI(mpi) \
  if (!has(mpi)) GTEST_SKIP() << (mpi) << " is not installed"
