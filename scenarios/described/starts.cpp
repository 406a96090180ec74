#include "scenarios/described/starts.hpp"

#include <algorithm>
#include <set>

#include "scenarios/table/toml.hpp"

namespace orrery::scenarios {
namespace {

toml::array phases_in(std::string_view text) {
  const toml::table table = parse_toml(text, "an application file", "");
  const toml::array* phases = table["phase"].as_array();
  return phases == nullptr ? toml::array() : *phases;
}

std::set<std::string> names_in(const toml::array& phases) {
  std::set<std::string> names;
  for (const toml::node& phase : phases) {
    names.insert(phase.at_path("name").value_or(""));
    if (const toml::array* inner = phase.at_path("phase").as_array()) names.merge(names_in(*inner));
  }
  return names;
}

}  // namespace

Authorship authorship_of(std::string_view text) {
  const toml::array own = phases_in(text);
  const std::set<std::string> own_names = names_in(own);
  Authorship authorship = Authorship::own;
  for (const Start& start : application_starts()) {
    const toml::array phases = phases_in(start.text);
    if (phases == own) return Authorship::start;
    const std::set<std::string> names = names_in(phases);
    const std::size_t kept = std::ranges::count_if(
        names, [&](const std::string& name) { return own_names.contains(name); });
    if (2 * kept > names.size() + own_names.size() - kept) authorship = Authorship::edited_start;
  }
  return authorship;
}

}  // namespace orrery::scenarios
