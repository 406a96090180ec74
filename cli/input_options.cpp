#include "cli/input_options.hpp"

namespace orrery::cli {

void add_application_option(Command command, std::vector<std::string>& files) {
  command.option("--application", files, "The description of a program of your own (TOML)")
      .shown_as("FILE");
}

void add_timing_options(Command command, questions::TimingFiles& timings) {
  command.option("runs", timings.files, "Timings: run tables, sacct's output or programs' logs")
      .required()
      .shown_as("FILE");
  command
      .option("--ranks-per-node", timings.ranks_per_node,
              "The MPI ranks of a node, for files that do not say")
      .within(1, 1024);
  command
      .option("--log-patterns", timings.pattern_files,
              "A file that says how to read more programs' logs")
      .shown_as("FILE");
  command
      .option("--only", timings.only, "Read only the rows with this value, such as JobName=water")
      .shown_as("COLUMN=VALUE");
  command
      .option("--ignore-column", timings.ignored_columns,
              "Read the files as if they lacked this column")
      .shown_as("COLUMN");
}

void add_fit_options(Command command, questions::FitInputs& inputs) {
  add_timing_options(command, inputs.timings);
  command.option("--platform", inputs.platform_file, "The machine that they were measured on (XML)")
      .shown_as("FILE");
  add_application_option(command, inputs.application_files);
  command
      .option("--model", inputs.machine_file,
              "A calibration of that machine, whose platform, network and launch costs the fit "
              "starts from")
      .shown_as("FILE");
  command.flag("--mix-machines", inputs.mix_machines,
               "Fit the rows together even if their column machine differs");
  command
      .option("--rules", inputs.rules_file,
              "A rules file that says which algorithms collectives use; `orrery rules` prints one")
      .shown_as("FILE");
  command
      .option("--estimate", inputs.estimated,
              "Also estimate how scattered a job's nodes are, or how much traffic other jobs cause")
      .one_of({"scatter", "traffic"});
}

}  // namespace orrery::cli
