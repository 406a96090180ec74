#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/described/application.hpp"

// The described applications that runs may name, and whose sizes are columns. They change only
// while no other thread reads runs.

namespace orrery::scenarios {

const std::vector<Described>& applications_in_use();

/// Each replaces the one of its name. If there is one, runs that name no workload mean it. Whoever
/// still has runs of a replaced one must keep that alive.
void use_applications(const std::vector<Described>& applications);

void forget_applications();

/// The one in use that has this text, whose runs then stay valid, or else a new one.
Described application_with_text(std::string_view text, const std::string& file_name);
Described read_application(const std::filesystem::path& path);

/// One that is in use, as a word that any launcher passes on unchanged.
std::string application_word(const Application* application);

/// Puts that application in use. False for any other word.
bool use_application_in(std::string_view word);

}  // namespace orrery::scenarios
