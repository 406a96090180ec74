#include <map>
#include <set>

#include "scenarios/tasks/application.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/text.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace orrery::fuzzing {
namespace {

/// What TaskFlow promises.
void check_plan(const tasks::Plan& plan, const scenarios::Layout& layout) {
  for (const tasks::Plan::Slot& slot : plan.handles)
    require(slot.owner >= 0 && slot.owner < layout.owners && slot.worker < layout.workers_an_owner,
            "a handle has a place");
  for (const auto& step : plan.steps) {
    std::map<scenarios::Handle, std::set<std::size_t>> users;
    std::set<scenarios::Handle> written;
    for (const tasks::Plan::Planned& task : step) {
      const tasks::Index owner = plan.handles.at(plan.accesses.at(task.first_access).handle).owner;
      for (std::size_t i = task.first_access; i < task.end_access; ++i) {
        const scenarios::Access& access = plan.accesses.at(i);
        users[access.handle].insert(task.first_access);
        if (access.writes()) written.insert(access.handle);
        require(!access.writes() || plan.handles.at(access.handle).owner == owner,
                "a task's owner owns all that it writes");
      }
    }
    for (const scenarios::Handle handle : written)
      require(users[handle].size() == 1, "the tasks of a step are independent");
  }
}

template <class Read>
void check_graph(const Read& read) {
  using enum tasks::Dealing;
  const auto subject = accepted([&] { return std::make_unique<tasks::GraphApplication>(read()); });
  if (!subject) return;
  const tasks::Graph& graph = (*subject)->graph;
  require(graph.span_seconds <= 1.001 * (graph.task_seconds + graph.host_seconds) + 1e-9,
          "no chain is longer than all the work");
  for (const tasks::Dealing dealing : {recorded, cyclic, blocks}) {
    for (const scenarios::Layout& layout : {scenarios::Layout(graph.trace.ranks, 1), {6, 2}})
      check_plan(plan_of(graph, dealing, layout), layout);
  }
}

}  // namespace

// The input is several files, set apart by @. They are tried as the recorder's, and as StarPU's.
void check(const std::string& input) {
  std::vector<tasks::RecFile> files;
  for (const std::string& text : split(input, '@')) files.push_back({"file", text});
  check_graph([&] { return tasks::parse_recorded("run", "1", files); });
  files.resize(3);
  check_graph([&] { return tasks::parse_starpu_files({files[0], files[1], files[2]}); });
}

}  // namespace orrery::fuzzing
