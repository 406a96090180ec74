#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::tasks {

struct RecFile {
  std::string name;
  std::string text;
};

/// The `Key: value` lines between two blank lines. A value that is missing or out of range is an
/// InputError.
class Record {
 public:
  bool has(std::string_view key) const { return find(key).has_value(); }

  /// Both are empty if the key is missing.
  std::string_view text(std::string_view key) const { return find(key).value_or(""); }
  std::vector<std::string_view> words(std::string_view key) const;

  std::string_view required(std::string_view key) const;
  long count(std::string_view key, long lowest, long highest) const;
  std::vector<long> counts(std::string_view key, long lowest, long highest) const;
  double real(std::string_view key, double lowest, double highest) const;

 private:
  friend void read_records(const RecFile& file, const std::function<void(const Record&)>& visit);

  std::optional<std::string_view> find(std::string_view key) const;

  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

/// Reads the format of GNU recutils. An InputError gets the file and the record's first line.
void read_records(const RecFile& file, const std::function<void(const Record&)>& visit);

}  // namespace orrery::tasks
