#include <dlfcn.h>

#include <algorithm>
#include <iostream>
#include <mutex>
#include <stdexcept>

#include "api/orrery/orrery.hpp"
#include "questions/compare.hpp"
#include "questions/explain.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

namespace orrery {
namespace {

/// The set of applications in use is global to the process.
std::mutex applications_mutex;

/// The shipped examples are found relative to this library, not to the program that uses it.
std::filesystem::path this_library() {
  static const char inside = 0;
  Dl_info library{};
  if (::dladdr(&inside, &library) == 0) throw std::runtime_error("cannot locate liborrery");
  return library.dli_fname;
}

/// Runs `action` with these applications in use; the last is the default workload. Converts
/// InputError, which is private to Orrery, to std::invalid_argument.
template <class Action>
auto in_context(const std::vector<scenarios::Described>& applications, const Action& action) {
  const std::lock_guard lock(applications_mutex);
  scenarios::forget_applications();
  for (const scenarios::Described& each : applications) scenarios::use_applications({each});
  try {
    return action();
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
}

scenarios::Run run_of(const Question& question, const scenarios::SharedValues& shared) {
  scenarios::Run run;
  if (const auto* implied = shared.workload()) run.workload = implied;
  // The valid sizes depend on the workload, so set that first.
  for (const bool is_workload : {true, false}) {
    for (const auto& [column, value] : question) {
      if ((bare_name(column) == "workload") == is_workload)
        scenarios::set_column(run, column, value);
    }
  }
  const std::vector<std::string> taken = shared.fill(run, [&](std::string_view column) {
    return std::ranges::any_of(question, [&](const auto& given) {
      return bare_name(given.first) == bare_name(column) && !given.second.empty();
    });
  });
  return scenarios::completed(run, taken);
}

platforms::Platform read_platform(const std::string& name) {
  return platforms::Platform::read(file_or_shipped(name, Shipped::platform, this_library()));
}

std::optional<Bounded> bounded(const std::optional<model::Estimate>& estimate) {
  if (!estimate) return std::nullopt;
  return Bounded{estimate->value, estimate->low, estimate->high};
}

}  // namespace

struct Predictor::State {
  std::shared_ptr<const model::Model> model;
  platforms::Platform platform = model->platform;
  std::vector<scenarios::Described> applications = model->applications;

  /// Converts the questions to checked runs, and calls `action` with them.
  template <class Action>
  auto ask(const std::vector<Question>& questions, const Action& action) const {
    return in_context(applications, [&] {
      const scenarios::SharedValues shared = model->shared_values();
      std::vector<scenarios::Run> runs;
      for (const Question& question : questions)
        model::check_question(*model, platform, runs.emplace_back(run_of(question, shared)));
      // The caller may have made std::cout buffered, and forked children would inherit the buffer.
      std::cout.flush();
      return action(runs);
    });
  }

  std::vector<model::Prediction> predict(const std::vector<Question>& questions) const {
    return ask(questions, [&](const auto& runs) { return model::predict(*model, platform, runs); });
  }

  Answer answer_of(const model::Prediction& each) const {
    Answer answer{each.seconds, each.low_seconds, each.high_seconds,
                  std::string(name_of(each.basis)), model->warnings()};
    for (const auto& more : {platform.warnings(), each.warnings})
      answer.warnings.insert(answer.warnings.end(), more.begin(), more.end());
    return answer;
  }
};

Predictor::Predictor(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Predictor Predictor::load(const std::string& model) {
  return in_context({}, [&] {
    return Predictor(std::make_shared<State>(State{std::make_shared<const model::Model>(
        model::read_model(file_or_shipped(model, Shipped::model, this_library())))}));
  });
}

Predictor Predictor::assumed(const std::string& application, const std::string& platform) {
  const auto costs = in_context({}, [&] {
    return std::make_shared<const model::Model>(model::Model{.platform = read_platform(platform)});
  });
  return Predictor(std::make_shared<State>(State{costs})).with_application(application);
}

Predictor Predictor::with_application(const std::string& application) const {
  State changed = *state_;
  changed.applications.push_back(
      in_context(state_->applications, [&] { return scenarios::read_application(application); }));
  return Predictor(std::make_shared<State>(std::move(changed)));
}

Predictor Predictor::on_platform(const std::string& platform) const {
  State changed = *state_;
  changed.platform = in_context({}, [&] { return read_platform(platform); });
  return Predictor(std::make_shared<State>(std::move(changed)));
}

Predictor Predictor::with(const std::string& key, const std::string& value) const {
  State changed = *state_;
  changed.platform = in_context({}, [&] { return state_->platform.with(key, value); });
  return Predictor(std::make_shared<State>(std::move(changed)));
}

Answer Predictor::predict(const Question& question) const {
  return predict_all({question}).front();
}

std::vector<Answer> Predictor::predict_all(const std::vector<Question>& questions) const {
  std::vector<Answer> answers;
  for (const model::Prediction& each : state_->predict(questions))
    answers.push_back(state_->answer_of(each));
  return answers;
}

std::map<std::string, double> Predictor::predict_phases(const Question& question) const {
  const model::Prediction prediction = state_->predict({question}).front();
  std::map<std::string, double> seconds;
  for (const model::PhaseOutcome& phase : prediction.outcome.phases)
    seconds[phase.name] = phase.seconds * prediction.correction;
  return seconds;
}

Explanation Predictor::explain(const Question& question) const {
  const model::Explanation found = state_->ask({question}, [&](const auto& runs) {
    return model::explain(*state_->model, state_->platform, runs, {}).front();
  });
  Explanation explanation{state_->answer_of(found.prediction), {}, {}};
  for (std::size_t part = 0; part < model::part_names.size(); ++part)
    explanation.part_seconds.emplace(model::part_names[part], found.part_seconds[part]);
  for (const auto& [resource, seconds] : found.doublings)
    explanation.seconds_with_twice[resource] = seconds;
  return explanation;
}

std::vector<Comparison> Predictor::compare(const Question& question,
                                           const std::vector<Predictor>& others) const {
  const model::Model& model = *state_->model;
  return state_->ask({question}, [&](const std::vector<scenarios::Run>& runs) {
    std::vector<const State*> states{state_.get()};
    for (const Predictor& other : others) {
      const State& state = *states.emplace_back(other.state_.get());
      const auto text = &scenarios::DescribedApplication::text;
      if ((state.model != state_->model && model_text(*state.model) != model_text(model)) ||
          !std::ranges::equal(state.applications, state_->applications, {}, text, text))
        throw InputError(
            "alternatives must share a model and its applications; make them with on_platform or "
            "with");
    }
    std::vector<model::Prediction> predictions;
    for (const State* state : states)
      predictions.push_back(model::predict(model, state->platform, runs).front());
    const model::TimeRatio ratio = model::paired_ratios(model);
    const auto candidate = [&](std::size_t i) {
      return model::Candidate{runs.front(), &predictions[i], &states[i]->platform};
    };
    std::vector<Comparison> rows;
    for (std::size_t i = 0; i < states.size(); ++i) {
      const model::Prediction& own = predictions[i];
      Comparison& row = rows.emplace_back(
          Comparison{states[i]->answer_of(own), *bounded(ratio(candidate(0), candidate(i))),
                     *bounded(own.estimate_of(model::Quantity::node_hours)),
                     bounded(own.estimate_of(model::Quantity::energy)),
                     bounded(own.estimate_of(model::Quantity::cost))});
      std::ranges::copy(own.consumption.warnings, std::back_inserter(row.answer.warnings));
    }
    return rows;
  });
}

}  // namespace orrery
