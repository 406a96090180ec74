#include "scenarios/applications/cholesky.hpp"
#include "emulate/engine.hpp"
#include "real/workloads/cholesky/matrix.hpp"
#include "scenarios/applications/application.hpp"
#include "support/statistics.hpp"
#include "tests/model/machines.hpp"
#include "tests/real/expectations.hpp"

namespace orrery::testing {
namespace {

using namespace scenarios::arguments;

/// By Gaussian elimination of the whole matrix.
double log_determinant(long order) {
  std::vector<std::vector<double>> rows(order);
  for (long row = 0; row < order; ++row) {
    for (long column = 0; column < order; ++column)
      rows[row].push_back(real::matrix_element(row, column, order));
  }
  double sum = 0;
  for (long pivot = 0; pivot < order; ++pivot) {
    sum += std::log(rows[pivot][pivot]);
    for (long row = pivot + 1; row < order; ++row) {
      const double factor = rows[row][pivot] / rows[pivot][pivot];
      for (long column = pivot; column < order; ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  return sum;
}

platforms::Platform cluster() {
  return platforms::new_platform(
      {{"nodes", "16"}, {"cores", "8"}, {"gpus", "4"}, {"bandwidth", "100Gbps"}});
}

/// The real program's answer, and its counts against the closed form and the model's.
void expect_factorised(const std::string& layout, const Choices& options,
                       const std::string& program = "") {
  if (!ORRERY_HAS_OPENBLAS) GTEST_SKIP() << "built without OpenBLAS";
  const Runs runs = combinations(
      "workload=cholesky " + layout,
      {options, {"tiles=1 tile_size=9", "tiles=2 tile_size=1", "tiles=7 tile_size=13"}});
  const auto [results, failure] = launch_runs(runs, program, {{"ORRERY_PROXIES_SHARE_NODES", "1"}});
  ASSERT_EQ(failure, "");
  const auto outcomes = simulate_all(model::CostModel::assumed_for(cluster()), cluster(), runs, {});
  for (std::size_t index = 0; index < runs.size(); ++index) {
    SCOPED_TRACE(describe(runs[index]));
    const long side = runs[index][tiles];
    const Counts& counts = results[index].counts;
    EXPECT_NEAR(results[index].answer.value() / log_determinant(side * runs[index][tile_size]), 1,
                1e-13);
    EXPECT_EQ(counts.tasks, side * (side + 1) * (side + 2) / 6);
    EXPECT_EQ(outcomes[index].amounts.tasks, counts.tasks);
    EXPECT_EQ(outcomes[index].amounts.messages, counts.messages);
    EXPECT_EQ(outcomes[index].amounts.message_bytes, counts.message_bytes);
  }
}

TEST(Cholesky, UnderMpi) {
  expect_factorised("ranks_per_node=4", {"workers_per_node=8", "mode=blocking",
                                         "mode=persistent variant=bulk_synchronous"});
}

TEST(Cholesky, UnderMpiOnSeveralGpusARank) {
  expect_factorised("ranks_per_node=2 device=gpu workers_per_node=4",
                    {"transfer=staged", "transfer=direct"}, ORRERY_MOCK_GPU_PROGRAM);
}

TEST(Cholesky, UnderTheProxy) { expect_factorised("runtime=mpp nodes=3", {"workers_per_node=2"}); }

TEST(Cholesky, UnderStarpu) {
  if (!ORRERY_HAS_STARPU) GTEST_SKIP() << "built without StarPU";
  expect_factorised("runtime=starpu ranks_per_node=4 workers_per_node=8",
                    {"variant=implicit", "variant=explicit scheduler=dmdas"});
}

TEST(Cholesky, ALostTileFailsTheResidual) {
  if (!ORRERY_HAS_OPENBLAS) GTEST_SKIP() << "built without OpenBLAS";
  // The factor of the first diagonal tile reaches the other rank in the warm-up alone.
  const Launched launched =
      launch_runs({run_from("workload=cholesky tiles=2 tile_size=8 device=gpu ranks_per_node=2")},
                  ORRERY_MOCK_GPU_PROGRAM, {{"LOSE_COPY", "2"}});
  EXPECT_TRUE(contains(launched.failure, "wrong answer"));
}

TEST(Cholesky, TakesItsFlopsOnOneWorkerAndItsCriticalPathOnMany) {
  const auto platform = platforms::new_platform({{"nodes", "1"}, {"cores", "64"}});
  const Runs runs =
      combinations("workload=cholesky tiles=9 tile_size=100",
                   {{"runtime=mpi", "runtime=starpu", "runtime=starpu workers_per_node=64"}});
  std::map<std::string, double> rates;
  for (const char* kernel : {"gemm", "syrk", "trsm", "potrf"})
    rates[fmt::format("cpu.{}.flop", kernel)] = 1e-6;
  const auto outcomes =
      simulate_all(bare_costs(platform, runs, rates), platform, runs, {.seed = std::nullopt});
  EXPECT_NEAR(outcomes[0].seconds, 9 * 9 * 9 / 3.0, 1e-6);
  EXPECT_NEAR(outcomes[1].seconds, 9 * 9 * 9 / 3.0, 1e-6);
  // A potrf, a trsm and a gemm for each column but the last two, whose update is a syrk.
  EXPECT_NEAR(outcomes[2].seconds, 1 / 3.0 + 1 + 7 * (2 + 1) + 1 + 1 / 3.0, 1e-6);
}

TEST(Cholesky, TheModelAgreesWithTheEmulation) {
  if (!ORRERY_EMULATES_STARPU) GTEST_SKIP() << "built without ORRERY_STARPU_SIMGRID_PREFIX";
  const Runs runs = combinations(
      "workload=cholesky tiles=12 tile_size=512 workers_per_node=2",
      {{"runtime=mpi", "runtime=starpu", "runtime=starpu scheduler=dmdas", "runtime=mpp"},
       {"nodes=1", "nodes=4"}});
  const auto costs = model::CostModel::assumed_for(cluster());
  const auto outcomes = simulate_all(costs, cluster(), runs, {.seed = std::nullopt});
  const auto emulations = model::emulate::emulate_all(costs, cluster(), runs, std::nullopt,
                                                      build_dir() / "libexec/orrery");
  for (std::size_t index = 0; index < runs.size(); ++index) {
    EXPECT_NEAR(outcomes[index].seconds / emulations[index].seconds, 1, 0.07)
        << describe(runs[index]);
  }
}

TEST(Cholesky, RefusesByName) {
  const auto refusal_of = [](const std::string& settings) {
    return refusal(
        [&] { model::check_simulable(run_from("workload=cholesky " + settings), cluster(), {}); });
  };
  EXPECT_TRUE(contains(refusal_of("tiles=4"), "needs tile_size"));
  EXPECT_TRUE(contains(refusal_of("tiles=4 tile_size=8 steps=2"), "leave steps empty"));
  EXPECT_TRUE(contains(refusal_of("tiles=1000 tile_size=8"), "fewer and larger tasks"));
  EXPECT_TRUE(
      contains(launch_runs({run_from("workload=cholesky tiles=1000 tile_size=8000")}).failure,
               ORRERY_HAS_OPENBLAS ? "more than its memory" : "no kernels"));
}

}  // namespace
}  // namespace orrery::testing
