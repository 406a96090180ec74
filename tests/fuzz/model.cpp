#include "model/model.hpp"

#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  const auto read = accepted([&] { return model::parse_model(input, "model.json"); });
  if (!read) return;
  const std::string text = model_text(*read);
  require(model_text(model::parse_model(text, "model.json")) == text, "a model reads back");
}
