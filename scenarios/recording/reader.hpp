#pragma once

#include <istream>
#include <optional>
#include <variant>

#include "scenarios/recording/format.hpp"

namespace orrery::recording {

struct Members {
  std::vector<long> ranks;
};

struct TimedCall {
  Call call;
  Interval before;
  std::vector<Share> shares;
};

/// Decodes one rank's file, and checks every number's range. Throws InputError with its name.
class RankReader {
 public:
  using Entry = std::variant<Site, Members, TimedCall, Tally>;

  RankReader(std::istream& file, std::string name);

  const Header& header() const { return header_; }

  /// Returns nullopt once the file ends cleanly, between two blocks.
  std::optional<Entry> next();

  void require_sound(bool holds, std::string_view fault) const;

 private:
  bool read_block();
  std::int64_t size_in_file();
  std::int64_t number(std::string_view& bytes) const;
  std::int64_t number_within(std::string_view& bytes, std::int64_t lowest,
                             std::int64_t highest) const;
  std::int32_t index(std::int64_t lowest, std::int64_t highest);
  std::string text();
  Members members();
  TimedCall call(const Aside& aside);
  Tally tally();

  std::istream& file_;
  std::string name_;
  Header header_;
  bool is_format_1_ = false;
  std::string block_;
  /// The unread records and times of the current block.
  std::string_view records_;
  std::string_view times_;
  std::int32_t sites_ = 0;
  std::int32_t communicators_ = 0;
};

}  // namespace orrery::recording
