#include <fmt/format.h>

#include "model/costs/parameter_names.hpp"
#include "model/model.hpp"
#include "model/simulation/batch.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

TEST(EditedModel, WhatWouldNotDoAsItSeemsIsRefused) {
  const std::string shipped = model_text(model::read_model("h200"));
  EXPECT_EQ(model::parse_model(shipped, "m.json").warnings(), std::vector<std::string>{});
  const auto added = [](const char* name, double value, const char* unit) {
    return fmt::format(
        R"("parameters": [{{"name":"{}","value":{},"unit":"{}","log_sd":0,"kind":"cost","origin":"assumed"}},)",
        name, value, unit);
  };
  const std::string list = R"("parameters": [)";
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {list, added("mpp.llvm.wake", 7, "ms"),
            "m.json: parameter mpp.llvm.wake: its unit 'ms' is not converted, so the value would "
            "count "
            "as 7 s"},
           {list, added("gpu.hip.compute_bound.floor", 7, "ns"), "would count as 7 s"},
           {list, added("mpi.recieve", 1, "s"), "did you mean 'mpi.receive'?"},
           {list, added("mpi.send", 1, "s"), "mpi.send is given twice"},
           {list, added("network.from_64.efficiency", 80, "ratio"), "is impossible"},
           {"one_sided.pair\",\"value", "one_side.pair\",\"value", "was removed or renamed"},
           {list, R"("rule": [], )" + list, "/rule is no part of a model"},
           {R"("log_sd":)", R"("value":1,"log_sd":)", "the key value is given twice"}}) {
    std::string text = shipped;
    text.replace(text.find(from), from.size(), to);
    EXPECT_TRUE(contains(refusal([&] { model::parse_model(text, "m.json"); }), message));
  }
}

TEST(EditedModel, EveryParameterThatASimulationAsksForIsKnown) {
  const platforms::Platform platform = platforms::Platform::read("mi210");
  std::vector<scenarios::Run> runs;
  const char* const under_the_plugin =
      "taskgraph kernel=memory_bound scratch_bytes=64 iterations=1 runtime=mpp variant=llvm "
      "pattern=stencil_1d";
  for (const char* where : {"device=cpu", "device=gpu", "device=gpu api=openmp"}) {
    for (const char* what :
         {"nbody bodies=999", "nbody bodies=999 runtime=starpu", "nbody bodies=999 runtime=mpp",
          under_the_plugin, "taskgraph variant=bulk_synchronous kernel=busy_wait iterations=9",
          "cholesky tiles=3 tile_size=64", "alltoall bytes=64", "bcast bytes=64 library=mpich"})
      runs.push_back(run_of(fmt::format("workload={} nodes=2 {}", what, where)));
  }
  runs.push_back(run_of("workload=allreduce bytes=64 nodes=2 device=gpu library=nccl"));
  runs.push_back(run_of("workload=taskgraph kernel=sleep iterations=9"));
  for (const model::Outcome& outcome :
       simulate_all(model::CostModel::assumed_for(platform), platform, runs,
                    {.with_idle_parameters = true})) {
    for (const auto& [parameter, seconds] : outcome.influences)
      EXPECT_EQ(mistake_in(parameter), std::nullopt) << parameter.name;
  }
}

}  // namespace
}  // namespace orrery::testing
