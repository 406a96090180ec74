#include <csignal>

#include "cli/subcommands.hpp"

int main(int argc, char** argv) {
  using namespace orrery::cli;
  // A closed pipe is reported like any other failure to write.
  std::signal(SIGPIPE, SIG_IGN);
  return run_command_line(argc, argv, [](Command orrery) {
    add_selftest(orrery);
    add_calibrate(orrery);
    add_measure(orrery);
    add_taskbench(orrery);
    add_record(orrery);
    add_infer(orrery);
    add_fit(orrery);
    add_predict(orrery);
    add_validate(orrery);
    add_explain(orrery);
    add_advise(orrery);
    add_metg(orrery);
    add_report(orrery);
    add_import(orrery);
    add_rules(orrery);
    add_application(orrery);
    add_platform(orrery);
  });
}
