#include "cli/timing_files.hpp"

#include "cli/question.hpp"

namespace orrery::cli {

void TimingFiles::add_to(Command command) {
  command.option("runs", files, "Timings: run tables, sacct's output or programs' logs")
      .required()
      .shown_as("FILE");
  command
      .option("--ranks-per-node", ranks_per_node,
              "The MPI ranks of a node, for files that do not say")
      .within(1, 1024);
  command
      .option("--log-patterns", pattern_files, "A file that says how to read more programs' logs")
      .shown_as("FILE");
}

std::vector<scenarios::RunTable> TimingFiles::read() const { return read_tables(files); }

void TimingFiles::refuse_mixed_problems(std::span<const scenarios::RunTable> /*tables*/) {}

}  // namespace orrery::cli
