#include <array>
#include <utility>

#include "platforms/description.hpp"
#include "platforms/loadable.hpp"
#include "platforms/running_costs.hpp"
#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  using platforms::Platform;
  const auto platform = accepted([&] { return Platform::parse(input, "p.xml"); });
  if (!platform || platform->nodes().size() > 1000) return;
  const Platform again = Platform::parse(platform->xml(), "p.xml");
  require(again.xml() == platform->xml(), "mended text needs no mending");
  require(differences(again, *platform).empty(), "mended text means the same");
  summary_of(*platform);
  drawing_of(*platform);
  require(!loadable_xml(*platform).empty(), "SimGrid gets a text");
  require(platforms::RunningCostTable(*platform)[0].network_watts >= 0, "no network makes power");
  bisection_bytes_per_second(*platform);

  constexpr std::array<std::pair<const char*, const char*>, 14> settings{
      {{"nodes", "77"},
       {"nodes", "1"},
       {"bandwidth", "10Gbps"},
       {"latency", "2x"},
       {"speed", "0.5x"},
       {"gpu_model", "h100"},
       {"cores", "3"},
       {"speed", "3Gf"},
       {"idle_watts", "50"},
       {"node_price", "2x"},
       {"topology", "dragonfly"},
       {"topology", "flat"},
       {"topology", "fat-tree"},
       {"oversubscription", "2"}}};
  const auto [key, value] = settings[input.size() % settings.size()];
  accepted([&] { return platform->with(key, value); });
  require(platform->with("gpus", "3").nodes().back().gpus == 3, "a setting takes effect");
}
