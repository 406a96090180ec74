#include "calibrate/fit/validate.hpp"

#include <fmt/format.h>

#include "cli/answers.hpp"
#include "cli/input_options.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"

namespace orrery::cli {
namespace {

struct ValidateFlags {
  questions::FitInputs measurements;
  std::string hold_out;
  std::optional<double> max_error_percent;
  std::optional<double> min_coverage_percent;
  bool each = false;
  std::string format;
};

void run(const ValidateFlags& options) {
  // Read the runs before parsing the condition, which may name an application's size.
  const auto [platform, observations, fit_options] = options.measurements.read();
  const auto comparisons =
      validate(observations, platform, calibrate::Condition(options.hold_out), fit_options)
          .comparisons;
  WarningTally warnings;
  for (const calibrate::Comparison& comparison : comparisons) warnings.add(comparison.predicted);
  warnings.print();
  print(options.each ? comparison_table(comparisons) : accuracy_table(comparisons), options.format);

  const calibrate::Accuracy accuracy = accuracy_of(comparisons);
  if (options.max_error_percent && 100 * accuracy.mean_error > *options.max_error_percent) {
    throw std::runtime_error(fmt::format("the mean error is {:.2f}%, above --max-error {}",
                                         100 * accuracy.mean_error, *options.max_error_percent));
  }
  if (options.min_coverage_percent && 100 * accuracy.coverage < *options.min_coverage_percent) {
    throw std::runtime_error(fmt::format("the coverage is {:.1f}%, below --min-coverage {}",
                                         100 * accuracy.coverage, *options.min_coverage_percent));
  }
}

}  // namespace

void add_validate(Command orrery) {
  const Command command = orrery.subcommand(
      "validate", "Fit without some measured runs, then predict and compare them");
  auto& options = command.runs<ValidateFlags>(run);
  add_fit_options(command, options.measurements);
  command
      .option("--hold-out CONDITION", options.hold_out,
              "The runs to leave out of the fit and predict, such as 'nodes>16' or 'bodies=65536'")
      .required();
  command
      .option("--max-error PERCENT", options.max_error_percent,
              "Exit with 1 if the mean error is above this")
      .within(0, 1e6);
  command
      .option("--min-coverage PERCENT", options.min_coverage_percent,
              "Exit with 1 if the intervals hold a smaller share of the measured times than this")
      .within(0, 100);
  command.flag("--each", options.each, "Print each run in place of the summary by node count");
  add_format_option(command, options.format);
  command.footer(
      "Example: orrery validate runs.csv --platform cluster.xml --hold-out 'nodes>16' --max-error "
      "15");
}

}  // namespace orrery::cli
