#include "real/program.hpp"

#include <cstdio>

#include <fmt/format.h>

#include "real/machine.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::real {

int run_program(int argc, char** argv, const Measure& measure) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.empty() || arguments.front() == "--help") {
      throw InputError(fmt::format(
          "usage: {} KEY=VALUE... [--and KEY=VALUE...]..., with columns of the run table as keys; "
          "`orrery measure` starts this program for you",
          argv[0]));
    }
    for (const Request& request : scenarios::from_arguments(arguments)) {
      scenarios::refuse_model_only(request.run);
      if (const std::optional<Result> result = measure(request)) {
        fmt::print("{}", to_lines(*result));
        checked(std::fflush(stdout), "write the result");
      }
    }
    return 0;
  } catch (const std::exception& error) {
    return report_failure(error);
  }
}

int report_failure(const std::exception& error) {
  const bool bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  std::fputs(scenarios::failure_line(error.what(), bad_input).c_str(), stdout);
  std::fflush(stdout);
  return bad_input ? 2 : 1;
}

void describe_hardware(Result& result, const Device& device) {
  result.hardware = this_machine().cpu_name();
  if (!device.shares_host_memory()) result.hardware += "; " + device.name();
  result.libraries += (result.libraries.empty() ? "" : "; ") + device.library();
}

}  // namespace orrery::real
