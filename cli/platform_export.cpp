#include "cli/platform_export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/question.hpp"
#include "emulate/export.hpp"
#include "model/timings_alone.hpp"
#include "scenarios/applications/collectives.hpp"
#include "support/outputs.hpp"
#include "support/progress.hpp"

namespace orrery::cli {
namespace {

struct ExportFlags {
  std::string model_file;
  std::string platform_file;
  std::optional<long> nodes;
  long ranks_per_node = 1;
  std::string library;
  std::string out;
  bool force = false;
};

scenarios::Library library_of(const ExportFlags& options, const model::Model& model) {
  using scenarios::Library;
  if (!options.library.empty()) return scenarios::value_named<Library>("library", options.library);
  const bool saw_mpich =
      std::ranges::any_of(model.observations, [](const model::Observation& seen) {
        return seen.run[scenarios::arguments::library] == Library::mpich;
      });
  return saw_mpich ? Library::mpich : Library::openmpi;
}

void run(const ExportFlags& options) {
  const model::Model model = read_model(options.model_file);
  require_machine(model, "the machine's costs");
  const platforms::Platform platform =
      options.platform_file.empty() ? model.platform : read_platform(options.platform_file);
  const long nodes = options.nodes.value_or(std::ssize(platform.nodes()));
  const model::emulate::SmpiSetup setup = model::emulate::smpi_setup(
      model.costs, platform, nodes, options.ranks_per_node, library_of(options, model));
  if (platform.other_jobs().traffic > 0 || platform.nodes().front().cards > 1)
    warn("SMPI knows neither traffic nor cards, so the export leaves them out");
  const std::filesystem::path folder = options.out;
  Outputs({options.model_file, options.platform_file}, options.force)
      .write({{folder / "platform.xml", {"a platform"}, setup.platform_xml},
              {folder / "hosts", {"a host file"}, setup.hosts},
              {folder / "options",
               {"a list of options"},
               fmt::format("{}\n", fmt::join(setup.options, "\n"))}});
  fmt::print(
      "Wrote platform.xml, hosts and options to {}. Build with smpicc, and run there:\n"
      "  smpirun -platform platform.xml -hostfile hosts -np {} $(cat options) PROGRAM\n",
      options.out, nodes * options.ranks_per_node);
}

}  // namespace

void add_platform_export(Command command) {
  auto& options = command.runs<ExportFlags>(run);
  command.option("--model FILE", options.model_file, "A model that fit or calibrate wrote")
      .required();
  command.option("--platform FILE", options.platform_file,
                 "A platform to export instead of the model's own");
  command.option("--nodes N", options.nodes, "Nodes in the host file (default: the platform's)")
      .within(1, platforms::max_nodes);
  command
      .option("--ranks-per-node R", options.ranks_per_node, "Ranks on each node of the host file")
      .within(1, 1024);
  command
      .option("--library", options.library,
              "Whose choice of collective algorithms SMPI follows (default: the model's)")
      .one_of({"openmpi", "mpich"});
  command.option("--out DIR", options.out, "The folder to write").required();
  command.force_flag(options.force);
  command.footer("Example:\n  orrery platform export --model model.json --nodes 64 --out smpi");
}

}  // namespace orrery::cli
