#pragma once

#include "calibrate/fit/fit.hpp"
#include "questions/timing_files.hpp"

namespace orrery::questions {

/// Reads a platform, and passes its warnings to `warn`.
platforms::Platform read_platform(const std::string& file);

/// Puts in use the application that the scenario names, if any, and then those of the files.
void use_application_files(const std::vector<std::string>& files,
                           const std::string& scenario_file = "");

/// Reads a recording, an OTF2 trace or StarPU's tasks.rec. `core_speed` is such as 96Gf, or empty
/// if it is unknown.
std::shared_ptr<const scenarios::Application> recorded_subject(const std::string& path,
                                                               const std::string& core_speed,
                                                               const std::string& gpu);

/// What a fit takes.
struct Measurements {
  platforms::Platform platform;
  std::vector<calibrate::Observation> observations;
  calibrate::FitOptions fit_options;
};

/// The files and choices that they come from.
struct FitInputs {
  TimingFiles timings{};
  std::string platform_file{};
  std::vector<std::string> application_files{};
  std::string machine_file{};
  bool mix_machines = false;
  std::string rules_file{};
  std::vector<std::string> estimated{};

  std::vector<std::string> files() const;
  Measurements read() const;
};

}  // namespace orrery::questions
