#include "scenarios/recording/otf2_calls.hpp"

#include <algorithm>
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

bool is_one_of(std::string_view function, std::initializer_list<std::string_view> starts) {
  const std::string normal = normalized_name(function);
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return normal.starts_with(start); });
}

}  // namespace

TracedRank::TracedRank(const Header& header)
    : writer_(header, [this](std::string_view bytes) { file_ += bytes; }) {}

void TracedRank::advance_to(std::int64_t time) {
  const std::int64_t passed = std::max<std::int64_t>(time - now_.value_or(time), 0);
  now_ = time;
  if (has_finalized_) return;
  (depth_in_mpi_ > 0 ? pending_.in_mpi_nanoseconds : pending_.wall_nanoseconds) += passed;
}

void TracedRank::enter(std::int64_t time, const std::string& region) {
  advance_to(time);
  if (depth_in_mpi_ == 0 && !region.starts_with("MPI_") && !region.starts_with("mpi_")) {
    regions_.emplace_back(&region,
                          hash_below(regions_.empty() ? 0 : regions_.back().second, region));
  } else if (depth_in_mpi_++ == 0) {
    function_ = region;
    calls_before_function_ = calls_.size();
    entered_ = time;
    has_finalized_ |= normalized_name(region) == "mpi_finalize";
  }
}

void TracedRank::leave(std::int64_t time) {
  if (depth_in_mpi_ == 1 && send_of_sendrecv_)
    add({.operation = Operation::wait, .request = *std::exchange(send_of_sendrecv_, {})}, "");
  advance_to(time);
  if (depth_in_mpi_ == 0 && !regions_.empty()) regions_.pop_back();
  if (depth_in_mpi_ == 0 || --depth_in_mpi_ > 0 || calls_.size() > calls_before_function_) return;
  const std::string name = normalized_name(function_);
  const std::int64_t inside =
      std::clamp<std::int64_t>(time - entered_, 0, pending_.in_mpi_nanoseconds);
  if (name == "mpi_init" || name == "mpi_init_thread") {
    pending_ = {};
  } else if (is_one_of(name, {"mpi_test", "mpi_iprobe", "mpi_improbe"})) {
    count(Tally::empty_poll, inside);
  } else if (name == "mpi_get" ||
             is_one_of(name, {"mpi_win_", "mpi_file_", "mpi_put", "mpi_rput", "mpi_rget",
                              "mpi_accumulate", "mpi_raccumulate", "mpi_get_accumulate",
                              "mpi_fetch_and_op", "mpi_compare_and_swap", "mpi_neighbor_",
                              "mpi_ineighbor_", "mpi_comm_spawn"})) {
    count(Tally::unmodelled, inside);
    pending_.in_mpi_nanoseconds -= inside;
    pending_.wall_nanoseconds += inside;
  }
}

void TracedRank::count(Tally::Kind kind, std::int64_t nanoseconds) {
  Tally& tally = tallies_.try_emplace({kind, function_}, Tally{kind, function_}).first->second;
  ++tally.calls;
  tally.nanoseconds += nanoseconds;
}

void TracedRank::add(Call call, std::string_view unnamed_function) {
  require(std::ssize(calls_) < max_events, "it has more than the limit of {} calls", max_events);
  const std::string_view function = depth_in_mpi_ > 0 ? function_ : unnamed_function;
  const std::uint64_t hash = hash_below(regions_.empty() ? 0 : regions_.back().second, function);
  const auto [site, is_new] = sites_.try_emplace(hash);
  if (is_new) {
    site->second = writer_.add_site(
        {hash, std::string(function), regions_.empty() ? "" : *regions_.back().first});
  }
  call.site = site->second;
  call.continues = depth_in_mpi_ > 0 && calls_.size() > calls_before_function_;
  calls_.push_back({call, call.continues ? Interval() : std::exchange(pending_, {}), {}});
}

void TracedRank::start(std::int64_t time, Call call, std::optional<std::uint64_t> request) {
  if (depth_in_mpi_ == 0) advance_to(time);
  const auto position = static_cast<std::int32_t>(calls_.size());
  if (request) call.request = requests_[*request] = position;
  if (call.operation == Operation::send && depth_in_mpi_ > 0) {
    if (is_one_of(function_, {"mpi_ssend", "mpi_issend"}))
      call.operation = Operation::synchronous_send;
    if (is_one_of(function_, {"mpi_bsend", "mpi_ibsend"}))
      call.operation = Operation::buffered_send;
    if (!request && is_one_of(function_, {"mpi_sendrecv"}))
      send_of_sendrecv_ = call.request = position;
  }
  add(call, is_collective(call.operation) ? "a collective"
            : is_send(call.operation)     ? "a send"
                                          : "a receive");
}

void TracedRank::end(std::int64_t time, std::uint64_t request, Operation how,
                     const std::optional<Call>& started) {
  // Some tracers leave out the request's start.
  if (started && !requests_.contains(request)) return start(time, *started, {});
  if (depth_in_mpi_ == 0) advance_to(time);
  const auto known = requests_.extract(request);
  if (known.empty()) return;
  if (started) {
    Call& call = calls_[known.mapped()].call;
    const Call before = std::exchange(call, *started);
    call.continues = before.continues;
    call.site = before.site;
    call.request = before.request;
  }
  add({.operation = how, .request = known.mapped()}, "a wait");
}

std::string TracedRank::finish() {
  depth_in_mpi_ = 0;
  add({}, "MPI_Finalize");
  for (const auto& [key, tally] : tallies_) writer_.add_tally(tally);
  for (const auto& [call, before, shares] : calls_) writer_.add_call(call, before);
  return std::move(file_);
}

}  // namespace orrery::recording
