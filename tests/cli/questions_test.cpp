#include "tests/cli/answers.hpp"

namespace orrery::testing {
namespace {

using nlohmann::json;

const std::string any_nbody =
    "--model mi210 mi210-nbody --set runtime=mpi --set api=hip --set variant=ring";
const std::string small_nbody = any_nbody + " --set nodes=8";

TEST(Predict, EchoesEachQuestionInOrder) {
  const TemporaryFolder folder;
  const std::string runs = folder.write(
      "runs.csv",
      "workload,device,nodes,bodies,mine\nnbody,gpu,16,1e5,\"a,b\"\nnbody,gpu,2,1e5,\n");
  const json rows = answer_to("predict --model mi210 --runs " + runs);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["nodes"], 16);
  EXPECT_EQ(rows[0]["mine"], "a,b");
  EXPECT_EQ(rows[0]["origin"], "predicted");
  EXPECT_LT(rows[0]["low_seconds"], rows[0]["predicted_seconds"]);
  EXPECT_GT(rows[0]["high_seconds"], rows[0]["predicted_seconds"]);
  EXPECT_EQ(rows[1]["speedup"], 1);
  EXPECT_TRUE(
      contains(run_orrery({"predict", "--model", "mi210", "--runs", runs}).errors, "was grown"));
}

TEST(Explain, NamesTheAlgorithmAndWhoChoseIt) {
  const TemporaryFolder folder;
  const std::string question =
      "explain --model h200 --set workload=allreduce --set nodes=16 --set bytes=8";
  const auto said = [&](const std::string& more) {
    return run_orrery(split(question + more, ' ')).output;
  };
  const std::string shipped = folder.write("shipped.toml", run_orrery({"rules"}).output);
  const std::string mine = folder.write("mine.toml", "[openmpi.allreduce]\n1 = 'ring'\n");
  EXPECT_TRUE(contains(said(""), "allreduce: recursive_doubling (assumed from openmpi's rules)"));
  EXPECT_TRUE(
      contains(said(" --rules " + shipped), "allreduce: recursive_doubling (by the given rules)"));
  EXPECT_TRUE(contains(said(" --rules " + mine), "allreduce: ring (by the given rules)"));
  EXPECT_TRUE(contains(said(" --set algorithm=tree"), "allreduce: tree (as asked)"));
  EXPECT_EQ(answer_to(question + " --set algorithm=tree").front()["algorithms"],
            "allreduce: tree (as asked)");
}

TEST(Explain, NcclChoosesByThePlatformsBandwidth) {
  const std::string question =
      "explain --model h200 --set workload=allreduce --set library=nccl --set device=gpu "
      "--set nodes=16 --set bytes=2^20 --set bandwidth=";
  EXPECT_EQ(answer_to(question + "400Gbps").front()["algorithms"],
            "allreduce: tree (assumed from nccl's rules)");
  EXPECT_EQ(answer_to(question + "10Gbps").front()["algorithms"],
            "allreduce: ring (assumed from nccl's rules)");
}

TEST(Explain, AModelKeepsTheConditionsOfItsRules) {
  const TemporaryFolder folder;
  const std::string rules = folder.write("rules.toml", run_orrery({"rules"}).output);
  const std::string runs = folder.write(
      "runs.csv",
      "workload,nodes,bytes,steps,seconds\npingpong,2,8,1,2e-6\npingpong,2,1048576,1,5e-5\n");
  const std::string model = folder / "model.json";
  const ProcessResult fitted =
      run_orrery({"fit", "--platform", "h100", runs, "--rules", rules, "--out", model});
  ASSERT_EQ(fitted.exit_code, 0) << fitted.errors;
  const auto algorithm = [&](long nodes) {
    return answer_to(fmt::format("explain --model {} --set workload=allgather --set library=mpich "
                                 "--set bytes=8192 --set nodes={}",
                                 model, nodes))
        .front()["algorithms"];
  };
  EXPECT_EQ(algorithm(6), "allgather: bruck (by the given rules)");
  EXPECT_EQ(algorithm(12), "allgather: ring (by the given rules)");
  EXPECT_EQ(algorithm(16), "allgather: recursive_doubling (by the given rules)");
}

TEST(Predict, ASettingAndAnEditedPlatformAgree) {
  const TemporaryFolder folder;
  ASSERT_EQ(
      run_orrery({"platform", "set", "mi210", "bandwidth=100Mbps", "--out", folder / "slow.xml"})
          .exit_code,
      0);
  const json by_setting =
      answer_to("predict " + small_nbody + " --set bandwidth=100Mbps")[0]["predicted_seconds"];
  EXPECT_EQ(answer_to("predict " + small_nbody + " --platform " +
                      folder / "slow.xml")[0]["predicted_seconds"],
            by_setting);
  EXPECT_GT(by_setting,
            2 * answer_to("predict " + small_nbody)[0]["predicted_seconds"].get<double>());
}

TEST(Predict, RefusesBadInputWithExitTwo) {
  for (const auto& [settings, message] : std::vector<std::pair<std::string, std::string>>{
           {"--set bandwith=1Gbps", "did you mean 'bandwidth'"},
           {"--set nodes=100000", "limit of 65536"},
           {"--set workers_per_node=8", "impossible layout"},
           {"--set nodes=4096 --engine exact", "past the limit"},
           {"--set nodes=8 --set Nodes=16", "Nodes is set twice"},
           {"--set bodies=8 --set bodies_per_node=16", "set twice"},
           {"--set bandwidth=2x --set bandwidth=1Gbps", "set twice"},
           {"--set cores=1,024", "thousands"},
           {"--set gpus=4,2", "with gpus=2: impossible layout"},
           {"--seed many", "--seed"}}) {
    const ProcessResult result = run_orrery(split("predict " + any_nbody + " " + settings, ' '));
    EXPECT_EQ(result.exit_code, 2) << settings;
    EXPECT_TRUE(contains(result.errors, message));
  }
  const TemporaryFolder folder;
  EXPECT_TRUE(contains(
      run_orrery({"predict", "--model", folder.write("m.json", "{\"format\": 3}"), "stencil"})
          .errors,
      "newer Orrery"));
}

TEST(Command, NamesABadNumberAFullDiskAndALackOfMemory) {
  const ProcessResult nan = run_orrery(split("advise " + small_nbody + " --deadline nan", ' '));
  EXPECT_EQ(nan.exit_code, 2);
  EXPECT_TRUE(contains(nan.errors, "nan is not a number"));
  EXPECT_TRUE(
      contains(run_orrery({"platform", "set", "mi210", "cores=2", "--out", "/dev/full"}).errors,
               "cannot write /dev/full: No space left"));
  EXPECT_TRUE(contains(run_forked([]() -> std::string { throw std::bad_alloc(); }).errors,
                       "out of memory"));
}

TEST(Predict, TracesOpenInOtherTools) {
  const TemporaryFolder folder;
  const std::string question =
      "predict --model mi210 --set workload=nbody --set device=gpu --set bodies=1e5 --set nodes=3 "
      "--set steps=2 --trace ";
  const json answer = answer_to(question + folder / "t.json")[0];
  double last_microsecond = 0;
  const json trace = json::parse(read_file(folder / "t.json", 1 << 24));
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] == "X")
      last_microsecond =
          std::max(last_microsecond, event["ts"].get<double>() + event["dur"].get<double>());
  }
  EXPECT_NEAR(last_microsecond * 1e-6 * answer["correction"].get<double>() /
                  answer["predicted_seconds"].get<double>(),
              1, 0.01);
  answer_to(question + folder / "t.paje");
  const ProcessResult dump = run_process({.arguments = {"pj_dump", folder / "t.paje"}});
  if (dump.exit_code == 127) GTEST_SKIP() << "pajeng is not installed";
  EXPECT_EQ(dump.exit_code, 0) << dump.errors;
  EXPECT_TRUE(contains(dump.output, "State, worker 2"));
}

