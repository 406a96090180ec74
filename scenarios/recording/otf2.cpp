#include "scenarios/recording/otf2.hpp"

#include <otf2/otf2.h>

#include <algorithm>
#include <exception>
#include <memory>

#include <nlohmann/json.hpp>

#include "scenarios/recording/otf2_calls.hpp"
#include "support/process.hpp"
#include "support/require.hpp"

namespace orrery::recording {
namespace {

void check(OTF2_ErrorCode code) {
  require(code == OTF2_SUCCESS, "it is cut or damaged ({})", OTF2_Error_GetDescription(code));
}

template <class Handle, class Release>
auto owned(Handle* handle, std::string_view what, Release release) {
  require(handle != nullptr, "its {} cannot be opened", what);
  return std::unique_ptr<Handle, Release>(handle, release);
}

struct Definitions {
  struct Group {
    OTF2_GroupType type;
    OTF2_GroupFlag flags;
    std::vector<std::uint64_t> members;
  };

  double ticks_a_second = 0;
  std::uint64_t first_tick = 0;
  std::map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_RegionRef, OTF2_StringRef> regions;
  std::map<OTF2_LocationRef, std::uint64_t> event_counts;
  /// By rank.
  std::vector<OTF2_LocationRef> locations;
  std::map<OTF2_GroupRef, Group> groups;
  std::map<OTF2_CommRef, OTF2_GroupRef> communicators;
  /// Score-P counts a collective's bytes once for each member that they go to.
  bool is_by_score_p = false;
};

Definitions& definitions_at(void* data) { return *static_cast<Definitions*>(data); }

Definitions read_definitions(OTF2_Reader* reader) {
  const auto callbacks = owned(OTF2_GlobalDefReaderCallbacks_New(), "definitions",
                               OTF2_GlobalDefReaderCallbacks_Delete);
  check(OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      callbacks.get(), [](void* data, std::uint64_t resolution, std::uint64_t offset, auto...) {
        definitions_at(data).ticks_a_second = static_cast<double>(resolution);
        definitions_at(data).first_tick = offset;
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      callbacks.get(), [](void* data, OTF2_StringRef self, const char* text) {
        definitions_at(data).strings[self] = text;
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      callbacks.get(), [](void* data, OTF2_RegionRef self, OTF2_StringRef name, auto...) {
        definitions_at(data).regions[self] = name;
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks.get(), [](void* data, OTF2_LocationRef self, OTF2_StringRef, OTF2_LocationType,
                          std::uint64_t events, OTF2_LocationGroupRef) {
        definitions_at(data).event_counts[self] = events;
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      callbacks.get(), [](void* data, OTF2_GroupRef self, OTF2_StringRef, OTF2_GroupType type,
                          OTF2_Paradigm paradigm, OTF2_GroupFlag flags, std::uint32_t count,
                          const std::uint64_t* members) {
        if (paradigm != OTF2_PARADIGM_MPI) return OTF2_CALLBACK_SUCCESS;
        definitions_at(data).groups[self] = {type, flags, {members, members + count}};
        if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
          definitions_at(data).locations.assign(members, members + count);
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      callbacks.get(),
      [](void* data, OTF2_CommRef self, OTF2_StringRef, OTF2_GroupRef group, auto...) {
        definitions_at(data).communicators[self] = group;
        return OTF2_CALLBACK_SUCCESS;
      }));
  Definitions definitions;
  OTF2_GlobalDefReader* global = OTF2_Reader_GetGlobalDefReader(reader);
  require(global != nullptr, "its definitions, the .def file, are missing or damaged");
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, callbacks.get(), &definitions));
  std::uint64_t count = 0;
  check(OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &count));
  char* creator = nullptr;
  check(OTF2_Reader_GetCreator(reader, &creator));
  const std::unique_ptr<char, decltype(&std::free)> freed(creator, std::free);
  definitions.is_by_score_p =
      creator != nullptr && std::string_view(creator).starts_with("Score-P");
  require(definitions.ticks_a_second > 0, "it has no clock");
  require(!definitions.locations.empty(), "it has no MPI ranks");
  return definitions;
}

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

  const std::string& region(OTF2_RegionRef reference) const {
    const auto name = definitions_.regions.find(reference);
    require(name != definitions_.regions.end() && definitions_.strings.contains(name->second),
            "it enters a region that it does not define");
    return definitions_.strings.at(name->second);
  }

  Call message(Operation operation, std::uint32_t peer, OTF2_CommRef reference, std::uint32_t tag,
               std::uint64_t bytes) const {
    const Communicator& communicator = known(reference);
    return {.operation = operation,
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
        return call(Operation::reduce, sent, true);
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
        to.traced.enter(time, to.region(region));
      }>));
  check(OTF2_EvtReaderCallbacks_SetLeaveCallback(
      all, callback<[](RankEvents& to, Time time, OTF2_RegionRef) { to.traced.leave(time); }>));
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
    to.traced.start(time, {.operation = receive}, request);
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
        if (const auto call = to.collective(what...)) to.traced.start(time, *call, {});
      }>));
  check(OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      all, callback<[](RankEvents& to, Time time, auto kind, auto communicator, auto root,
                       auto sent, auto received, Request request) {
        to.traced.end(time, request, wait, to.collective(kind, communicator, root, sent, received));
      }>));
}

std::string converted_rank(OTF2_Reader* reader, const Definitions& definitions, long rank,
                           bool has_local_definitions) {
  const OTF2_LocationRef location = definitions.locations[rank];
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
  RankEvents events(definitions, rank);
  check(OTF2_Reader_RegisterEvtCallbacks(reader, file, callbacks.get(), &events));
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, file, &count);
  if (events.failure) std::rethrow_exception(events.failure);
  check(code);
  const auto stated = definitions.event_counts.find(location);
  require(stated != definitions.event_counts.end() && count >= stated->second,
          "the events of rank {} are cut short", rank);
  check(OTF2_Reader_CloseEvtReader(reader, file));
  return events.traced.finish();
}

std::string converted(const std::filesystem::path& anchor) {
  // Without this, the library would print its own message for each error.
  OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*,
                                 OTF2_ErrorCode code, const char*, va_list) { return code; },
                              nullptr);
  const auto reader = owned(OTF2_Reader_Open(anchor.c_str()), "anchor file", OTF2_Reader_Close);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()));
  const Definitions definitions = read_definitions(reader.get());
  for (const OTF2_LocationRef location : definitions.locations)
    check(OTF2_Reader_SelectLocation(reader.get(), location));
  const bool has_local_definitions = OTF2_Reader_OpenDefFiles(reader.get()) == OTF2_SUCCESS;
  check(OTF2_Reader_OpenEvtFiles(reader.get()));
  nlohmann::json files = nlohmann::json::array();
  for (long rank = 0; rank < std::ssize(definitions.locations); ++rank)
    files.push_back(converted_rank(reader.get(), definitions, rank, has_local_definitions));
  std::string bytes;
  nlohmann::json::to_cbor(files, bytes);
  return bytes;
}

}  // namespace

std::vector<std::string> convert_otf2(const std::filesystem::path& anchor) {
  const ProcessResult result = run_forked([&] { return converted(anchor); });
  require(result.exit_code == 0,
          "{} is not a usable OTF2 trace: {}; copy its whole folder, or trace again",
          anchor.string(), result.exit_code == 2 ? result.errors : "the OTF2 library fails on it");
  return nlohmann::json::from_cbor(result.output);
}

}  // namespace orrery::recording
