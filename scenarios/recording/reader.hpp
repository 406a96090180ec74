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
  /// If the call uses a stream.
  GpuCall on_gpu{};
};

/// Decodes one rank's file, and checks every number's range. Throws InputError with its name.
class RankReader {
 public:
  using Entry = std::variant<Site, Members, TimedCall, Tally, Membership, Gpu, StreamKind, GpuWork>;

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
  std::int64_t changed(std::int64_t& last);
  TimedCall call(Record record, const Aside& aside);
  GpuCall gpu_call();
  GpuWork gpu_work();
  Membership membership();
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
  /// The seats of each communicator, or 0 for one of MPI.
  std::vector<std::int32_t> seats_;
  std::int32_t gpus_ = 0;
  std::int32_t streams_ = 0;
  GpuCall last_call_;
  GpuWork last_work_;
};

}  // namespace orrery::recording
