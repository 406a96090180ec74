#pragma once

#include <string>
#include <string_view>

#include "platforms/platform.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

inline const std::string tree_xml = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two racks,   half as many links up as down. -->
  <cluster id="racks" prefix="r" suffix=".lan" radical="1-12" speed="40Gf" core='16'
           bw="200Gbps"   lat="2us"
           topology="FAT_TREE" topo_parameters="2;6,2;1,3;1,1">
    <prop id="gpus" value="2"/>
  </cluster>
</platform>
)";

inline const std::string pair_xml = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="room" routing="Full">
    <host id="ada" speed="10Gf"/>
    <host id="bob" speed="20Gf" core="2"/>
    <link id="wire" bandwidth="1GBps" latency="5us"/>
    <route src="ada" dst="bob"><link_ctn id="wire"/></route>
  </zone>
</platform>
)";

/// The text with the first `from` replaced.
inline std::string edited(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

inline platforms::Platform parsed(const std::string& xml) {
  return platforms::Platform::parse(xml, "p.xml");
}

}  // namespace orrery::testing
