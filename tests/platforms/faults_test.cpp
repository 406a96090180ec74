// What a platform says either takes effect or is named as ignored, and an edit changes only what it
// reports.

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"
#include "tests/harness.hpp"
#include "tests/platforms/samples.hpp"

namespace orrery::testing {
namespace {

std::string with_zone(const std::string& routing, const std::string& inside) {
  return fmt::format("{}<zone id=\"top\" routing=\"{}\">{}</zone></platform>",
                     pair_xml.substr(0, pair_xml.find("<zone")), routing, inside);
}

std::string route(const char* from, const char* to, const char* more = "") {
  return fmt::format(R"(<route src="{}" dst="{}" {}><link_ctn id="l"/></route>)", from, to, more);
}

const std::string three_hosts =
    R"(<host id="x" speed="1Gf"/><host id="y" speed="1Gf"/><host id="z" speed="1Gf"/>)"
    R"(<link id="l" bandwidth="1GBps" latency="1us"/>)";

class PlatformFile : public ::testing::Test {
 protected:
  ProcessResult on(const std::string& xml, const std::string& command) const {
    std::vector<std::string> words = split(command, ' ');
    std::ranges::replace(words, std::string("FILE"), folder_.write("p.xml", xml));
    return run_orrery(words);
  }

  ProcessResult predict(const std::string& xml, int nodes) const {
    return on(xml, fmt::format("predict --model h200 --platform FILE --set workload=allreduce "
                               "--set bytes=4096 --set nodes={}",
                               nodes));
  }

  const TemporaryFolder folder_;
};

TEST_F(PlatformFile, AJobOverAMissingRouteIsRefusedAndASmallerOneRuns) {
  const std::string two_zones = with_zone(
      "Full",
      R"(<zone id="in" routing="Full"><host id="x" speed="1Gf"/><host id="y" speed="1Gf"/><router id="door"/>)"
      R"(<link id="l" bandwidth="1GBps" latency="1us"/>)" +
          route("x", "y") + route("x", "door") +
          R"(</zone><zone id="out" routing="Full"><host id="z" speed="1Gf"/></zone>)"
          R"(<zoneRoute src="in" dst="out" gw_src="door" gw_dst="z"><link_ctn id="l"/></zoneRoute>)");
  for (const auto& [xml, ends] : std::vector<std::pair<std::string, std::string>>{
           {with_zone("Full", three_hosts + route("x", "y") + route("x", "z")), "'y' and 'z'"},
           {with_zone("Full", three_hosts + route("x", "y")), "'x' and 'z'"},
           {with_zone("Floyd",
                      three_hosts + route("x", "y") + route("y", "z", R"(symmetrical="NO")")),
            "'x' and 'z'"},
           {two_zones, "'door' and 'y'"}}) {
    EXPECT_EQ(predict(xml, 2).exit_code, 0) << xml;
    const ProcessResult refused = predict(xml, 3);
    EXPECT_EQ(refused.exit_code, 2) << xml;
    EXPECT_TRUE(
        contains(refused.errors.substr(refused.errors.find("error:")), "no route between " + ends));
    EXPECT_EQ(on(xml, "platform set FILE bandwidth=2x").exit_code, 0);
    EXPECT_TRUE(
        contains(on(xml, "platform show FILE").output, "unknown: some nodes have no route"));
  }
  const std::string star = with_zone("Full", three_hosts + route("x", "y") + route("x", "z"));
  EXPECT_TRUE(contains(on(star, "platform show FILE --from y --to z").output, "none from y to z"));
  EXPECT_EQ(on(star, "platform check FILE").exit_code, 0);
  EXPECT_EQ(predict(edited(star, "Full", "Floyd"), 3).exit_code, 0);
}

TEST_F(PlatformFile, CheckRefusesANodeThatNothingReaches) {
  for (const auto& [xml, message] :
       {std::pair(
            edited(pair_xml, R"(<route src="ada" dst="bob"><link_ctn id="wire"/></route>)", ""),
            ":6: there is no route between 'ada' and 'bob'"),
        {edited(pair_xml, "Full", "None"), "nothing can be sent"}}) {
    const ProcessResult result = on(xml, "platform check FILE");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, message));
  }
}

TEST_F(PlatformFile, WhatIsIgnoredIsNamedAndChangesNoAnswer) {
  const std::string plain = predict(pair_xml, 2).output;
  for (
      const auto& [xml, message] : std::vector<std::pair<std::string, std::string>>{
          {edited(
               pair_xml, "<zone",
               R"(<config><prop id="no/such-key" value="1"/><prop id="network/bandwidth-factor" value="0.01"/><!-- </config> --></config><zone)"),
           "<config> is ignored"},
          {edited(pair_xml, "\"10Gf\"", R"("10Gf" speed_file="absent")"),
           "does not change over time"},
          {edited(
               pair_xml, "<route",
               R"(<trace id="t" periodicity="1">0 0.5</trace><trace_connect kind="BANDWIDTH" trace="t" element="wire"/><route)"),
           "traces are ignored"},
          {edited(pair_xml, "\" latency", "\"latency"), ":7: a space is missing before latency"},
          {edited(pair_xml, "https://simgrid.org/", "http://simgrid.gforge.inria.fr/"),
           "this DOCTYPE"}}) {
    const ProcessResult result = predict(xml, 2);
    EXPECT_EQ(result.output, plain) << result.errors;
    EXPECT_TRUE(contains(result.errors, message));
    EXPECT_EQ(on(xml, "platform check FILE --fix").exit_code, 0);
  }
}

TEST_F(PlatformFile, TwoByteOrderMarksAreBothRemoved) {
  EXPECT_EQ(parsed("\xEF\xBB\xBF\xEF\xBB\xBF" + std::string(pair_xml)).xml(), pair_xml);
}

TEST_F(PlatformFile, AnOldVersionIsTheOnlyError) {
  const std::string message =
      refusal([] { parsed(edited(edited(pair_xml, "4.1", "3"), "speed", "power")); });
  EXPECT_TRUE(contains(message, "simgrid_update_xml"));
  EXPECT_EQ(message.find('\n'), std::string::npos);
}

TEST_F(PlatformFile, ANetworkWithoutLinksIsUnlimited) {
  EXPECT_TRUE(contains(
      on(with_zone(
             "Vivaldi",
             R"(<host id="x" speed="1Gf" coordinates="0 0 0"/><host id="y" speed="1Gf" coordinates="6 8 0"/>)"),
         "platform show FILE")
          .output,
      "unlimited (no links)"));
}

TEST_F(PlatformFile, PowerStatesKeepTheirProportionsAndAreReported) {
  const std::string xml = edited(pair_xml, "\"10Gf\"", R"("10Gf,5Gf,0f" pstate="1")");
  EXPECT_TRUE(
      contains(on(xml, "platform set FILE ada.speed=20Gf").output, "10Gf,5Gf,0f  40Gf,20Gf,0f"));
}

}  // namespace
}  // namespace orrery::testing
