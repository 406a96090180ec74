#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/described/application.hpp"

// The application files in the catalogue that the calling thread uses.

namespace orrery::scenarios {

std::vector<Described> applications_in_use();

/// Adds them, as Catalogue::with does.
void use_applications(const std::vector<Described>& applications);

void forget_applications();

/// Returns the application in use with this text, so that its runs stay valid, or parses a new one.
Described application_with_text(std::string_view text, const std::string& file_name);
Described read_application(const std::filesystem::path& path);

/// Encodes an application in use as a command-line argument that any launcher passes on unchanged.
std::string application_word(const Application* application);

/// Decodes such an argument and puts its application in use. Returns false for any other argument.
bool use_application_in(std::string_view word);

}  // namespace orrery::scenarios
