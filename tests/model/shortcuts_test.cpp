// The default engine on application files, against the same run with nothing folded.

#include "calibrate/posterior/posterior.hpp"
#include "tests/cli/answers.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"
#include "tests/model/generated.hpp"

namespace orrery::testing {
namespace {

using model::Fidelity;

const Fidelity whole_and_fair{.operations = std::nullopt, .sharing = model::Sharing::fair};

void expect_agreement(const Generated& made, const Fidelity& reference) {
  const InUse app(made.text);
  const platforms::Platform platform = made.platform();
  const model::CostModel costs = made.costs(platform);
  const std::vector runs{app.run(made.settings)};
  const model::Outcome quick = simulate_all(costs, platform, runs, {}).front();
  const model::Outcome whole = simulate_all(costs, platform, runs, reference).front();
  EXPECT_NEAR(quick.seconds / whole.seconds, 1, 0.03)
      << made.text << made.settings << " on " << made.topology.first << ": " << quick.method;
  EXPECT_NEAR(quick.amounts.message_bytes, whole.amounts.message_bytes,
              0.01 * whole.amounts.message_bytes);
}

class GeneratedFiles : public ::testing::TestWithParam<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, GeneratedFiles, ::testing::Range(0U, 10U));

// SimGrid's time grows with the square of the ranks, so the more ranks, the fewer steps.
TEST_P(GeneratedFiles, AgreeWithTheExactEngine) {
  expect_agreement({GetParam(), 40, 400}, Fidelity::exact(1));
  expect_agreement({10 + GetParam(), 128, 60}, Fidelity::exact(1));
  expect_agreement({20 + GetParam(), 512, 8}, Fidelity::exact(1));
}

TEST_P(GeneratedFiles, OfManyRanksAndStepsAgreeWithAllOfTheRun) {
  expect_agreement({30 + GetParam(), 512, 200}, whole_and_fair);
}

TEST(Doubt, OfFoldedNodesCoversTheWholeRun) {
  const InUse app(start_text("conjugate_gradient"));
  const model::Model model{.platform = platforms::new_platform(
                               {{"nodes", "512"}, {"cores", "32"}, {"topology", "fat-tree"}})};
  const std::vector runs{
      app.run("nodes=512 ranks_per_node=32 workers_per_node=32 steps=4 side=1024")};
  const calibrate::Prediction folded = calibrate::predict(model, model.platform, runs).front();
  const calibrate::Prediction whole =
      calibrate::predict(model, model.platform, runs, whole_and_fair).front();
  EXPECT_TRUE(contains(folded.outcome.method, "of 512 nodes"));
  EXPECT_EQ(whole.outcome.doubt, 0);
  EXPECT_NEAR(folded.outcome.seconds / whole.outcome.seconds, 1, folded.outcome.doubt);
}

class SmallSweeps : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Shipped, SmallSweeps,
                         ::testing::Values("nbody-strong", "nbody-weak", "mi210-nbody", "stencil"),
                         [](const auto& each) { return bare_name(each.param); });

TEST_P(SmallSweeps, AreTimedBySimgrid) {
  const nlohmann::json rows = answer_to("predict --model mi210 " + GetParam());
  EXPECT_GE(rows.size(), 9);
  for (const nlohmann::json& row : rows)
    EXPECT_TRUE(row["method"].get<std::string>().starts_with("simgrid")) << row;
}

class Templates : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Kinds, Templates, ::testing::ValuesIn(start_kinds()),
                         [](const auto& each) { return each.param; });

TEST_P(Templates, AreTimedBySimgridWithWhichFairSharingAgrees) {
  const InUse app(start_text(GetParam()));
  const auto platform =
      platforms::new_platform({{"nodes", "256"}, {"gpus", "4"}, {"topology", "fat-tree"}});
  const auto costs = model::CostModel::assumed_for(platform);
  std::vector<scenarios::Run> runs;
  for (const long nodes : {2, 16, 64, 256}) {
    for (const char* layout : {"device=cpu", "device=gpu ranks_per_node=4 workers_per_node=4"})
      runs.push_back(app.run(fmt::format("nodes={} steps=1000 {}", nodes, layout)));
  }
  const auto fair = simulate_all(costs, platform, runs, {.sharing = model::Sharing::fair});
  for (std::size_t i = 0; const model::Outcome& outcome : simulate_all(costs, platform, runs, {})) {
    EXPECT_TRUE(outcome.method.starts_with("simgrid")) << describe(runs[i]);
    EXPECT_NEAR(outcome.seconds / fair[i].seconds, 1, 0.02) << describe(runs[i]);
    ++i;
  }
}

/// A folder of the faults that users reported, the question, and the right time.
struct Fault {
  const char* folder;
  const char* question;
  double seconds;
};

TEST(ReportedFaults, GiveTheirRightResults) {
  SKIP_WITHOUT_SHARED_DATA();
  const auto seconds_of = [](const char* folder, const std::string& question) {
    const std::string path = shared_dir() / "samples/faults/simulation" / folder;
    return answer_to("predict " + fmt::format(fmt::runtime(question), path))[0]["predicted_seconds"]
        .get<double>();
  };
  for (const auto& [folder, question, seconds] : std::vector<Fault>{
           {"eager-chain",
            "--application {0}/eager.toml --platform {0}/p-flat.xml --no-noise --set nodes=48 "
            "--set steps=1000 --set b=60000",
            0.0783},
           {"folded-pipeline",
            "--application {0}/wave.toml --platform {0}/ft.xml --set nodes=16 --set "
            "ranks_per_node=16 --set steps=600",
            0.821},
           {"interior-ranks-unseen",
            "--application {0}/centre.toml --platform {0}/ft.xml --set nodes=4 --set "
            "ranks_per_node=16 --set steps=1000",
            25.71},
           {"moving-imbalance",
            "--application {0}/moving.toml --platform {0}/ft.xml --set nodes=16 --set "
            "ranks_per_node=16 --set steps=559",
            0.7156},
           {"overlap-shares-no-link",
            "--application {0}/ov.toml --platform {0}/p-flat.xml --set nodes=8192 --set steps=10",
            0.0712}}) {
    EXPECT_NEAR(seconds_of(folder, question) / seconds, 1, 0.01) << folder;
  }
  const std::string scatter =
      "--model h200 --platform {}/p-taper.xml --no-noise --set workload=reduce_scatter --set "
      "library=mpich --set nodes=256 --set bytes=16777216";
  EXPECT_NEAR(seconds_of("reduce-scatter-engines", scatter) /
                  seconds_of("reduce-scatter-engines", scatter + " --engine exact"),
              1, 0.03);
}

}  // namespace
}  // namespace orrery::testing
