#include <map>

#include "real/workloads/contents.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"

namespace orrery::real {

MakeContents body_contents, force_probe_contents, cholesky_contents, collective_contents;

std::unique_ptr<Contents> contents_of(const scenarios::Instance& instance) {
  static const std::map<std::string_view, MakeContents*> table{
      {"nbody", body_contents},
      {"force_kernel", force_probe_contents},
      {"cholesky", cholesky_contents},
  };
  if (instance.run.workload->traits().is_collective) return collective_contents(instance);
  const auto entry = table.find(name_of(instance.run.workload));
  return entry == table.end() ? std::make_unique<Contents>() : entry->second(instance);
}

}  // namespace orrery::real
