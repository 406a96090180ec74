#pragma once

#include "calibrate/infer/infer.hpp"
#include "questions/scale.hpp"

namespace orrery::questions {

/// What to predict from recordings.
struct RecordingsQuestion {
  std::vector<std::string> folders;
  /// If empty, a few doublings beyond the recorded ranks.
  std::set<long> nodes{};
  /// By default, one for each GPU, or as recorded if that was on several machines, and otherwise 1.
  std::optional<long> ranks_per_node{};
  /// By default, a flat network of new_platform's nodes.
  std::optional<platforms::Platform> platform{};
  /// Sizes, steps, and keys of the platform.
  std::map<std::string, std::string> settings{};
};

struct ScaledRecordings {
  calibrate::Inference inference;
  Session session;
  /// The most machines that a recording was made on.
  long machines = 1;
  /// The recordings whose ranks had their own cores, and that fit the platform's nodes.
  ScaledSeries recorded{};
  /// It starts with the fewest nodes that hold the smallest recording.
  ScaledSeries asked{};
  std::vector<std::string> warnings{};
};

/// Whether the files are recordings or traces. Throws InputError if only some are.
bool are_recordings(const std::vector<std::string>& files);

/// Infers an application file, puts it in use, and predicts with it.
ScaledRecordings scale(const RecordingsQuestion& question);

}  // namespace orrery::questions