TEST(Explain, PartsAddUpAndPointAtTheBottleneck) {
  std::map<std::string, double> parts;
  std::map<std::string, double> saved_percent;
  double sum = 0;
  for (const json& row : answer_to("explain --model mi210 --set workload=nbody --set device=gpu "
                                   "--set bodies=1e6 --set nodes=8 --set bandwidth=10Mbps")) {
    if (row["kind"] == "part") sum += row["predicted_seconds"].get<double>();
    if (row["kind"] == "doubling") saved_percent[row["name"]] = row["percent"];
    if (row["kind"] != "doubling") parts[row["name"]] = row["predicted_seconds"];
  }
  EXPECT_NEAR(sum / parts["total"], 1, 1e-9);
  EXPECT_GT(parts["network_bandwidth"], 0.9 * sum);
  EXPECT_NEAR(saved_percent["network_bandwidth"], 50 * parts["network_bandwidth"] / sum, 1);
}

TEST(Explain, FindsWhatAGraphsDataWaitsFor) {
  std::map<std::string, double> percent;
  for (const json& row : answer_to(
           "explain --model h200 --set workload=taskgraph --set runtime=starpu --set width=12 "
           "--set pattern=all_to_all --set kernel=compute_bound --set iterations=256 "
           "--set output_bytes=2^20 --set device=cpu"))
    percent[row["name"]] = row["percent"];
  EXPECT_GT(percent["kernel"], 90);
  EXPECT_NEAR(percent["memory_bandwidth"], percent["kernel"] / 2, 2);
}

