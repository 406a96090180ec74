#pragma once

#include <memory>
#include <string>

#include "scenarios/applications/application.hpp"

namespace orrery::scenarios {

/// The user's own program, from an application file. See docs/reference/application-files.md.
class DescribedApplication : public Application {
 public:
  using Application::Application;

  /// The file as it was read, and its name for messages.
  virtual const std::string& text() const = 0;
  virtual const std::string& file_name() const = 0;
};

using Described = std::shared_ptr<const DescribedApplication>;

/// Throws InputError with file, line and remedy.
Described parse_application(std::string_view text, const std::string& file_name);

}  // namespace orrery::scenarios
