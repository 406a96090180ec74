// `speed_benchmark sweeps` times the largest sweeps, and `speed_benchmark against PROGRAM` times
// them and `advise` beside another build's `orrery`. `collectives` times those of 16,384 ranks,
// `growth` two sizes of a machine (`platforms` only showing and growing it), and `cholesky` a run
// that cannot be folded. `smpirun [RANKS [STEPS]]` times a ring against smpirun, which takes
// minutes. `scale` times that command on five timings, and fails past its limit.
// `session` does so for a small question to a loaded session, `small` for sweeps to 256 nodes, and
// `million` for a million ranks.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/posterior/posterior.hpp"
#include "model/simulation/batch.hpp"
#include "questions/session.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/process.hpp"
#include "support/statistics.hpp"
#include "tests/described.hpp"
#include "tests/model/machines.hpp"
#include "tests/model/usage.hpp"

namespace orrery::testing {
namespace {

/// The least of a few tries, since other work only ever adds.
double least_seconds(const std::function<void()>& work) {
  double seconds = usage_of(work).seconds;
  for (int again = 0; again < 2; ++again) seconds = std::min(seconds, usage_of(work).seconds);
  return seconds;
}

platforms::Platform fat_tree() {
  return platforms::new_platform(
      {{"nodes", "8"}, {"cores", "64"}, {"gpus", "4"}, {"topology", "fat-tree"}});
}

/// Each with its steps.
std::vector<std::pair<std::string, long>> sweeps() {
  const std::string nbody = "workload=nbody bodies=2^24 ";
  return {{nbody + "ranks_per_node=4", 10},
          {nbody + "ranks_per_node=4 variant=ring", 10},
          {nbody + "runtime=starpu", 10},
          {nbody + "runtime=mpp", 10},
          {"workload=taskgraph pattern=stencil_1d kernel=compute_bound iterations=1024 "
           "width=65536 ranks_per_node=4",
           1000}};
}

void time_sweeps() {
  const model::Model model{.platform = fat_tree()};
  for (const auto& [settings, steps] : sweeps()) {
    std::vector<Usage> usages;
    for (const long length : {steps, 10 * steps}) {
      std::vector<scenarios::Run> runs;
      for (long nodes = 1; nodes <= 16384; nodes *= 2) {
        runs.push_back(run_of(fmt::format("{} device=gpu workers_per_node=4 steps={} nodes={}",
                                          settings, length, nodes)));
      }
      usages.push_back(usage_of([&] { calibrate::predict(model, model.platform, runs); }));
    }
    fmt::print(
        "{}\n  {:.1f} s ({:.1f} s of processor), largest process so far {:.0f} MB; 10 times the "
        "steps: {:.2f} times the processor\n",
        settings, usages[0].seconds, usages[0].processor_seconds, usages[1].largest_child_megabytes,
        usages[1].processor_seconds / usages[0].processor_seconds);
  }
}

void time_sweeps_against(const std::string& other) {
  const TemporaryFolder folder;
  const std::string platform = folder.write("platform.xml", fat_tree().xml());
  const std::string scenario = folder.write(
      "sweep.toml",
      "nodes = [512, 1024, 2048, 4096, 8192, 16384]\ndevice = 'gpu'\nworkers_per_node = 4\n");
  const auto compare = [&](const std::string& name, std::vector<std::string> command) {
    const auto seconds_of = [&](const std::string& program) {
      command.front() = program;
      return least_seconds([&] { output_of(run_process({command}), program); });
    };
    const double theirs = seconds_of(other);
    const double ours = seconds_of(ORRERY_COMMAND);
    fmt::print("{}\n  {:.2f} s against {:.2f} s: {:.2f} times\n", name, ours, theirs,
               ours / theirs);
  };
  compare("advise", split(" advise --model mi210 mi210-nbody --deadline 3", ' '));
  for (const auto& [settings, steps] : sweeps()) {
    std::vector<std::string> command{"",           "predict", "--model", "h200",
                                     "--platform", platform,  scenario};
    for (const std::string& setting : split(fmt::format("{} steps={}", settings, steps), ' '))
      command.insert(command.end(), {"--set", setting});
    compare(settings, command);
  }
  // Earlier releases do not know the key `kind`.
  std::string text(start_text("stencil"));
  const std::string stencil = folder.write("stencil.toml", text.insert(text.find("kind ="), "# "));
  for (const long on_node : {1, 8, 128}) {
    std::vector<long> nodes{512};
    while (nodes.back() * on_node < 65536) nodes.push_back(2 * nodes.back());
    const std::string settings = fmt::format(
        "--set side=2048 --set steps=1000 --set cores=128 --set ranks_per_node={0} --set "
        "workers_per_node={0} --set nodes={1}",
        on_node, fmt::join(nodes, ","));
    compare(fmt::format("the stencil's application file, {} ranks a node", on_node),
            split(fmt::format(" predict --application {} --platform {} {}", stencil, platform,
                              settings),
                  ' '));
  }
}

/// A 3D halo code with an allreduce, as a whole command.
bool time_a_million_ranks() {
  constexpr double limit_seconds = 1.5;
  constexpr double limit_megabytes = 500;
  const TemporaryFolder folder;
  const std::string files = fmt::format("--application {} --platform {}",
                                        folder.write("stencil.toml", start_text("stencil")),
                                        folder.write("platform.xml", fat_tree().xml()));
  bool is_within = true;
  for (const auto& [nodes, on_node] : {std::pair(8192, 128), {15625, 64}, {65536, 16}}) {
    const auto seconds_on = [&, each = on_node](long count) {
      const std::string words = fmt::format(
          "{0} predict {1} --set side=8192 --set steps=1000 --set cores=128 --set nodes={2} --set "
          "ranks_per_node={3} --set workers_per_node={3}",
          ORRERY_COMMAND, files, count, each);
      return least_seconds([&] { output_of(run_process({split(words, ' ')}), "orrery predict"); });
    };
    const double tenth = seconds_on(nodes / 10);
    const double seconds = seconds_on(nodes);
    const double megabytes = usage_of([] {}).largest_child_megabytes;
    fmt::print(
        "{} nodes of {} ranks: {:.2f} s and {:.0f} MB, {:.1f} times as long as a tenth of them\n",
        nodes, on_node, seconds, megabytes, seconds / tenth);
    is_within &= seconds <= limit_seconds && megabytes <= limit_megabytes;
  }
  return is_within;
}

/// The shipped scenarios and the templates on up to 256 nodes, which SimGrid times.
bool time_small_sweeps() {
  constexpr double limit_seconds = 3;
  const TemporaryFolder folder;
  const std::string platform = folder.write("platform.xml", fat_tree().grown_to(256).xml());
  std::vector<std::string> sweeps{"--model mi210 mi210-nbody"};
  for (const char* scenario : {"nbody-strong", "nbody-weak", "stencil"})
    sweeps.push_back(fmt::format("--model h200 --platform {} {}", platform, scenario));
  for (const std::string& kind : start_kinds()) {
    for (const char* layout :
         {"cpu --set ranks_per_node=1", "gpu --set ranks_per_node=4 --set workers_per_node=4"}) {
      sweeps.push_back(
          fmt::format("--application {} --platform {} --set steps=1000 --set "
                      "nodes=1,2,4,8,16,32,64,128,256 --set device={}",
                      folder.write(kind + ".toml", start_text(kind)), platform, layout));
    }
  }
  double longest_seconds = 0;
  for (const std::string& sweep : sweeps) {
    const double seconds = least_seconds([&] {
      output_of(run_process({split(ORRERY_COMMAND " predict " + sweep, ' ')}), "orrery predict");
    });
    fmt::print("{}\n  {:.2f} s\n", sweep, seconds);
    longest_seconds = std::max(longest_seconds, seconds);
  }
  return longest_seconds <= limit_seconds;
}

bool time_scale() {
  constexpr double limit_seconds = 0.2;
  const double seconds = least_seconds([] {
    output_of(run_process({{ORRERY_COMMAND, "scale", ORRERY_TIMINGS, "--nodes", "64,128,256"}}),
              "orrery scale");
  });
  fmt::print("scale on five timings: {:.3f} s, of at most {} s\n", seconds, limit_seconds);
  return seconds <= limit_seconds;
}

bool time_session() {
  constexpr double limit_seconds = 0.01;
  const questions::Session session(
      model::read_model(file_or_shipped("h200", Shipped::model, ORRERY_COMMAND)));
  const model::Model& model = session.model();
  questions::Question question{model.platform};
  const auto read = [&] {
    question.runs = {session.run_of(
        {{"workload", "nbody"}, {"device", "gpu"}, {"bodies", "65536"}, {"nodes", "4"}},
        model.platform)};
  };
  const auto milliseconds = [](const std::function<void()>& work) {
    std::vector<double> times;
    while (times.size() < 51) times.push_back(1e3 * usage_of(work).seconds);
    return median(times);
  };
  const double all = milliseconds([&] {
    read();
    session.predict(question);
  });
  fmt::print(
      "a small question to a loaded session: {:.1f} ms, of at most {}\n  reading it {:.2f} ms, "
      "simulating {:.1f} ms ({:.1f} ms without SimGrid), of which a bare fork is {:.1f} ms\n  with "
      "a new session each time: {:.1f} ms\n",
      all, 1e3 * limit_seconds, milliseconds(read),
      milliseconds([&] { simulate_all(model.costs, model.platform, question.runs, {}); }),
      milliseconds([&] {
        simulate_all(model.costs, model.platform, question.runs, question.common_fidelity());
      }),
      milliseconds([] { run_forked([] { return std::string(); }); }),
      milliseconds([&] { questions::Session(model).predict(question); }));
  return all <= 1e3 * limit_seconds;
}

void time_collectives() {
  const model::Model model{.platform = fat_tree()};
  for (const char* call :
       {"allreduce bytes=8", "allreduce bytes=2^24", "allreduce bytes=2^24 library=mpich",
        "allreduce bytes=2^24 algorithm=ring", "allreduce bytes=2^24 library=nccl device=gpu",
        "alltoall bytes=8", "alltoall bytes=2^16", "alltoall bytes=2^16 algorithm=pairwise"}) {
    for (const long ranks_per_node : {1, 4}) {
      const std::vector runs{
          run_of(fmt::format("workload={} nodes={} ranks_per_node={} workers_per_node={}", call,
                             16384 / ranks_per_node, ranks_per_node, ranks_per_node))};
      const Usage usage = usage_of([&] { calibrate::predict(model, model.platform, runs); });
      fmt::print("{}, {} a node: {:.2f} s, largest process so far {:.0f} MB\n", call,
                 ranks_per_node, usage.seconds, usage.largest_child_megabytes);
    }
  }
}

void time_platforms() {
  const TemporaryFolder folder;
  for (const char* topology : {"flat", "fat-tree", "dragonfly", "torus"}) {
    const auto small = platforms::new_platform({{"nodes", "8"}, {"topology", topology}});
    const auto seconds_on = [&](int nodes) {
      const std::string file = folder.write("platform.xml", small.grown_to(nodes).xml());
      return least_seconds([&] {
        output_of(run_process({{ORRERY_COMMAND, "platform", "show", file}}), "platform show");
      });
    };
    const double few = seconds_on(6554);
    const double many = seconds_on(65536);
    fmt::print(
        "platform show, {}\n  {:.2f} s on 6,554 nodes, {:.2f} s on 65,536: {:.1f} times; growing "
        "to 65,536 takes {:.0f} ms\n",
        topology, few, many, many / few, 1e3 * least_seconds([&] { small.grown_to(65536); }));
  }
}

void time_growth() {
  time_platforms();
  const model::Model model{.platform = fat_tree()};
  for (const auto& [settings, steps] : sweeps()) {
    const auto seconds_on = [&, settings = settings, steps = steps](long nodes) {
      // The stencil widens with the nodes.
      const std::vector runs{run_of(fmt::format(
          "{} device=gpu workers_per_node=4 steps={} nodes={}{}", settings, steps, nodes,
          settings.starts_with("workload=nbody") ? "" : fmt::format(" width={}", 4 * nodes)))};
      return least_seconds([&] { calibrate::predict(model, model.platform, runs); });
    };
    const double few = seconds_on(6554);
    const double many = seconds_on(65536);
    fmt::print("{}\n  {:.2f} s on 6,554 nodes, {:.2f} s on 65,536: {:.1f} times\n", settings, few,
               many, many / few);
  }
}

void time_cholesky() {
  const model::Model model{
      .platform = platforms::new_platform(
          {{"nodes", "64"}, {"cores", "64"}, {"gpus", "4"}, {"topology", "fat-tree"}})};
  for (const char* runtime : {"mpi", "starpu", "mpp"}) {
    const std::vector runs{
        run_of(fmt::format("workload=cholesky tiles=150 tile_size=960 nodes=64 device=gpu "
                           "workers_per_node=4 runtime={}",
                           runtime))};
    const Usage usage = usage_of([&] { calibrate::predict(model, model.platform, runs); });
    fmt::print("{}: {:.1f} s, largest process so far {:.0f} MB\n", runtime, usage.seconds,
               usage.largest_child_megabytes);
  }
}

void time_against_smpirun(long ranks, long steps) {
  constexpr long bodies_each = 8192;
  constexpr double pair_seconds = 1e-13;
  const auto platform =
      platforms::new_platform({{"nodes", std::to_string(ranks)}, {"speed", "1Gf"}});
  const std::vector runs{
      run_of(fmt::format("workload=nbody variant=ring nodes={} bodies={} steps={}", ranks,
                         ranks * bodies_each, steps))};
  const model::Model model{
      .platform = platform,
      .costs = bare_costs(platform, runs, {{"cpu.forces.single.one_sided.pair", pair_seconds}})};
  double predicted_seconds = 0;
  const Usage ours = usage_of(
      [&] { predicted_seconds = calibrate::predict(model, platform, runs).front().seconds; });

  const TemporaryFolder folder;
  std::string hosts;
  for (const platforms::Node& node : platform.nodes()) hosts += node.host + '\n';
  std::vector<std::string> command{"smpirun",
                                   "-np",
                                   std::to_string(ranks),
                                   "-platform",
                                   folder.write("platform.xml", platform.xml()),
                                   "-hostfile",
                                   folder.write("hosts", hosts),
                                   "--log=root.threshold:error"};
  for (const char* option :
       {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
        "smpi/simulate-computation:no", "smpi/privatization:no", "smpi/host-speed:1Gf",
        "smpi/wtime:0", "contexts/stack-size:64", "contexts/guard-size:0"}) {
    command.push_back(std::string("--cfg=") + option);
  }
  command.insert(command.end(),
                 {ORRERY_RING_SKELETON, std::to_string(steps), std::to_string(16 * bodies_each),
                  fmt::to_string(pair_seconds * bodies_each * bodies_each)});
  double smpi_seconds = 0;
  const Usage theirs = usage_of([&] {
    smpi_seconds = to_number(output_of(run_process({.arguments = command}), "smpirun")).value();
  });
  fmt::print(
      "orrery  {:.6f} s simulated in {:.3f} s ({:.3f} s of processor)\nsmpirun {:.6f} s simulated "
      "in {:.1f} s ({:.1f} s of processor)\n"
      "{:.0f} times faster ({:.0f} by processor time), {:+.3f}% apart\n",
      predicted_seconds, ours.seconds, ours.processor_seconds, smpi_seconds, theirs.seconds,
      theirs.processor_seconds, theirs.seconds / ours.seconds,
      theirs.processor_seconds / ours.processor_seconds,
      100 * (predicted_seconds / smpi_seconds - 1));
}

}  // namespace
}  // namespace orrery::testing

int main(int argc, char** argv) {
  using namespace orrery::testing;
  const std::string_view task = argc > 1 ? argv[1] : "";
  if (task == "scale") return time_scale() ? 0 : 1;
  if (task == "session") return time_session() ? 0 : 1;
  if (task == "million") return time_a_million_ranks() ? 0 : 1;
  if (task == "small") return time_small_sweeps() ? 0 : 1;
  if (task == "smpirun") {
    time_against_smpirun(argc > 2 ? std::stol(argv[2]) : 1024, argc > 3 ? std::stol(argv[3]) : 10);
  } else if (task == "against" && argc > 2) {
    time_sweeps_against(argv[2]);
  } else if (task == "collectives") {
    time_collectives();
  } else if (task == "growth") {
    time_growth();
  } else if (task == "platforms") {
    time_platforms();
  } else if (task == "cholesky") {
    time_cholesky();
  } else {
    time_sweeps();
  }
}
