#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "scenarios/recording/reader.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::recording {

/// Turns one rank's regions and MPI events into its calls. Times are in nanoseconds.
class TracedRank {
 public:
  explicit TracedRank(const Header& header);

  RankWriter& writer() { return writer_; }

  void enter(std::int64_t time, const std::string& region);
  void leave(std::int64_t time);

  /// Without a request the call blocks.
  void start(std::int64_t time, Call call, std::optional<std::uint64_t> request);

  /// A trace tells what a receive or a collective was only when it ends.
  void end(std::int64_t time, std::uint64_t request, Operation how,
           const std::optional<Call>& started = {});

  /// Returns the contents of the rank's whole file.
  std::string finish();

 private:
  void advance_to(std::int64_t time);
  void add(Call call, std::string_view unnamed_function);
  void count(Tally::Kind kind, std::int64_t nanoseconds);

  std::string file_;
  RankWriter writer_;
  std::vector<TimedCall> calls_;
  /// The open regions outside MPI, each with the hash of the stack up to it.
  std::vector<std::pair<const std::string*, std::uint64_t>> regions_;
  /// The outermost open MPI region, and the depth of nesting from there on.
  std::string function_;
  long depth_in_mpi_ = 0;
  std::size_t calls_before_function_ = 0;
  std::int64_t entered_ = 0;
  std::optional<std::int64_t> now_;
  Interval pending_;
  bool has_finalized_ = false;
  std::unordered_map<std::uint64_t, std::int32_t> sites_;
  /// For each open request, the position of the call that started it.
  std::unordered_map<std::uint64_t, std::int32_t> requests_;
  std::optional<std::int32_t> send_of_sendrecv_;
  std::map<std::pair<Tally::Kind, std::string>, Tally> tallies_;
};

}  // namespace orrery::recording
