#include "scenarios/recording/otf2_calls.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "scenarios/recording/recording.hpp"
#include "support/random.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::recording {
namespace {

std::uint64_t hash_below(std::uint64_t stack, std::string_view name) {
  return hashed({static_cast<long>(stack), static_cast<long>(std::hash<std::string_view>{}(name))});
}

bool is_one_of(std::string_view normal_name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(
      starts, [&](std::string_view start) { return normal_name.starts_with(start); });
}

/// What an MPI function is taken to do if its region holds no event.
enum class Silent : std::uint8_t { local, probe, test, file, start, communication };

Silent kind_of_function(std::string_view name) {
  if (is_one_of(name, {"mpi_iprobe", "mpi_improbe"})) return Silent::probe;
  if (name.starts_with("mpi_test") && name != "mpi_test_cancelled") return Silent::test;
  if (name.starts_with("mpi_file_")) return Silent::file;
  // A tracer writes no event for a message to MPI_PROC_NULL.
  constexpr std::array messages{"mpi_send",  "mpi_ssend",  "mpi_bsend",  "mpi_rsend",  "mpi_recv",
                                "mpi_isend", "mpi_issend", "mpi_ibsend", "mpi_irsend", "mpi_irecv"};
  if (std::ranges::count(messages, name) > 0 || name.ends_with("_init") ||
      is_one_of(name, {"mpi_comm_rank",      "mpi_comm_size",
                       "mpi_comm_group",     "mpi_comm_compare",
                       "mpi_comm_get_",      "mpi_comm_set_",
                       "mpi_comm_test_",     "mpi_comm_remote_",
                       "mpi_comm_free",      "mpi_type_",
                       "mpi_group_",         "mpi_wti",
                       "mpi_get_count",      "mpi_get_elements",
                       "mpi_get_address",    "mpi_get_processor_name",
                       "mpi_get_version",    "mpi_get_library_version",
                       "mpi_init",           "mpi_finalize",
                       "mpi_is_thread_main", "mpi_query_thread",
                       "mpi_cart_coords",    "mpi_cart_rank",
                       "mpi_cart_shift",     "mpi_cart_get",
                       "mpi_dims_create",    "mpi_op_",
                       "mpi_info_",          "mpi_pack",
                       "mpi_unpack",         "mpi_request_free",
                       "mpi_test_cancelled"}))
    return Silent::local;
  return is_one_of(name, {"mpi_start", "mpi_rput", "mpi_rget", "mpi_raccumulate"}) ||
                 (name.starts_with("mpi_i") && !name.starts_with("mpi_intercomm"))
             ? Silent::start
             : Silent::communication;
}

}  // namespace

/// Makes one sequence of calls from all threads' visits, and books the time between them.
class TracedRank::Sequence {
 public:
  Sequence(RankWriter& writer, std::vector<Gap> gaps, std::int64_t start)
      : writer_(writer), gaps_(std::move(gaps)), start_(start), now_(start) {
    std::ranges::sort(gaps_, {}, &Gap::start);
  }

  /// Visits come in the order in which they end.
  void add(const Visit& visit) {
    const std::string name = normalized_name(visit.function);
    pending_.wall_nanoseconds += advance_to(visit.entered);
    const std::int64_t inside = advance_to(visit.left);
    const std::size_t first = calls_.size();
    add_parts(visit, name);
    if (calls_.size() == first) return book_silent(visit, kind_of_function(name), inside);
    // It may have waited for a request that the trace does not describe, too.
    const bool is_kept = name == "mpi_waitall" && std::exchange(silent_requests_, 0) > 0;
    if (is_kept) keep(Tally::unmodelled_communication, visit.function, inside);
    const auto entered = std::ranges::upper_bound(end_times_, visit.entered);
    pending_.aside.overtaking_calls = end_times_.end() - entered;
    end_times_.resize(calls_.size(), visit.left);
    calls_[first].before = std::exchange(pending_, {.in_mpi_nanoseconds = is_kept ? 0 : inside});
  }

  void finish(std::int64_t end) {
    const auto is_unknown = [&](const auto& open) {
      const Call& call = calls_[open.second].call;
      return call.operation == Operation::receive && call.peer == none;
    };
    require(has_ended_a_request_ || std::ranges::none_of(requests_, is_unknown),
            "it does not record when requests end, nor what MPI_Irecv receives");
    pending_.wall_nanoseconds += advance_to(end);
    add_call({}, {end, end, "MPI_Finalize", "", 0}, calls_.size());
    calls_.back().before = pending_;
    count(Tally::elapsed, "", now_ - start_);
    for (const auto& [key, tally] : tallies_) writer_.add_tally(tally);
    for (const TimedCall& timed : calls_) writer_.add_call(timed.call, timed.before);
  }

