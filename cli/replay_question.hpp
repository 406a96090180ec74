#pragma once

#include "cli/question.hpp"
#include "questions/replay.hpp"

namespace orrery::cli {

/// A recording with its model and platform. Not copyable, since its members refer to each other.
class ReplayQuestion {
 public:
  ReplayQuestion(const QuestionOptions& options, const Alternative& alternative,
                 bool with_timeline);
  ReplayQuestion(const ReplayQuestion&) = delete;
  ReplayQuestion& operator=(const ReplayQuestion&) = delete;

  const model::Model model;
  platforms::Platform platform;
  const recording::Recording recording;
  const model::Replay replay;
  const model::ReplayQuestions questions{model, platform, replay};
};

}  // namespace orrery::cli
