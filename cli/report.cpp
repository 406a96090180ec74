#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cli/replay.hpp"
#include "cli/report/charts.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/statistics.hpp"

namespace orrery::cli {
namespace {

struct Options {
  QuestionOptions question;
  std::vector<std::string> measured_files;
  std::string page_file;
};

/// Without a question: the run of the user's application, or else the N-body or graph, that
/// computes longest, on more and more nodes.
std::vector<std::string> default_settings(const model::Model& model) {
  const auto interest = [](const model::Observation& observation) {
    return std::pair(observation.run.workload == scenarios::applications::nbody(),
                     observation.median_seconds() * observation.throughput_share);
  };
  const scenarios::Application* own = scenarios::implied_application();
  const std::string nodes = "nodes=1,2,4,8,16,32,64,128,256";
  const model::Observation* longest = nullptr;
  for (const model::Observation& observation : model.observations) {
    if (observation.run.is_probe()) continue;
    if (own != nullptr && name_of(observation.run.workload) != name_of(own)) continue;
    if (longest == nullptr || interest(observation) > interest(*longest)) longest = &observation;
  }
  if (longest == nullptr && own != nullptr) return {nodes};
  if (longest == nullptr)
    throw InputError(
        "the model was fitted on no whole run to scale; give a scenario or --runs FILE");
  const scenarios::Run& run = longest->run;
  std::vector<std::string> settings;
  for (const std::string& setting : to_settings(run)) {
    if (!setting.starts_with("machine=") && !setting.starts_with("program=") &&
        !setting.starts_with("grid=") && !setting.starts_with("timed="))
      settings.push_back(setting);
  }
  settings.push_back(nodes);
  if (run.workload == scenarios::applications::taskgraph()) {
    settings.push_back(fmt::format("width_per_node={}",
                                   std::max(1L, run[scenarios::arguments::width] / run.nodes)));
  }
  return settings;
}

/// The measured runs that are not among the model's own.
std::vector<calibrate::Comparison> compare_unseen(const model::Model& model,
                                                  const std::vector<std::string>& files) {
  if (files.empty()) return {};
  std::set<std::string> fitted;
  for (const model::Observation& observation : model.observations)
    fitted.insert(describe(model.costs.resolved(observation.run)));
  auto observations = calibrate::observations_of(read_tables(files), model.platform, true);
  std::erase_if(observations, [&](const auto& each) {
    return fitted.contains(describe(model.costs.resolved(each.run)));
  });
  return calibrate::compare(model, thinned(std::move(observations), 2000));
}

report::Page page_of(const report::Findings& findings) {
  const auto& [question, predictions, held_out] = findings;
  const model::Model& model = question.model;
  report::Page page{question.title.empty() ? "Orrery report" : question.title,
                    {},
                    model.warnings(),
                    scaling_charts(findings),
                    {}};
  std::ranges::move(warnings_of(predictions), std::back_inserter(page.warnings));
  page.notes.push_back(model.observations.empty()
                           ? "Nothing was measured, so all costs are assumed."
                           : fmt::format("Predicted from a model fitted to {} measured runs{}.",
                                         model.observations.size(),
                                         model.machine.empty() ? "" : " of " + model.machine));
  if (!model.description.empty()) page.notes.push_back(model.description);
  if (question.platform.xml() != model.platform.xml()) {
    page.notes.emplace_back(
        "The predictions are for a changed platform; the measured points are from the original "
        "one.");
  }
  for (const auto chart_of : {report::accuracy_chart, report::breakdown_chart, report::phase_chart,
                              report::metg_chart, report::roofline_chart, report::timeline_chart}) {
    page.charts.push_back(chart_of(findings));
  }
  std::ranges::move(probe_charts(findings), std::back_inserter(page.charts));
  Table answers = distinguishing_columns(question.runs);
  add_answers(answers, question.runs, predictions, "predicted");
  add_phase_answers(answers, predictions);
  page.sections.push_back({"Predictions", answers});
  if (!held_out.empty()) {
    page.sections.push_back({"Accuracy on runs that were held out", accuracy_table(held_out)});
    page.sections.push_back({"Runs that were held out", comparison_table(held_out)});
  }
  page.sections.push_back({"Parameters, with 90% ranges", parameter_table(model)});
  return page;
}

void run(Options options) {
  QuestionOptions& asked = options.question;
  std::vector<std::string> inputs = options.measured_files;
  std::ranges::move(asked.files(), std::back_inserter(inputs));
  refuse_overwriting(options.page_file, inputs);
  if (!asked.recording.empty()) {
    if (!options.measured_files.empty())
      throw InputError("a recording is not compared with runs; leave --measured out");
    return report_recording(asked, options.page_file);
  }
  model::Model model = read_model(asked);
  if (!asked.names_runs()) {
    const std::vector<std::string> defaults = default_settings(model);
    asked.settings.insert(asked.settings.begin(), defaults.begin(), defaults.end());
  }
  report::Findings findings{read_question(asked, std::move(model)), {}, {}};
  const Question& question = findings.question;
  findings.predictions =
      predict(question.model, question.platform, question.runs, question.fidelity);
  findings.held_out = compare_unseen(question.model, options.measured_files);
  write_file(options.page_file, html_of(page_of(findings)));
}

}  // namespace

void add_report(Command orrery) {
  const auto options = std::make_shared<Options>();
  const Command command = orrery.subcommand(
      "report", "Write one offline HTML page with curves, explanations and the fit");
  options->question.add_to(command);
  options->question.add_recording_to(command);
  command
      .option("--measured", options->measured_files,
              "A run table to compare with; runs that the model has not seen count as held out")
      .shown_as("FILE");
  command.option("--out", options->page_file, "The page to write").required().shown_as("FILE");
  command.footer(
      "Without a scenario, it scales the longest run that the model was fitted on.\n"
      "Example: orrery report --model mi210 mi210-nbody --out report.html");
  command.on_run([options] {
    run(*options);
    fmt::print(stderr, "wrote {}\n", options->page_file);
  });
}

}  // namespace orrery::cli
