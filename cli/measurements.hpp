#pragma once

#include "calibrate/fit/fit.hpp"
#include "cli/question.hpp"

namespace orrery::cli {

/// The options of the commands that fit measurements.
struct MeasurementOptions {
  std::vector<std::string> run_files;
  std::string platform_file;
  bool mix_machines = false;
  std::string rules_file;
  std::vector<std::string> estimated;

  void add_to(Command command) {
    command.option("runs", run_files, "Run tables (CSV) with measured seconds")
        .required()
        .shown_as("FILE");
    command.option("--platform", platform_file, "The machine that they were measured on (XML)")
        .required()
        .shown_as("FILE");
    command.flag("--mix-machines", mix_machines, "Fit rows of different machines as one");
    command
        .option("--rules", rules_file,
                "Which algorithms collectives use, as `orrery rules` prints them")
        .shown_as("FILE");
    command.option("--estimate", estimated, "A setting of the platform to estimate as well")
        .one_of({"scatter", "traffic"});
  }

  calibrate::FitOptions fit_options() const {
    return {rules_file.empty() ? scenarios::Rules() : scenarios::read_rules(rules_file), estimated};
  }

  std::vector<calibrate::Observation> observations(const platforms::Platform& platform) const {
    return calibrate::observations_of(read_tables(run_files), platform, mix_machines);
  }
};

}  // namespace orrery::cli