 private:
  /// Books the gaps up to that time, and returns the rest of the time that has passed.
  std::int64_t advance_to(std::int64_t time) {
    std::int64_t passed = 0;
    const auto take_until = [&](std::int64_t end) {
      const std::int64_t taken = std::max<std::int64_t>(std::min(end, time) - now_, 0);
      now_ += taken;
      return taken;
    };
    for (; next_gap_ < gaps_.size() && gaps_[next_gap_].start < time; ++next_gap_) {
      const auto [start, end, kind] = gaps_[next_gap_];
      passed += take_until(start);
      if (const std::int64_t taken = take_until(end); taken > 0)
        kind == Tally::tracer ? count(kind, "", taken) : keep(kind, "", taken);
      if (end > time) break;
    }
    return passed + take_until(time);
  }

  void count(Tally::Kind kind, std::string_view function, std::int64_t nanoseconds) {
    Tally& tally = tallies_[{kind, function}];
    if (tally.calls == 0) tally = {kind, std::string(function)};
    ++tally.calls;
    tally.nanoseconds += nanoseconds;
  }

  void keep(Tally::Kind kind, std::string_view function, std::int64_t nanoseconds) {
    count(kind, function, nanoseconds);
    pending_.aside.unmodelled_wall_nanoseconds += nanoseconds;
  }

  void book_silent(const Visit& visit, Silent kind, std::int64_t inside) {
    // Its events may all have been for MPI_PROC_NULL.
    if (kind == Silent::local || !visit.parts.empty()) {
      pending_.wall_nanoseconds += inside;
    } else if (kind == Silent::probe || (kind == Silent::test && !requests_.empty())) {
      count(Tally::empty_poll, visit.function, inside);
      pending_.in_mpi_nanoseconds += inside;
    } else {
      keep(kind == Silent::file ? Tally::unmodelled_otherwise : Tally::unmodelled_communication,
           visit.function, inside);
      const bool ends_one = normalized_name(visit.function).starts_with("mpi_wait");
      silent_requests_ = std::max(silent_requests_ + (kind == Silent::start ? 1
                                                      : ends_one            ? -1
                                                                            : 0),
                                  0L);
    }
  }

  void add_parts(const Visit& visit, std::string_view name) {
    const std::size_t first = calls_.size();
    std::optional<std::int32_t> send_of_sendrecv;
    for (const Part& part : visit.parts) {
      if (part.ending && part.request) {
        end_request(*part.request, *part.ending, part.call, visit, first);
        continue;
      }
      if (!part.call) continue;
      Call call = *part.call;
      const auto position = static_cast<std::int32_t>(calls_.size());
      if (part.request) call.request = requests_[*part.request] = position;
      if (call.operation == Operation::send) {
        if (is_one_of(name, {"mpi_ssend", "mpi_issend"}))
          call.operation = Operation::synchronous_send;
        if (is_one_of(name, {"mpi_bsend", "mpi_ibsend"})) call.operation = Operation::buffered_send;
        if (!part.request && name.starts_with("mpi_sendrecv"))
          send_of_sendrecv = call.request = position;
      }
      add_call(call, visit, first);
    }
    if (send_of_sendrecv)
      add_call({.operation = Operation::wait, .request = *send_of_sendrecv}, visit, first);
  }

  void end_request(std::uint64_t request, Operation how, const std::optional<Call>& started,
                   const Visit& visit, std::size_t first) {
    has_ended_a_request_ = true;
    const auto known = requests_.extract(request);
    if (known.empty()) {
      // Some tracers leave out the request's start.
      if (started) add_call(*started, visit, first);
      return;
    }
    if (started) {
      Call& call = calls_[known.mapped()].call;
      const Call before = std::exchange(call, *started);
      call.continues = before.continues;
      call.site = before.site;
      call.request = before.request;
    }
    add_call({.operation = how, .request = known.mapped()}, visit, first);
  }

  /// `first` is the position of the visit's first call.
  void add_call(Call call, const Visit& visit, std::size_t first) {
    const std::uint64_t hash = hash_below(visit.stack, visit.function);
    const auto [site, is_new] = sites_.try_emplace(hash);
    if (is_new)
      site->second =
          writer_.add_site({hash, std::string(visit.function), std::string(visit.caller)});
    call.site = site->second;
    call.continues = calls_.size() > first;
    calls_.push_back({call, {}, {}});
  }

