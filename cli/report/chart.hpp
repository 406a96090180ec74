#pragma once

#include <string>
#include <vector>

#include "cli/table.hpp"

namespace orrery::cli::report {

struct Axis {
  /// With its unit.
  std::string title;
  /// linear, log, log2 or band.
  std::string scale;
};

/// What page.js draws. Each kind of mark is a table, whose rows are also its tooltips.
struct Chart {
  std::string title;
  std::string note;
  Axis x;
  Axis y;
  /// With a band from low to high, if they are given.
  Table lines{.columns = {"series", "x", "y", "low", "high"}};
  /// `status` is fitted or held out.
  Table points{.columns = {"series", "x", "y", "status"}};
  /// From x to end, in the row named y.
  Table bars{.columns = {"series", "x", "end", "y"}};
};

struct Section {
  std::string title;
  Table table;
};

struct Page {
  std::string title;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<Chart> charts;
  std::vector<Section> sections;
};

/// One file that needs no network. Text reaches it only as JSON, and is never parsed as markup.
std::string html_of(const Page& page);

}  // namespace orrery::cli::report
