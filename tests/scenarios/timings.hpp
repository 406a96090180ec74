#pragma once

#include <fmt/ranges.h>

#include "scenarios/logs/timings.hpp"
#include "scenarios/names.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

/// Reads timings of an application whose one size is named `size`.
class Timings : public ::testing::Test {
 protected:
  using Tables = std::vector<scenarios::RunTable>;
  using Lines = std::vector<std::string>;

  Tables read_files(const Lines& files, const scenarios::TimingOptions& options = {}) const {
    return scenarios::read_timings(files, pattern_files_, options,
                                   scenarios::name_list("cores", "gpus", "speed"));
  }

  /// The texts become the files 1.txt, 2.txt and so on.
  Tables read_all(const Lines& texts, const scenarios::TimingOptions& options = {}) const {
    Lines files;
    for (const std::string& text : texts)
      files.push_back(folder_.write(std::to_string(files.size() + 1) + ".txt", text));
    return read_files(files, options);
  }

  scenarios::RunTable read(const std::string& text,
                           const scenarios::TimingOptions& options = {}) const {
    return read_all({text}, options).at(0);
  }

  std::string refusal_to_read(const std::string& text,
                              const scenarios::TimingOptions& options = {}) const {
    return refusal([&] { read(text, options); });
  }

  /// Each row's columns that differ from their defaults, and its time.
  static Lines runs_of(const scenarios::RunTable& table) {
    Lines runs;
    for (const scenarios::Row& row : table.rows) {
      Lines settings = to_settings(row.run);
      std::erase(settings, "workload=code");
      std::erase(settings, "steps=1");
      settings.push_back(fmt::format("{:.9g}s", row.seconds.value()));
      runs.push_back(fmt::to_string(fmt::join(settings, " ")));
    }
    return runs;
  }

  const InUse application_{
      "name = 'code'\n[sizes]\nsize = 1.5\n[[phase]]\nname = 'work'\nwork = 'size / ranks'\n"};
  const TemporaryFolder folder_;
  Lines pattern_files_;
};

}  // namespace orrery::testing
