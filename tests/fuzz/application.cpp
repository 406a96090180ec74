#include <cmath>

#include "scenarios/described/in_use.hpp"
#include "scenarios/table/columns.hpp"
#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  using namespace scenarios;
  forget_applications();
  const auto application = accepted([&] { return parse_application(input, "app.toml"); });
  if (!application) return;
  use_applications({*application});
  const auto run =
      accepted([&] { return completed({.workload = application->get(), .nodes = 6, .steps = 3}); });
  if (!run) return;
  require(from_settings(to_settings(*run)) == *run, "a run reads back");
  require(std::isfinite(run->workload->work(*run)), "its work is finite");
  double steps = 0;
  for (const StepClass& each : run->workload->phases(*run)->step_classes()) steps += each.count;
  require(steps == 3, "each step is in one class");
  const std::unique_ptr<Program> program = run->workload->program({*run});
  long unmatched_bytes = 0;
  for (long rank = 0; rank < run->ranks(); ++rank) {
    program->operations(0, rank, [&](const RankOperation& operation) {
      if (const auto* send = std::get_if<Send>(&operation)) unmatched_bytes += send->bytes + 1;
      if (const auto* receive = std::get_if<Receive>(&operation))
        unmatched_bytes -= receive->bytes + 1;
    });
  }
  require(unmatched_bytes == 0, "all that is sent is received");
}
