#include "platforms/running_costs.hpp"

#include <simgrid/plugins/energy.h>

#include <fmt/format.h>
#include <simgrid/s4u.hpp>

#include "platforms/equipment.hpp"
#include "platforms/generate.hpp"
#include "platforms/loadable.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace platforms;

Platform with_elements(const std::string& elements) {
  return Platform::parse(
      R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">)"
      R"(<platform version="4.1"><zone id="all" routing="Full">)" +
          elements + "</zone></platform>",
      "p.xml");
}

Platform cluster(const std::string& topology, const std::string& shape, int hosts,
                 const std::string& props = "") {
  return with_elements(fmt::format(
      R"(<cluster id="c" prefix="n" suffix="" radical="0-{}" core="8" speed="1Gf" bw="1GBps" lat="1us" )"
      R"(topology="{}" topo_parameters="{}">{}</cluster>)",
      hosts - 1, topology, shape, props));
}

/// What `ask` finds in stock SimGrid, with its energy plugin.
double in_simgrid(const Platform& platform,
                  const std::function<double(simgrid::s4u::Engine&)>& ask) {
  const TemporaryFolder folder;
  const ProcessResult result = run_forked([&] {
    simgrid::s4u::Engine engine("test");
    sg_host_energy_plugin_init();
    engine.load_platform(folder.write("p.xml", loadable_xml(platform)));
    return fmt::to_string(ask(engine));
  });
  return std::stod(output_of(result, "SimGrid"));
}

TEST(Equipment, HasAsManyCablesAsSimgridWires) {
  for (const Platform& platform :
       {cluster("FLAT", "", 5), cluster("FAT_TREE", "2;4,4;1,2;1,2", 16),
        cluster("FAT_TREE", "3;2,3,2;2,2,3;1,1,2", 12), cluster("TORUS", "3,4", 12),
        cluster("DRAGONFLY", "3,1;2,1;4,1;2", 48)}) {
    // A cable is a link each way.
    const double cables = in_simgrid(platform, [](auto& engine) {
      return std::ranges::count_if(engine.get_all_links(), [](const auto* link) {
        return link->get_name().ends_with("_UP");
      });
    });
    EXPECT_EQ(equipment_of(platform).cables, cables) << platform.xml();
  }
}

TEST(Equipment, CountsSwitchesAndPorts) {
  // Four leaves and two spines, with two cables between each pair.
  const Equipment tree = equipment_of(cluster("FAT_TREE", "2;4,4;1,2;1,2", 16));
  EXPECT_EQ(tree.switches, 6);
  EXPECT_EQ(tree.switch_ports, 4 * (4 + 4) + 2 * 8);
  const Equipment fly = equipment_of(cluster("DRAGONFLY", "3,5;1,1;4,1;2", 24));
  EXPECT_EQ(fly.switches, 12);
  EXPECT_EQ(fly.cables, 24 + 3 * 6 + 3 * 5);
  EXPECT_EQ(equipment_of(cluster("FLAT", "", 5).with("cards", "2")).cables, 10);
  EXPECT_EQ(equipment_of(cluster("TORUS", "3,4", 12)).switches, 0);
}

TEST(RunningCosts, HostWattsAreThoseOfSimgridsPlugin) {
  const Platform states = with_elements(
      R"(<host id="h" core="8" speed="2Gf,1Gf" pstate="1"><prop id="wattage_per_state" value="9:9:9,100:120:200"/></host>)");
  for (const Platform& platform :
       {states, states.with("busy_watts", "2x").with("idle_watts", "50 W"),
        cluster("FLAT", "", 2, R"(<prop id="wattage_per_state" value="90:250"/>)"),
        cluster("FLAT", "", 2).with("busy_watts", "0.6kW").with("idle_watts", "200")}) {
    const HostWatts watts = RunningCostTable(platform)[0].host_watts.value();
    const auto of_host = [&](const auto& ask) {
      return in_simgrid(platform,
                        [&](auto& engine) { return ask(engine.get_all_hosts().front()); });
    };
    EXPECT_EQ(watts.at(0), of_host([](auto* host) {
                return sg_host_get_idle_consumption_at(host, static_cast<int>(host->get_pstate()));
              }));
    EXPECT_DOUBLE_EQ(watts.at(0.25), of_host([](auto* host) {
                       const auto state = static_cast<int>(host->get_pstate());
                       return sg_host_get_wattmin_at(host, state) +
                              0.25 * sg_host_get_power_range_slope_at(host, state);
                     }));
  }
  EXPECT_TRUE(contains(states.with("busy_watts", "2x").xml(), "9:9:9,100:120:400"));
}

TEST(RunningCosts, PurchasePricesAreSpreadOverTheLifetime) {
  Platform platform = cluster("FAT_TREE", "2;4,4;1,2;1,2", 16);
  EXPECT_EQ(RunningCostTable(platform)[0].hour_price, std::nullopt);
  platform = platform.with("node_price", "40000")
                 .with("switch_port_price", "500")
                 .with("cable_price", "100");
  EXPECT_EQ(RunningCostTable(platform)[0].hour_price, std::nullopt);
  EXPECT_TRUE(contains(platform.warnings().at(0), "node_price with lifetime_years"));
  platform = platform.with("lifetime_years", "4").with("switch_port_watts", "10");
  EXPECT_TRUE(platform.warnings().empty());
  EXPECT_DOUBLE_EQ(RunningCostTable(platform)[15].hour_price.value(),
                   (16 * 40000 + 48 * 500 + 32 * 100) / (16 * 4 * 8766.0));
  EXPECT_EQ(RunningCostTable(platform)[15].network_watts, 480 / 16);
  EXPECT_EQ(RunningCostTable(platform.with("node_hour_price", "3"))[0].hour_price, 3);
}

TEST(RunningCosts, WhatIsDoubtfulIsNamed) {
  for (const auto& [prop, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(id="gpu_busy_watts" value="300")", "needs both"},
           {R"(id="wattage_per_state" value="500:200")", "more than the busy"}}) {
    const Platform platform = cluster("FLAT", "", 2, "<prop " + prop + "/>");
    ASSERT_EQ(platform.warnings().size(), 1U) << prop;
    EXPECT_TRUE(contains(platform.warnings().front(), message));
  }
}

TEST(RunningCosts, WhatCannotBeReadIsRefused) {
  for (const auto& [prop, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(id="node_hour_price" value="$3")", "without a currency"},
           {R"(id="node_hour_price" value="2,50")", "plain number"},
           {R"(id="gpu_busy_watts" value="nan")", "p.xml:1: property gpu_busy_watts"},
           {R"(id="wattage_per_state" value="1:2,3:4")", "one for each"},
           {R"(id="idle_watts" value="5")", "give wattage_per_state"},
           {R"(id="kwh_price" value="1"/><prop id="kwh_price" value="2")", "given twice"},
           {R"(id="gpu_memmory" value="5GB")", "did you mean 'gpu_memory'"},
           {R"(id="node_hour_prize" value="5")", "did you mean 'node_hour_price'"}}) {
    const std::string element = "<prop " + prop + "/>";
    EXPECT_TRUE(contains(refusal([&] { cluster("FLAT", "", 2, element); }), message));
  }
  EXPECT_TRUE(contains(refusal([] { cluster("FLAT", "", 2).with("kwh_price", "2x"); }),
                       "does not state it"));
  EXPECT_TRUE(
      contains(refusal([] { cluster("FLAT", "", 2).with("lifetime_years", "0"); }), "positive"));
}

}  // namespace
}  // namespace orrery::testing
