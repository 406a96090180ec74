#pragma once

#include "cli/command.hpp"
#include "questions/inputs.hpp"

namespace orrery::cli {

void add_application_option(Command command, std::vector<std::string>& files);
void add_timing_options(Command command, questions::TimingFiles& timings);
void add_fit_options(Command command, questions::FitInputs& inputs);

}  // namespace orrery::cli
