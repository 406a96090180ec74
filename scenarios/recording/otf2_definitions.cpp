#include "scenarios/recording/otf2_definitions.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace orrery::recording::otf2 {
namespace {

Definitions& definitions_at(void* data) { return *static_cast<Definitions*>(data); }

/// EZTrace gives all regions one paradigm, so its MPI calls are known only by their names.
void name_regions(Definitions& definitions) {
  const bool has_paradigms =
      std::ranges::any_of(definitions.regions, [](const auto& each) { return each.second.is_mpi; });
  for (auto& [reference, region] : definitions.regions) {
    region.name = definitions.strings[region.name_reference];
    if (!has_paradigms) region.is_mpi = normalized_name(region.name).starts_with("mpi_");
  }
}

}  // namespace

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
      callbacks.get(), [](void* data, OTF2_RegionRef self, OTF2_StringRef name, OTF2_StringRef,
                          OTF2_StringRef, OTF2_RegionRole, OTF2_Paradigm paradigm, auto...) {
        definitions_at(data).regions[self] = {name, paradigm == OTF2_PARADIGM_MPI};
        return OTF2_CALLBACK_SUCCESS;
      }));
  check(OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks.get(), [](void* data, OTF2_LocationRef self, OTF2_StringRef, OTF2_LocationType type,
                          std::uint64_t events, OTF2_LocationGroupRef process) {
        if (type == OTF2_LOCATION_TYPE_CPU_THREAD)
          definitions_at(data).threads[self] = {process, events};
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
  name_regions(definitions);
  return definitions;
}

}  // namespace orrery::recording::otf2