TEST(Plan, WritesRunsThatCanBeMeasured) {
  const TemporaryFolder folder;
  const std::string runs = folder / "next.csv";
  const std::string command =
      "plan --model h200 --set workload=nbody --set bodies=3000 --set nodes=16 --repetitions 2 "
      "--set device=cpu --max-nodes 1 --out " +
      runs + " --budget ";
  const json plan = answer_to(command + "0.002");
  ASSERT_FALSE(plan.empty());
  EXPECT_LT(plan.back()["high_over_low_after"], plan.front()["high_over_low_before"]);
  const json predicted = answer_to("predict --model h200 --runs " + runs);
  EXPECT_EQ(predicted.size(), 2 * plan.size());
  // All of the model's N-body runs were on a GPU, which the plan must not take.
  for (const json& row : predicted) EXPECT_NE(row.value("device", "cpu"), "gpu");
  const ProcessResult refused = run_orrery(split(command + "1e-9", ' '));
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_TRUE(contains(refused.errors, "raise --budget"));
  if (!std::filesystem::exists(build_dir() / "libexec/orrery/orrery-mpi"))
    GTEST_SKIP() << "built without MPI";
  const std::string measured = folder / "measured.csv";
  const ProcessResult result = run_orrery({"measure", "--runs", runs, "--out", measured});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_EQ(answer_to("predict --model h200 --runs " + measured).size(), 2 * plan.size());
}

TEST(Validate, FailsAJobOnItsThreshold) {
  const TemporaryFolder folder;
  const std::string runs = folder.write(
      "runs.csv", "workload,nodes,bodies,seconds\nnbody,1,1e5,8\nnbody,2,1e5,4\nnbody,4,1e5,3\n");
  const std::string command = "validate " + runs + " --platform mi210 --hold-out nodes>2";
  const json all = answer_to(command + " --max-error 60").back();
  EXPECT_NEAR(all["mean_error_percent"].get<double>(), 50, 3);
  EXPECT_NEAR(all["ideal_error_percent"].get<double>(), 50, 0.01);
  EXPECT_EQ(run_orrery(split(command + " --max-error 20", ' ')).exit_code, 1);
}

}  // namespace
}  // namespace orrery::testing
