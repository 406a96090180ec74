#include "scenarios/applications/catalogue.hpp"

#include <algorithm>
#include <stdexcept>

#include "scenarios/applications/list.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

/// It no longer changes once the program has started.
std::vector<const Application*>& compiled_in() {
  static std::vector<const Application*> all = built_in_applications();
  return all;
}

}  // namespace

Catalogue::Catalogue(Subjects subjects, const Application* implied) {
  std::vector<const Application*> all = compiled_in();
  for (const auto& subject : subjects) all.push_back(subject.get());
  content_ = std::make_shared<const Content>(Content{std::move(subjects), std::move(all), implied});
}

Catalogue Catalogue::with(const Subjects& added) const {
  if (added.empty()) return *this;
  Subjects kept = subjects();
  for (const auto& subject : added) {
    std::erase_if(kept, [&](const auto& old) {
      return bare_name(name_of(old.get())) == bare_name(name_of(subject.get()));
    });
    kept.push_back(subject);
  }
  return {std::move(kept), added.size() == 1 ? added.front().get() : nullptr};
}

Catalogue& Catalogue::in_use() {
  thread_local Catalogue catalogue;
  return catalogue;
}

const Application* default_application() { return compiled_in().front(); }

std::span<const Application* const> all_applications() { return Catalogue::in_use().all(); }

void add_application(const Application* application) {
  compiled_in().push_back(application);
  Catalogue::in_use() = {};
}

const Application* implied_application() { return Catalogue::in_use().implied(); }

const Application* application_named(std::string_view typed) {
  std::vector<std::string_view> known;
  for (const Application* application : all_applications()) {
    if (name_of(application) == typed) return application;
    known.push_back(name_of(application));
  }
  try {
    return all_applications()[index_of_name("workload", typed, known)];
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) +
                     " (a program of your own needs --application FILE)");
  }
}

std::vector<const Argument*> all_arguments() {
  std::vector<const Argument*> all;
  for (const Application* application : all_applications()) {
    for (const Argument* argument : application->traits().arguments) {
      const auto same = std::ranges::find(all, argument->name, &Argument::name);
      if (same == all.end()) {
        all.push_back(argument);
      } else if (*same != argument && !application->traits().is_described) {
        throw std::logic_error("two arguments are named " + std::string(argument->name));
      }
    }
  }
  return all;
}

}  // namespace orrery::scenarios
