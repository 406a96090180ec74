#pragma once

#include <memory>
#include <vector>

#include "scenarios/applications/application.hpp"

namespace orrery::scenarios {

/// The workloads that runs may name, and whose sizes are columns: those that are built in, and a
/// user's application files and recordings. Immutable, and cheap to copy. Each thread reads runs by
/// one catalogue, which at first has only the built-in workloads.
class Catalogue {
 public:
  using Subjects = std::vector<std::shared_ptr<const Application>>;

  Catalogue() : Catalogue({}, nullptr) {}

  /// Each subject replaces the one of the same name. If exactly one is added, runs that name no
  /// workload get it. A caller that still has runs of a replaced subject must keep it alive.
  Catalogue with(const Subjects& added) const;

  const Subjects& subjects() const { return content_->subjects; }
  std::span<const Application* const> all() const { return content_->all; }
  const Application* implied() const { return content_->implied; }

  /// Only copies are equal.
  bool operator==(const Catalogue&) const = default;

  /// That of the calling thread.
  static Catalogue& in_use();

 private:
  struct Content {
    Subjects subjects;
    std::vector<const Application*> all;
    const Application* implied;
  };

  Catalogue(Subjects subjects, const Application* implied);

  std::shared_ptr<const Content> content_;
};

/// While it lasts, the calling thread uses that catalogue. It then has its earlier one again.
class CatalogueScope {
 public:
  explicit CatalogueScope(const Catalogue& catalogue) { Catalogue::in_use() = catalogue; }
  ~CatalogueScope() { Catalogue::in_use() = outer_; }
  CatalogueScope(const CatalogueScope&) = delete;
  CatalogueScope& operator=(const CatalogueScope&) = delete;

 private:
  Catalogue outer_ = Catalogue::in_use();
};

}  // namespace orrery::scenarios