  RankWriter& writer_;
  std::vector<Gap> gaps_;
  std::size_t next_gap_ = 0;
  std::int64_t start_;
  std::int64_t now_;
  Interval pending_;
  std::vector<TimedCall> calls_;
  std::vector<std::int64_t> end_times_;
  std::unordered_map<std::uint64_t, std::int32_t> sites_;
  /// For each open request, the position of the call that started it.
  std::unordered_map<std::uint64_t, std::int32_t> requests_;
  long silent_requests_ = 0;
  bool has_ended_a_request_ = false;
  std::map<std::pair<Tally::Kind, std::string_view>, Tally> tallies_;
};

TracedRank::TracedRank(const Header& header)
    : writer_(header, [this](std::string_view bytes) { file_ += bytes; }) {}

void TracedRank::start_thread() {
  regions_.clear();
  depth_in_mpi_ = 0;
  open_pause_.reset();
}

void TracedRank::note(std::int64_t time) {
  last_ = first_ ? std::max(last_, time) : time;
  first_ = std::min(first_.value_or(time), time);
}

TracedRank::Visit& TracedRank::add_visit(std::int64_t time, std::string_view function) {
  require(std::ssize(visits_) < max_events, "it has more than the limit of {} calls", max_events);
  const auto [caller, stack] =
      regions_.empty() ? decltype(regions_)::value_type() : regions_.back();
  return visits_.emplace_back(Visit{time, time, function, caller, stack});
}

void TracedRank::enter(std::int64_t time, const std::string& region, bool is_mpi) {
  note(time);
  if (depth_in_mpi_ == 0 && !is_mpi) {
    regions_.emplace_back(region,
                          hash_below(regions_.empty() ? 0 : regions_.back().second, region));
  } else if (depth_in_mpi_++ == 0) {
    add_visit(time, region);
  }
}

void TracedRank::leave(std::int64_t time) {
  note(time);
  if (depth_in_mpi_ > 0) {
    --depth_in_mpi_;
    visits_.back().left = std::max(visits_.back().entered, time);
  } else if (!regions_.empty()) {
    regions_.pop_back();
  }
}

void TracedRank::flush(std::int64_t time, std::int64_t end_time) {
  gaps_.push_back({time, end_time, Tally::tracer});
}

void TracedRank::set_paused(std::int64_t time, bool is_paused) {
  note(time);
  if (open_pause_ && !is_paused) {
    gaps_[*open_pause_].end = time;
    open_pause_.reset();
  } else if (!open_pause_ && is_paused) {
    open_pause_ = gaps_.size();
    gaps_.push_back({time, std::numeric_limits<std::int64_t>::max(), Tally::unmodelled_otherwise});
  }
}

void TracedRank::add_part(std::int64_t time, const Part& part) {
  note(time);
  (depth_in_mpi_ > 0 ? visits_.back() : add_visit(time, "a call outside any region"))
      .parts.push_back(part);
}

void TracedRank::start(std::int64_t time, const std::optional<Call>& call,
                       std::optional<std::uint64_t> request) {
  add_part(time, {call, request});
}

void TracedRank::end(std::int64_t time, std::uint64_t request, Operation how,
                     const std::optional<Call>& started) {
  add_part(time, {started, request, how});
}

std::string TracedRank::finish() {
  std::ranges::stable_sort(visits_, {}, &Visit::left);
  std::span<const Visit> visits = visits_;
  std::int64_t start = first_.value_or(0);
  const auto initialised = std::ranges::find_if(visits, [](const Visit& visit) {
    const std::string name = normalized_name(visit.function);
    return name == "mpi_init" || name == "mpi_init_thread";
  });
  if (initialised != visits.end()) {
    start = initialised->left;
    visits = {initialised + 1, visits.end()};
  }
  Sequence sequence(writer_, std::move(gaps_), start);
  std::int64_t end = last_;
  for (Visit visit : visits) {
    const bool is_last = normalized_name(visit.function) == "mpi_finalize";
    // The program's callbacks may still send in there.
    if (is_last) end = visit.left = visit.entered;
    sequence.add(visit);
    if (is_last) break;
  }
  sequence.finish(end);
  return std::move(file_);
}

}  // namespace orrery::recording
