#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/table/scenario.hpp"

namespace orrery::cli {

inline void add_application_option(Command command, std::vector<std::string>& files) {
  command.option("--application", files, "The description of a program of your own (TOML)")
      .shown_as("FILE");
}

/// Registers the application that the scenario names, if any, and then those of --application.
inline void use_application_files(const std::vector<std::string>& files,
                                  const std::string& scenario_file = "") {
  if (const auto file =
          scenario_file.empty() ? std::nullopt : scenarios::application_file_of(scenario_file))
    scenarios::use_applications({scenarios::read_application(*file)});
  std::vector<scenarios::Described> applications;
  for (const std::string& file : files) applications.push_back(scenarios::read_application(file));
  scenarios::use_applications(applications);
}

}  // namespace orrery::cli
