#include "cli/replay_question.hpp"

#include <algorithm>

#include "questions/timings_alone.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

model::Model model_for(const QuestionOptions& options) {
  require(
      options.scenario_file.empty() && options.runs_file.empty() &&
          options.application_files.empty(),
      "a recording is replayed as it ran, without a scenario, runs or an application; for other "
      "sizes use orrery infer");
  require(!options.model_file.empty() || !options.platform_files.empty(),
          "--recording needs the machine to replay on; give --platform FILE, --model FILE or both");
  model::Model model =
      options.model_file.empty()
          ? model::Model{.platform = platforms::Platform::read(options.platform_files.front())}
          : read_model(options.model_file);
  require_machine(model, "a recording");
  if (!options.rules_file.empty())
    model.costs.rules = replaced(model.costs.rules, scenarios::read_rules(options.rules_file));
  return model;
}

model::Replay replay_for(const QuestionOptions& options, const Alternative& alternative,
                         const recording::Recording& recording, const platforms::Platform& platform,
                         double recorded_core_speed, bool with_timeline) {
  const long ranks = recording.rank_count();
  model::Replay replay{.recording = recording,
                       .run = {},
                       .library = recording.library,
                       .core_flops_per_second = recorded_core_speed,
                       .seed = options.without_noise ? std::nullopt : std::optional(options.seed),
                       .with_timeline = with_timeline};
  std::optional<long> nodes;
  std::optional<long> ranks_per_node;
  for (const std::string& setting : alternative.run_settings) {
    const auto [key, value] = split_setting(setting);
    if (bare_name(key) == "library") {
      replay.library = scenarios::value_named<scenarios::Library>(key, value);
      continue;
    }
    const bool is_nodes = bare_name(key) == "nodes";
    require(
        is_nodes || bare_name(key) == "rankspernode",
        "--set {} does not apply to a recording, which takes ranks_per_node, nodes, library and "
        "the platform's keys",
        key);
    (is_nodes ? nodes : ranks_per_node) =
        scenarios::parse_count(key, value, 1, recording::max_recorded_ranks);
  }
  const long cores = platform.nodes().front().cores;
  const long on_node =
      std::min(ranks, ranks_per_node.value_or(nodes ? (ranks - 1) / *nodes + 1 : cores));
  require(on_node <= cores,
          "impossible layout: {} ranks a node are more than the platform's {} cores; use fewer, or "
          "give the platform cores={}",
          on_node, cores, on_node);
  replay.run = model::replayed_run(ranks, on_node);
  platform.require_routes(replay.run.nodes);
  require(!nodes || nodes == replay.run.nodes,
          "the recording's {} ranks take {} with {} on each, not {}; it is replayed at its "
          "own size, so use orrery infer for others",
          ranks, counted(replay.run.nodes, "node"), on_node, nodes.value_or(0));
  return replay;
}

}  // namespace

ReplayQuestion::ReplayQuestion(const QuestionOptions& options, const Alternative& alternative,
                               bool with_timeline)
    : model(model_for(options)),
      platform(platform_of(alternative, model)),
      recording(recording::read_recording(options.recording)),
      // Recorded computing times apply to the platform's core speed before any --set changes it.
      replay(replay_for(options, alternative, recording, platform,
                        platform_of({.platform_file = alternative.platform_file}, model)
                            .nodes()
                            .front()
                            .core_flops_per_second,
                        with_timeline)) {}

}  // namespace orrery::cli
