#pragma once

#include <otf2/otf2.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/require.hpp"

namespace orrery::recording::otf2 {

inline void check(OTF2_ErrorCode code) {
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

  struct Region {
    OTF2_StringRef name_reference;
    bool is_mpi;
    std::string name{};
  };

  struct Thread {
    OTF2_LocationGroupRef process;
    std::uint64_t events;
  };

  double ticks_a_second = 0;
  std::uint64_t first_tick = 0;
  std::map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_RegionRef, Region> regions;
  std::map<OTF2_LocationRef, Thread> threads;
  /// Each rank's main thread.
  std::vector<OTF2_LocationRef> locations;
  std::map<OTF2_GroupRef, Group> groups;
  std::map<OTF2_CommRef, OTF2_GroupRef> communicators;
  /// Score-P counts a collective's bytes once for each member that they go to.
  bool is_by_score_p = false;
};

Definitions read_definitions(OTF2_Reader* reader);

}  // namespace orrery::recording::otf2
