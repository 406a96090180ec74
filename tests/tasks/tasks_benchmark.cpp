// Times the whole command on graphs of 100,000 tasks and 64 nodes, and fails past the limit.

#include "platforms/generate.hpp"
#include "support/process.hpp"
#include "support/statistics.hpp"
#include "tests/model/usage.hpp"
#include "tests/tasks/made_up.hpp"

int main() {
  using namespace orrery;
  constexpr double limit_seconds = 3;
  const TemporaryFolder folder;
  const std::string platform = folder.write(
      "platform.xml",
      platforms::new_platform({{"nodes", "64"}, {"cores", "16"}, {"topology", "fat-tree"}}).xml());
  testing::MadeUpRun chain{.bytes = 1 << 10};
  for (long task = 0; task < 100'000; ++task)
    chain.add("link", 1e-3, {{task, "R"}, {task + 1, "W"}});
  bool is_in_time = true;
  for (const auto& [name, run] : {std::pair("cholesky", testing::made_up_cholesky(84, 1 << 21)),
                                  {"stencil", testing::made_up_stencil(32, 98, 1 << 16)},
                                  {"chain", chain}}) {
    folder.write("data.rec", run.data);
    const std::string tasks = folder.write("tasks.rec", run.tasks);
    for (const std::string runtime : {"starpu", "mpi", "mpp"}) {
      const ProcessRequest request{{ORRERY_COMMAND, "predict", "--recording", tasks, "--platform",
                                    platform, "--set", "nodes=64", "--set", "workers_per_node=16",
                                    "--set", "runtime=" + runtime}};
      std::vector<double> seconds(3);
      for (double& each : seconds)
        each = testing::usage_of([&] { output_of(run_process(request), "orrery"); }).seconds;
      fmt::print("{}, {} tasks, under {}: {:.2f} s\n", name, run.count, runtime, median(seconds));
      is_in_time &= median(seconds) <= limit_seconds;
    }
  }
  return is_in_time ? 0 : 1;
}
