#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "scenarios/recording/format.hpp"

namespace orrery::recorder {

/// A rank's files in the recording's folder. All throw std::runtime_error.
class RankFiles {
 public:
  RankFiles(const std::string& folder, long rank);
  ~RankFiles();
  RankFiles(const RankFiles&) = delete;
  RankFiles& operator=(const RankFiles&) = delete;

  void append(std::string_view bytes);

  /// Closes the files, and thereby marks that the rank ended normally.
  void close();

  recording::Activity& activity() { return *activity_; }

 private:
  std::string activity_path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> calls_;
  /// Used instead of the mapping on a file system that cannot map files.
  recording::Activity unmapped_{};
  recording::Activity* activity_ = &unmapped_;
};

/// Tells the user, and the recording's readers, why this process is not recorded.
void leave_refusal(const std::string& folder, const std::string& reason);

}  // namespace orrery::recorder
