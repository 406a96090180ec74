#pragma once

#include "calibrate/fit/fit.hpp"
#include "cli/question.hpp"
#include "cli/timing_files.hpp"

namespace orrery::cli {

/// The inputs of a fit.
struct Measurements {
  platforms::Platform platform;
  std::vector<calibrate::Observation> observations;
  calibrate::FitOptions fit_options;
};

/// The options of the commands that fit measurements.
struct MeasurementOptions {
  TimingFiles timings;
  std::string platform_file;
  std::vector<std::string> application_files;
  std::string machine_file;
  bool mix_machines = false;
  std::string rules_file;
  std::vector<std::string> estimated;

  void add_to(Command command);
  std::vector<std::string> files() const;
  Measurements read() const;
};

}  // namespace orrery::cli
