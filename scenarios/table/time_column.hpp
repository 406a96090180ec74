#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/table/headings.hpp"
#include "scenarios/table/records.hpp"

namespace orrery::scenarios {

/// The time in a table that has no column `seconds`.
class TimeColumn {
 public:
  /// Chooses among `names`, in which the columns that cannot be the time are empty.
  TimeColumn(const std::vector<std::string>& names, const Records& records);

  bool exists() const { return !candidates_.empty(); }
  bool takes(std::size_t index) const;

  /// These need a column to exist.
  const std::string& name() const { return candidates_.front().name; }
  std::size_t index() const { return candidates_.front().index; }
  const TimeHeading& heading() const { return candidates_.front().heading; }

  /// The time of the run or of its unit of work. Throws InputError if two columns disagree on it.
  std::optional<double> seconds_in(Fields fields);

 private:
  struct Candidate {
    std::size_t index;
    std::string name;
    TimeHeading heading;
    bool decimal_comma;
    /// For a column in another unit of work than the first: its time over that one's.
    std::optional<double> ratio{};

    double seconds_in(std::string_view cell) const;
  };

  std::vector<Candidate> candidates_;
};

/// The first number of the column that can be read only one way decides.
bool has_decimal_commas(const Records& records, std::size_t column);

}  // namespace orrery::scenarios
