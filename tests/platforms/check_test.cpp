#include <array>

#include <fmt/format.h>

#include "platforms/description.hpp"
#include "platforms/quantity.hpp"
#include "tests/platforms/samples.hpp"

namespace orrery::platforms {
namespace {

using namespace orrery::testing;
using Change = std::array<std::string, 3>;

std::string problems_of(const std::string& xml) {
  return refusal([&] { parsed(xml); });
}

TEST(Quantity, ReadsWhatPeopleType) {
  for (const char* typed : {"100Gbps", "100 Gbps", "100 Gbit/s", "100Gb/s", "12.5GBps", "12.5 GB/s",
                            "12500MB/s", "1.25e10", "100 gigabit/s", " 0.1Tbps "}) {
    EXPECT_DOUBLE_EQ(parse_quantity(typed, Dimension::bandwidth).value, 12.5e9) << typed;
  }
  EXPECT_EQ(parse_quantity("2GiB/s", Dimension::bandwidth).value, 2147483648.0);
  for (const char* typed : {"1us", "1µs", "1 μs", "1000ns", "1 usec", "0.001ms", "1e-6", "1US"}) {
    EXPECT_DOUBLE_EQ(parse_quantity(typed, Dimension::latency).value, 1e-6) << typed;
  }
  for (const char* typed : {"2Tf", "2 TFLOPS", "2000 Gflop/s", "2teraflops"}) {
    EXPECT_DOUBLE_EQ(parse_quantity(typed, Dimension::speed).value, 2e12) << typed;
  }
}

TEST(Quantity, DoesNotGuessBetweenBitsAndBytes) {
  for (const char* typed : {"25gbps", "25GBPS", "25gb/s"}) {
    EXPECT_TRUE(contains(refusal([&] { parse_quantity(typed, Dimension::bandwidth); }),
                         "could be bits or bytes"));
  }
}

TEST(PlatformCheck, ReadsNodesWithTheirDefaults) {
  const Platform platform = parsed(tree_xml);
  EXPECT_EQ(platform.xml(), tree_xml);
  EXPECT_TRUE(platform.warnings().empty());
  ASSERT_EQ(platform.nodes().size(), 12U);
  const Node& last = platform.nodes().back();
  EXPECT_EQ(last.host, "r12.lan");
  EXPECT_EQ(last.cores, 16);
  EXPECT_EQ(last.core_flops_per_second, 40e9);
  EXPECT_EQ(last.gpus, 2);
  EXPECT_EQ(last.gpu_flops_per_second, 20e12);
  EXPECT_EQ(last.host_to_gpu.bytes_per_second, 25e9);
}

TEST(PlatformCheck, HostsInheritTheirZonesPropertiesAndUseTheirPowerState) {
  std::string xml = edited(pair_xml, "<host", R"(<prop id="gpus" value="3"/><host)");
  xml = edited(xml, R"("20Gf" core="2"/>)",
               R"("20Gf,5Gf,0f" pstate="1"><prop id="gpus" value="0"/></host>)");
  const std::vector<Node> nodes = parsed(xml).nodes();
  EXPECT_EQ(nodes[0].gpus, 3);
  EXPECT_EQ(nodes[1].gpus, 0);
  EXPECT_EQ(nodes[1].core_flops_per_second, 5e9);
}

TEST(PlatformCheck, MendsSpellingsAndWarnsOfThem) {
  const std::string doctype = "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n";
  for (const auto& [from, to, line] : std::vector<Change>{{"200Gbps", "200 Gbit/s", ":6:"},
                                                          {"2us", "2µs", ":6:"},
                                                          {"FAT_TREE", "fat-tree", ":7:"},
                                                          {"bw=", "BW=", ":6:"},
                                                          {doctype, "", ":2:"},
                                                          {"<?xml", "\xEF\xBB\xBF<?xml", ":1:"},
                                                          {"https://simgrid.org/", "", ":2:"}}) {
    const Platform platform = parsed(edited(tree_xml, from, to));
    EXPECT_EQ(platform.xml(), tree_xml) << to;
    ASSERT_EQ(platform.warnings().size(), 1U) << to;
    EXPECT_TRUE(contains(platform.warnings()[0], "p.xml" + line + " stock SimGrid would not"));
  }
}

TEST(PlatformCheck, ReadsUtf16) {
  std::string wide = "\xFF\xFE";
  for (const char letter : tree_xml) wide.append({letter, '\0'});
  EXPECT_TRUE(differences(parsed(wide), parsed(tree_xml)).empty());
}

TEST(PlatformCheck, NamesEachSlipInACluster) {
  for (const auto& [from, to, message] : std::vector<Change>{
           {"2us", "2m", ":6: lat=\"2m\": SimGrid reads 'm' as minutes"},
           {"2us", "-2us", "cannot be negative"},
           {"200Gbps", "200", "unit is missing"},
           {"200Gbps", "2,5GBps", "decimal point"},
           {"200Gbps", "0Gbps", "cannot be zero"},
           {"200Gbps", "nanGbps", "not a number"},
           {"40Gf", "2,5Gf", "decimal point"},
           {"40Gf", "3GHz", "'GHz' is not a unit"},
           {"core=", "cores=", "did you mean 'core'?"},
           {"1-12", "1-13", "would drop the rest"},
           {"1-12", "1-11", "would abort"},
           {"1-12", "12-1", "write 1-12"},
           {"1-12", "1..12", "not a list of ranges"},
           {"1-12", "1-6,6-11", "'r6.lan' is already taken"},
           {"1-12", "0-99999999", "limit of"},
           {"topology=\"FAT_TREE\"", "", "ignores it on a flat cluster"},
           {"2;6,2;1,3;1,1", "2;6,2;1,3", "LEVELS;CHILDREN"},
           {"2;6,2;1,3;1,1", "2;6,2;1000,1000;1000,1", "limit of 2000000 links"},
           {"FAT_TREE\" topo_parameters=\"2;6,2;1,3;1,1",
            "DRAGONFLY\" topo_parameters=\"3,1;1,1;2,1;2", "more groups (3) than routers"},
           {"\"gpus\"", "\"gpu_sped\"", ":8: there is no property 'gpu_sped'"},
           {"value=\"2\"", "value=\"two\"", "whole number from 0"},
           {"\"gpus\" value=\"2\"", "\"nodes\" value=\"13\"", "from 1 to 12"},
           {"\"gpus\"", "\"orrery_format\"", "upgrade"},
           {"lat=", "lat=\"1us\" lat=", "given twice"},
           {"</cluster>", "", "<cluster> of line 5 is not closed"},
           {"</cluster>", "gpus</cluster>", ":9: stray text"},
           {"\"4.1\"", "\"3\"", "version 4.1"},
           {"racks,", "rack\xE9,", ":4: this is not UTF-8"},
           {"\"2us\"", "“2us”", "straight quotes"}}) {
    EXPECT_TRUE(contains(problems_of(edited(tree_xml, from, to)), message));
  }
}

TEST(PlatformCheck, NamesEachSlipInAZone) {
  const std::string route = R"(<route src="ada" dst="bob"><link_ctn id="wire"/></route>)";
  for (const auto& [from, to, message] :
       std::vector<Change>{{route, route + route, "already have a route"},
                           {route, route + R"(<host id="eve" speed="1Gf"/>)", "move it up"},
                           {"dst=\"bob\"", "dst=\"bop\"", "did you mean 'bob'?"},
                           {"ctn id=\"wire\"", "ctn id=\"wirre\"", "did you mean 'wire'?"},
                           {"\"5us\"", R"("5us" sharing_policy="SPLITDUPLEX")", "add direction"},
                           {"\"bob\" speed", "\"ada\" speed", "already taken on line 5"},
                           {" speed=\"10Gf\"", "", "lacks the attribute speed"},
                           {"<link ", "<lnk ", "did you mean 'link'?"}}) {
    EXPECT_TRUE(contains(problems_of(edited(pair_xml, from, to)), message));
  }
}

TEST(PlatformCheck, ReportsEveryProblemAtOnce) {
  const std::string problems =
      problems_of(edited(edited(edited(tree_xml, "40Gf", "40"), "2us", "2m"), "6,2", "6,3"));
  for (const char* place : {"p.xml:5: ", "p.xml:6: ", "p.xml:7: "}) {
    EXPECT_TRUE(contains(problems, place));
  }
}

TEST(PlatformCheck, WarnsOfWhatIsDoubtful) {
  for (const auto& [from, to, message] : std::vector<Change>{
           {"2us", "2ms", "wide-area"},
           {"200Gbps", "25e9", "is read as 25e9Bps"},
           {"200Gbps", "200kbps", "slower than any"},
           {"\"gpus\"", "\"gpu\"", "did you mean 'gpus'?"},
           {"\"gpus\"", "\"nodes\"", "only 2 of the cluster's 12 hosts"},
           {"lat=", "bb_bw=\"1Tbps\" lat=", "only a flat cluster has a backbone"}}) {
    const Platform platform = parsed(edited(tree_xml, from, to));
    ASSERT_EQ(platform.warnings().size(), 1U) << to;
    EXPECT_TRUE(contains(platform.warnings()[0], message));
  }
}

TEST(PlatformCheck, WarnsThatFloydIsSlowOnManyHosts) {
  const auto warnings_on = [](int hosts) {
    std::string places;
    std::string routes;
    for (int host = 0; host < hosts; ++host) {
      places += fmt::format(R"(<host id="h{}" speed="1Gf"/>)", host);
      routes += fmt::format(R"(<route src="h{}" dst="hub"><link_ctn id="wire"/></route>)", host);
    }
    return parsed(
               R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">)"
               R"(<platform version="4.1"><zone id="all" routing="Floyd"><router id="hub"/>)" +
               places + R"(<link id="wire" bandwidth="10Gbps" latency="1us"/>)" + routes +
               "</zone></platform>")
        .warnings();
  };
  EXPECT_TRUE(warnings_on(1000).empty());
  EXPECT_TRUE(contains(warnings_on(1001).at(0), "cube of the hosts"));
}

TEST(PlatformCheck, RefusesDeepNestingAndEmptyFiles) {
  std::string nested = "<platform version=\"4.1\">";
  for (int depth = 0; depth < 50'000; ++depth) nested += "<zone>";
  for (int depth = 0; depth < 50'000; ++depth) nested += "</zone>";
  EXPECT_TRUE(contains(problems_of(nested + "</platform>"), "limit of 32"));
  EXPECT_TRUE(contains(problems_of(""), "there is no <platform>"));
}

}  // namespace
}  // namespace orrery::platforms
