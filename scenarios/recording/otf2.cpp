#include "scenarios/recording/otf2.hpp"

#include <algorithm>
#include <exception>
#include <memory>

#include <nlohmann/json.hpp>

#include "scenarios/recording/otf2_calls.hpp"
#include "scenarios/recording/otf2_definitions.hpp"
#include "support/process.hpp"

namespace orrery::recording {
namespace {

using namespace otf2;

/// The target of the OTF2 library's callbacks for one rank's events.
class RankEvents {
 public:
  RankEvents(const Definitions& definitions, long rank)
      : definitions_(definitions),
        traced({.rank = rank, .ranks = std::ssize(definitions.locations), .library = "openmpi"}) {
    traced.writer().add_communicator(std::array{static_cast<int>(rank)});
    for (const auto& [reference, group_reference] : definitions.communicators) {
      const auto group = definitions.groups.find(group_reference);
      if (group == definitions.groups.end()) continue;
      std::vector<int> members(group->second.members.begin(), group->second.members.end());
      if (group->second.type == OTF2_GROUP_TYPE_COMM_SELF) members = {static_cast<int>(rank)};
      const long own = std::ranges::find(members, rank) - members.begin();
      if (own == std::ssize(members)) continue;
      communicators_[reference] = {traced.writer().add_communicator(members), members, own,
                                   (group->second.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
    }
  }

  std::int64_t nanoseconds(OTF2_TimeStamp tick) const {
    const auto ticks =
        static_cast<double>(static_cast<std::int64_t>(tick - definitions_.first_tick));
    return static_cast<std::int64_t>(
        std::clamp(1e9 * ticks / definitions_.ticks_a_second, -2e18, 2e18));
  }

  const Definitions::Region& region(OTF2_RegionRef reference) const {
    const auto found = definitions_.regions.find(reference);
    require(found != definitions_.regions.end(), "it enters a region that it does not define");
    return found->second;
  }

  /// EZTrace writes messages to MPI_PROC_NULL too, which is negative. Those give nullopt.
  std::optional<Call> message(Operation operation, std::uint32_t peer, OTF2_CommRef reference,
                              std::uint32_t tag, std::uint64_t bytes) const {
    const Communicator& communicator = known(reference);
    if (static_cast<std::int32_t>(peer) < 0) return std::nullopt;
    return Call{.operation = operation,
                .communicator = communicator.index,
                .peer = communicator.world_rank(peer),
                .tag = static_cast<std::int32_t>(tag),
                .bytes = static_cast<std::int64_t>(bytes)};
  }

  /// Returns nullopt for a collective that only frees or allocates.
  std::optional<Call> collective(OTF2_CollectiveOp kind, OTF2_CommRef reference, std::uint32_t root,
                                 std::uint64_t sent, std::uint64_t received) const {
    const Communicator& communicator = known(reference);
    const std::uint64_t members = communicator.members.size();
    const auto over = [&](std::uint64_t bytes, std::uint64_t copies) {
      return definitions_.is_by_score_p ? bytes / copies : bytes;
    };
    // With MPI_IN_PLACE, the count leaves out the member's own copy.
    const std::uint64_t to_each = over(sent, sent % members == 0 ? members : members - 1);
    const auto call = [&](Operation operation, std::uint64_t bytes, bool has_root = false) {
      return Call{.operation = operation,
                  .communicator = communicator.index,
                  .peer = has_root ? communicator.world_rank(root) : none,
                  .bytes = static_cast<std::int64_t>(bytes)};
    };
    switch (kind) {
      case OTF2_COLLECTIVE_OP_BARRIER:
        return call(Operation::barrier, 0);
      case OTF2_COLLECTIVE_OP_BCAST:
        return call(Operation::bcast, std::max(received, over(sent, members)), true);
      case OTF2_COLLECTIVE_OP_REDUCE:
        // With MPI_IN_PLACE, the root counts only what it gets from the others.
        return call(Operation::reduce,
                    sent > 0 || members == 1 ? sent : over(received, members - 1), true);
      case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
        return call(Operation::allreduce, sizeof(int));
      case OTF2_COLLECTIVE_OP_GATHER:
      case OTF2_COLLECTIVE_OP_GATHERV:
        return call(Operation::gather, sent, true);
      case OTF2_COLLECTIVE_OP_SCATTER:
      case OTF2_COLLECTIVE_OP_SCATTERV:
        return call(Operation::scatter, received, true);
      case OTF2_COLLECTIVE_OP_ALLGATHER:
      case OTF2_COLLECTIVE_OP_ALLGATHERV:
        return call(Operation::allgather, to_each);
      case OTF2_COLLECTIVE_OP_ALLTOALL:
        return call(Operation::alltoall, to_each);
      case OTF2_COLLECTIVE_OP_ALLTOALLV:
      case OTF2_COLLECTIVE_OP_ALLTOALLW:
        return call(Operation::alltoall, sent / members);
      case OTF2_COLLECTIVE_OP_ALLREDUCE:
        return call(Operation::allreduce, to_each);
      case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
      case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return call(Operation::reduce_scatter, sent);
      case OTF2_COLLECTIVE_OP_SCAN:
      case OTF2_COLLECTIVE_OP_EXSCAN:
        return call(Operation::scan, over(sent, members - communicator.own_place));
      default:
        return std::nullopt;
    }
  }

 private:
  struct Communicator {
    std::int32_t index = 0;
    std::vector<int> members;
    long own_place = 0;
    bool has_world_ranks = false;

    std::int32_t world_rank(std::uint32_t rank) const {
      require(has_world_ranks || rank < members.size(), "it names a rank outside a communicator");
      return has_world_ranks ? static_cast<std::int32_t>(rank) : members[rank];
    }
  };

  const Communicator& known(OTF2_CommRef reference) const {
    const auto found = communicators_.find(reference);
    require(found != communicators_.end(), "it uses an intercommunicator, or an undefined one");
    return found->second;
  }

  const Definitions& definitions_;
  std::map<OTF2_CommRef, Communicator> communicators_;

 public:
  TracedRank traced;
  std::exception_ptr failure;
};

/// Wraps `action` as an OTF2 callback, from which no exception may escape.
template <auto action>
constexpr auto callback = [](OTF2_LocationRef, OTF2_TimeStamp tick, std::uint64_t, void* data,
                             OTF2_AttributeList*, auto... values) {
  RankEvents& events = *static_cast<RankEvents*>(data);
  try {
    action(events, events.nanoseconds(tick), values...);
    return OTF2_CALLBACK_SUCCESS;
  } catch (...) {
    events.failure = std::current_exception();
    return OTF2_CALLBACK_INTERRUPT;
  }
};

using Time = std::int64_t;
using Request = std::uint64_t;

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
  using enum Operation;
  check(OTF2_EvtReaderCallbacks_SetEnterCallback(
      all, callback<[](RankEvents& to, Time time, OTF2_RegionRef region) {
        to.traced.enter(time, to.region(region).name, to.region(region).is_mpi);
      }>));
  check(OTF2_EvtReaderCallbacks_SetLeaveCallback(
      all, callback<[](RankEvents& to, Time time, OTF2_RegionRef) { to.traced.leave(time); }>));
  check(OTF2_EvtReaderCallbacks_SetBufferFlushCallback(
      all, callback<[](RankEvents& to, Time time, OTF2_TimeStamp end) {
        to.traced.flush(time, to.nanoseconds(end));
      }>));
  check(OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(
      all, callback<[](RankEvents& to, Time time, OTF2_MeasurementMode mode) {
        to.traced.set_paused(time, mode == OTF2_MEASUREMENT_OFF);
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiSendCallback(
      all, callback<[](RankEvents& to, Time time, auto... envelope) {
        to.traced.start(time, to.message(send, envelope...), {});
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiRecvCallback(
      all, callback<[](RankEvents& to, Time time, auto... envelope) {
        to.traced.start(time, to.message(receive, envelope...), {});
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiIsendCallback(
      all, callback<[](RankEvents& to, Time time, auto peer, auto communicator, auto tag,
                       auto bytes, Request request) {
        to.traced.start(time, to.message(send, peer, communicator, tag, bytes), request);
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(
      all, callback<[](RankEvents& to, Time time, auto peer, auto communicator, auto tag,
                       auto bytes, Request request) {
        to.traced.end(time, request, wait, to.message(receive, peer, communicator, tag, bytes));
      }>));
  constexpr auto start_unknown = [](RankEvents& to, Time time, Request request) {
    to.traced.start(time, Call{.operation = receive}, request);
  };
  check(OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(all, callback<start_unknown>));
  check(OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(all,
                                                                        callback<start_unknown>));
  check(OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(
      all, callback<[](RankEvents& to, Time time, Request request) {
        to.traced.end(time, request, wait);
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(
      all, callback<[](RankEvents& to, Time time, Request request) {
        to.traced.end(time, request, cancelled);
      }>));
  check(OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(
      all, callback<[](RankEvents& to, Time time, auto... what) {
        to.traced.start(time, to.collective(what...), {});
      }>));
  check(OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      all, callback<[](RankEvents& to, Time time, auto kind, auto communicator, auto root,
                       auto sent, auto received, Request request) {
        to.traced.end(time, request, wait, to.collective(kind, communicator, root, sent, received));
      }>));
}

void read_thread(OTF2_Reader* reader, OTF2_LocationRef location, std::uint64_t stated_events,
                 long rank, bool has_local_definitions, RankEvents& events) {
  OTF2_EvtReader* file = OTF2_Reader_GetEvtReader(reader, location);
  require(file != nullptr, "the events of rank {} are missing or damaged", rank);
  std::uint64_t count = 0;
  // Local definitions map the rank's own ids to the trace's global ones.
  if (OTF2_DefReader* local =
          has_local_definitions ? OTF2_Reader_GetDefReader(reader, location) : nullptr) {
    check(OTF2_Reader_ReadAllLocalDefinitions(reader, local, &count));
    check(OTF2_Reader_CloseDefReader(reader, local));
  }
  const auto callbacks =
      owned(OTF2_EvtReaderCallbacks_New(), "events", OTF2_EvtReaderCallbacks_Delete);
  set_callbacks(callbacks.get());
  check(OTF2_Reader_RegisterEvtCallbacks(reader, file, callbacks.get(), &events));
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, file, &count);
  if (events.failure) std::rethrow_exception(events.failure);
  check(code);
  require(count >= stated_events, "the events of rank {} are cut short", rank);
  check(OTF2_Reader_CloseEvtReader(reader, file));
}

std::string converted(const std::filesystem::path& anchor) {
  // Without this, the library would print its own message for each error.
  OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*,
                                 OTF2_ErrorCode code, const char*, va_list) { return code; },
                              nullptr);
  const auto reader = owned(OTF2_Reader_Open(anchor.c_str()), "anchor file", OTF2_Reader_Close);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()));
  const Definitions definitions = read_definitions(reader.get());
  std::multimap<OTF2_LocationGroupRef, OTF2_LocationRef> by_process;
  for (const auto& [location, thread] : definitions.threads) {
    check(OTF2_Reader_SelectLocation(reader.get(), location));
    by_process.emplace(thread.process, location);
  }
  const bool has_local_definitions = OTF2_Reader_OpenDefFiles(reader.get()) == OTF2_SUCCESS;
  check(OTF2_Reader_OpenEvtFiles(reader.get()));
  nlohmann::json files = nlohmann::json::array();
  for (long rank = 0; const OTF2_LocationRef main : definitions.locations) {
    require(definitions.threads.contains(main), "rank {} has no thread", rank);
    RankEvents events(definitions, rank);
    const auto [first, end] = by_process.equal_range(definitions.threads.at(main).process);
    for (auto thread = first; thread != end; ++thread) {
      if (thread->second != main && std::ranges::count(definitions.locations, thread->second) > 0)
        continue;
      events.traced.start_thread();
      read_thread(reader.get(), thread->second, definitions.threads.at(thread->second).events, rank,
                  has_local_definitions, events);
    }
    files.push_back(events.traced.finish());
    ++rank;
  }
  std::string bytes;
  nlohmann::json::to_cbor(files, bytes);
  return bytes;
}

}  // namespace

std::vector<std::string> convert_otf2(const std::filesystem::path& anchor) {
  const ProcessResult result = run_forked([&] { return converted(anchor); });
  require(
      result.exit_code == 0,
      "{} is not a usable OTF2 trace: {}; copy its whole folder, trace again, or use orrery record",
      anchor.string(), result.exit_code == 2 ? result.errors : "the OTF2 library fails on it");
  return nlohmann::json::from_cbor(result.output);
}

}  // namespace orrery::recording
