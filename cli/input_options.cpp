#include "cli/input_options.hpp"

namespace orrery::cli {

void add_application_option(Command command, std::vector<std::string>& files) {
  command.option("--application FILE", files, "The description of a program of your own (TOML)");
}

void add_timing_options(Command command, questions::TimingFiles& timings) {
  command
      .option("runs FILE", timings.files, "Timings: run tables, sacct's output or programs' logs")
      .required();
  command
      .option("--ranks-per-node", timings.ranks_per_node,
              "The MPI ranks of a node, for files that do not say")
      .within(1, 1024);
  command.option("--log-patterns FILE", timings.pattern_files,
                 "A file that says how to read more programs' logs");
  command.option("--only COLUMN=VALUE", timings.only,
                 "Read only the rows with this value, such as JobName=water");
  command.option("--ignore-column COLUMN", timings.ignored_columns,
                 "Read the files as if they lacked this column");
}

void add_fit_options(Command command, questions::FitInputs& inputs) {
  add_timing_options(command, inputs.timings);
  command.option("--platform FILE", inputs.platform_file,
                 "The machine that they were measured on (XML)");
  add_application_option(command, inputs.application_files);
  command.option("--model FILE", inputs.machine_file,
                 "A calibration of that machine, whose platform, network and launch costs the fit "
                 "starts from");
  command.flag("--mix-machines", inputs.mix_machines,
               "Fit the rows together even if their column machine differs");
  command.option(
      "--rules FILE", inputs.rules_file,
      "A rules file that says which algorithms collectives use; `orrery rules` prints one");
  command
      .option("--estimate", inputs.estimated,
              "Also estimate how scattered a job's nodes are, or how much traffic other jobs cause")
      .one_of({"scatter", "traffic"});
}

}  // namespace orrery::cli
