#include "cli/platform_export.hpp"

#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/question.hpp"
#include "model/emulate/export.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::cli {
namespace {

struct Options {
  std::string model_file;
  std::string platform_file;
  std::optional<long> nodes;
  long ranks_per_node = 1;
  std::string out;
};

void run(const Options& options) {
  constexpr long most_ranks_per_node = 1024;
  const model::Model model = read_model(options.model_file);
  const platforms::Platform platform =
      options.platform_file.empty() ? model.platform : read_platform(options.platform_file);
  const long nodes = options.nodes.value_or(std::ssize(platform.nodes()));
  if (nodes < 1 || nodes > platforms::max_nodes) {
    throw InputError(fmt::format("--nodes must be from 1 to {}", platforms::max_nodes));
  }
  if (options.ranks_per_node < 1 || options.ranks_per_node > most_ranks_per_node) {
    throw InputError(fmt::format("--ranks-per-node must be from 1 to {}", most_ranks_per_node));
  }
  const model::emulate::SmpiSetup setup =
      model::emulate::smpi_setup(model.costs, platform, nodes, options.ranks_per_node);
  const std::filesystem::path folder = options.out;
  write_file(folder / "platform.xml", setup.platform_xml);
  write_file(folder / "hosts", setup.hosts);
  write_file(folder / "options", fmt::format("{}\n", fmt::join(setup.options, "\n")));
  fmt::print(
      "Wrote platform.xml, hosts and options to {}. Build with smpicc, and run there:\n"
      "  smpirun -platform platform.xml -hostfile hosts -np {} $(cat options) PROGRAM\n",
      options.out, nodes * options.ranks_per_node);
}

}  // namespace

void add_platform_export(Command command) {
  const auto options = std::make_shared<Options>();
  command.option("--model", options->model_file, "From `orrery fit`").required().shown_as("FILE");
  command.option("--platform", options->platform_file, "In place of the model's own")
      .shown_as("FILE");
  command.option("--nodes", options->nodes, "Nodes in the host file (default: the platform's)")
      .shown_as("N");
  command.option("--ranks-per-node", options->ranks_per_node, "Ranks on each of them")
      .shown_as("R");
  command.option("--out", options->out, "The folder to write").required().shown_as("DIR");
  command.footer("Example:\n  orrery platform export --model model.json --nodes 64 --out smpi");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
