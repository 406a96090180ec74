#include <future>

#include "api/orrery/orrery.hpp"
#include "tests/cli/answers.hpp"

namespace orrery::testing {
namespace {

const std::string stored_recording = source_dir() / "tests/stored/f08acc4/two-ranks";

/// A program named `app`, with one size that is its work.
std::string application_with(const std::string& size) {
  return "name = 'app'\n[sizes]\n" + size + " = 1\n[[phase]]\nname = 'a'\nwork = '" + size +
         " / ranks'\n";
}

TEST(Api, TwoProgramsOfOneNameAreFittedAndAskedOnTwoThreads) {
  const TemporaryFolder folder;
  // Both scale ideally, and take that long for a unit of their size.
  const auto ask = [&](const std::string& size, const std::string& other, int unit_seconds) {
    std::string timings = "nodes," + size + ",seconds\n";
    for (const int nodes : {1, 2, 4})
      timings +=
          std::to_string(nodes) + ",1000," + std::to_string(1000 * unit_seconds / nodes) + '\n';
    const Predictor own = Predictor::fit({folder.write(size + ".csv", timings)}, "mi210",
                                         folder.write(size + ".toml", application_with(size)));
    for (int round = 0; round < 20; ++round) {
      const Question question{{"workload", "app"}, {"nodes", "2"}, {size, "1200"}};
      EXPECT_NEAR(own.predict(question).seconds / (600 * unit_seconds), 1, 0.02);
      EXPECT_THROW(own.predict({{other, "1200"}}), std::invalid_argument);
    }
    return own;
  };
  auto first = std::async(std::launch::async, ask, "cells", "atoms", 1);
  auto second = std::async(std::launch::async, ask, "atoms", "cells", 3);
  const Predictor cells = first.get();
  const Predictor atoms = second.get();
  // Each also answers on a thread that has never seen it, and on two at once.
  auto beside =
      std::async(std::launch::async, [&] { return cells.predict({{"nodes", "4"}}).seconds; });
  EXPECT_NEAR(atoms.predict({{"nodes", "4"}}).seconds, 750, 15);
  EXPECT_EQ(cells.predict({{"nodes", "4"}}).seconds, beside.get());
}

TEST(Api, AnAnswerDoesNotDependOnEarlierQuestions) {
  const Question question{{"workload", "nbody"}, {"bodies", "65536"}, {"nodes", "4"}};
  const Predictor used = Predictor::load("h200");
  used.with("speed", "0.1x").with("bandwidth", "0.1x").predict(question);
  EXPECT_EQ(used.predict(question).high_seconds,
            Predictor::load("h200").predict(question).high_seconds);
}

TEST(Api, ItFitsAndPlansAsTheCommandDoes) {
  const TemporaryFolder folder;
  const std::string runs = folder.write("runs.csv",
                                        "workload,device,nodes,bodies,seconds\nnbody,gpu,1,1e6,"
                                        "8\nnbody,gpu,2,1e6,4\nnbody,gpu,64,1e6,0.2\n");
  const std::string model = folder / "model.json";
  answer_to("fit " + runs + " --platform mi210 --out " + model);
  const Predictor fitted = Predictor::fit({runs}, "mi210");
  EXPECT_EQ(fitted.model_json(), read_file(model, 1 << 24));
  EXPECT_TRUE(contains(fitted.warnings().at(0), "was grown to 64"));
  const auto rows = answer_to("plan --max-nodes 4 --budget 1 --set nodes=256 --model " + model +
                              " --out " + folder / "plan.csv");
  const std::vector<PlannedRun> plan = fitted.plan({{{"nodes", "256"}}}, 4, 1);
  ASSERT_EQ(plan.size(), rows.size());
  EXPECT_EQ(plan.at(0).run.at("nodes"), rows[0]["nodes"].dump());
  EXPECT_EQ(plan.back().high_over_low_after, rows.back()["high_over_low_after"]);
  EXPECT_THROW(fitted.plan({{{"nodes", "256"}}}, 4, 0), std::invalid_argument);
}

TEST(Api, ItScalesAsTheCommandDoes) {
  const std::string timings = source_dir() / "docs/examples/timings.csv";
  const auto rows = answer_to("scale --nodes 128 " + timings);
  const Scaling scaling = Predictor::scale({timings}, {128});
  ASSERT_EQ(scaling.rows.size(), rows.size());
  EXPECT_EQ(scaling.rows[0].measured_seconds.value(), rows[0]["measured_seconds"]);
  EXPECT_EQ(scaling.rows.back().predicted_seconds.high, rows.back()["high_seconds"]);
  EXPECT_EQ(scaling.predictor.predict(scaling.rows.back().run).seconds,
            rows.back()["predicted_seconds"]);
  EXPECT_THROW(Predictor::scale({timings}, {0}), std::invalid_argument);
}

TEST(Api, ItAdvisesAsTheCommandDoesWithItsSeedAndEngine) {
  const std::string asked =
      " --model h200 --set workload=nbody --set device=gpu --set bodies=65536 --set steps=3 "
      "--set nodes=1,4 --seed 7 --engine exact";
  std::vector<Question> runs;
  for (const char* nodes : {"1", "4"})
    runs.push_back({{"workload", "nbody"},
                    {"device", "gpu"},
                    {"bodies", "65536"},
                    {"steps", "3"},
                    {"nodes", nodes}});
  const Predictor predictor = Predictor::load("h200").with_engine("exact").with_seed(7);
  const auto rows = answer_to("advise" + asked);
  const std::vector<Advice> advice = predictor.advise(runs);
  ASSERT_EQ(advice.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i]["question"], advice[i].question);
    EXPECT_EQ(advice[i].answer.seconds, rows[i]["predicted_seconds"]);
    EXPECT_EQ(advice[i].answer.method, "simgrid");
  }
  EXPECT_NEAR(predictor.predict(advice[0].choice).seconds / advice[0].answer.seconds, 1, 1e-9);
  EXPECT_TRUE(predictor.advise(runs, {.deadline_seconds = 0}).at(0).choice.empty());
  EXPECT_THROW(predictor.with_engine("emulate"), std::invalid_argument);
}

TEST(Api, ItReplaysAsTheCommandDoes) {
  const Predictor predictor = Predictor::assumed_for_recording(stored_recording, "mi210", "96Gf");
  const auto rows = answer_to(
      "compare --platform mi210 --recorded-speed 96Gf --set nodes=2 "
      "--set latency=1x,10x --recording " +
      stored_recording);
  const auto found = predictor.compare({{"nodes", "2"}}, {predictor.with("latency", "10x")});
  EXPECT_EQ(found.at(1).answer.seconds, rows.at(1)["predicted_seconds"]);
  EXPECT_EQ(found.at(1).ratio.low, rows.at(1)["ratio_low"]);
  EXPECT_EQ(predictor.explain({{"nodes", "2"}}).ranks.size(), 2U);
  const Advice fastest = predictor.advise({Question()}).at(0);
  EXPECT_EQ(predictor.predict(fastest.choice).seconds, fastest.answer.seconds);
}

}  // namespace
}  // namespace orrery::testing
