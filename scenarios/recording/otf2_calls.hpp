#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "scenarios/recording/reader.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::recording {

/// Turns the regions and MPI events of one rank's threads into its calls. Times are in nanoseconds.
class TracedRank {
 public:
  explicit TracedRank(const Header& header);

  RankWriter& writer() { return writer_; }

  /// The events that follow are those of another thread.
  void start_thread();

  /// The name must outlive this object.
  void enter(std::int64_t time, const std::string& region, bool is_mpi);
  void leave(std::int64_t time);

  void flush(std::int64_t time, std::int64_t end_time);
  void set_paused(std::int64_t time, bool is_paused);

  /// Without a request the call blocks. An empty call moves nothing.
  void start(std::int64_t time, const std::optional<Call>& call,
             std::optional<std::uint64_t> request);

  /// A trace tells what a receive or a collective was only when it ends.
  void end(std::int64_t time, std::uint64_t request, Operation how,
           const std::optional<Call>& started = {});

  /// Returns the contents of the rank's whole file.
  std::string finish();

 private:
  /// An MPI event: the start of a call, or the end of a request.
  struct Part {
    std::optional<Call> call;
    std::optional<std::uint64_t> request;
    std::optional<Operation> ending{};
  };

  /// A thread's stay in an outermost MPI region.
  struct Visit {
    std::int64_t entered;
    std::int64_t left;
    std::string_view function;
    std::string_view caller;
    std::uint64_t stack;
    std::vector<Part> parts{};
  };

  /// A time in which the tracer wrote to disk, or was paused.
  struct Gap {
    std::int64_t start;
    std::int64_t end;
    Tally::Kind kind;
  };

  class Sequence;

  void note(std::int64_t time);
  Visit& add_visit(std::int64_t time, std::string_view function);
  void add_part(std::int64_t time, const Part& part);

  std::string file_;
  RankWriter writer_;
  std::vector<Visit> visits_;
  std::vector<Gap> gaps_;
  /// The times of the first and the last event.
  std::optional<std::int64_t> first_;
  std::int64_t last_ = 0;

  /// This thread's open regions outside MPI, each with the hash of the stack up to it.
  std::vector<std::pair<std::string_view, std::uint64_t>> regions_;
  long depth_in_mpi_ = 0;
  std::optional<std::size_t> open_pause_;
};

}  // namespace orrery::recording
