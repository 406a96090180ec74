#include <dlfcn.h>

#include <iostream>
#include <stdexcept>

#include "api/orrery/orrery.hpp"
#include "model/questions/predict.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"
#include "support/installed.hpp"

namespace orrery {
namespace {

/// The examples lie near this library, not near the program that uses it.
std::filesystem::path this_library() {
  static const char inside = 0;
  Dl_info library{};
  if (::dladdr(&inside, &library) == 0) throw std::runtime_error("cannot locate liborrery");
  return library.dli_fname;
}

/// InputError is private to Orrery.
template <class Action>
auto with_standard_errors(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
}

scenarios::Run run_of(const Question& question) {
  scenarios::Run run;
  for (const auto& [column, value] : question) scenarios::set_column(run, column, value);
  return scenarios::completed(run);
}

}  // namespace

struct Predictor::State {
  std::shared_ptr<const model::Model> model;
  platforms::Platform platform;
};

Predictor::Predictor(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Predictor Predictor::load(const std::string& model) {
  return with_standard_errors([&] {
    const auto loaded = std::make_shared<const model::Model>(
        model::read_model(file_or_shipped(model, Shipped::model, this_library())));
    return Predictor(std::make_shared<State>(State{loaded, loaded->platform}));
  });
}

Predictor Predictor::on_platform(const std::string& platform) const {
  return with_standard_errors([&] {
    const auto file = file_or_shipped(platform, Shipped::platform, this_library());
    return Predictor(
        std::make_shared<State>(State{state_->model, platforms::Platform::read(file)}));
  });
}

Predictor Predictor::with(const std::string& key, const std::string& value) const {
  return with_standard_errors([&] {
    return Predictor(
        std::make_shared<State>(State{state_->model, state_->platform.with(key, value)}));
  });
}

Answer Predictor::predict(const Question& question) const {
  return predict_all({question}).front();
}

std::vector<Answer> Predictor::predict_all(const std::vector<Question>& questions) const {
  return with_standard_errors([&] {
    const platforms::Platform& platform = state_->platform;
    std::vector<scenarios::Run> runs;
    for (const Question& question : questions) {
      model::check_question(*state_->model, platform, runs.emplace_back(run_of(question)));
    }
    // The caller may have given it a buffer of its own, which the children would inherit.
    std::cout.flush();
    std::vector<Answer> answers;
    for (const model::Prediction& each : model::predict(*state_->model, platform, runs)) {
      Answer& answer = answers.emplace_back(
          Answer{each.seconds, each.low_seconds, each.high_seconds,
                 std::string(model::basis_names[static_cast<std::size_t>(each.basis)]),
                 state_->model->warnings()});
      for (const auto& more : {platform.warnings(), each.warnings}) {
        answer.warnings.insert(answer.warnings.end(), more.begin(), more.end());
      }
    }
    return answers;
  });
}

}  // namespace orrery
