#include "model/network/network.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <unordered_map>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/Semaphore.hpp>

#include <simgrid/version.h>  // Needs the macros of the headers above.

#include "platforms/loadable.hpp"
#include "support/files.hpp"

namespace orrery::model {
namespace {

namespace s4u = simgrid::s4u;

constexpr double precision_seconds = 1e-11;

void start_actor(s4u::Host* host, const std::function<void()>& code) {
#if SIMGRID_VERSION >= 33600
  host->add_actor("orrery", code);
#else
  s4u::Actor::create("orrery", host, code);
#endif
}

/// The defaults rescale the XML for TCP on wide-area networks. These take it as written.
std::unique_ptr<s4u::Engine> start_engine() {
  std::vector<std::string> words{
      "orrery",
      "--log=root.threshold:error",
      "--cfg=network/model:CM02",
      "--cfg=network/crosstraffic:0",
      "--cfg=network/TCP-gamma:0",
      "--cfg=contexts/stack-size:64",
      "--cfg=contexts/guard-size:0",
      SIMGRID_VERSION >= 33300 ? "--cfg=precision/timing:1e-11" : "--cfg=surf/precision:1e-11"};
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);
  return std::make_unique<s4u::Engine>(&argc, argv.data());
}

/// Each transfer has a short-lived actor, since SimGrid is slow to wait for any of many.
class ActorFlows final : public Flows {
 public:
  explicit ActorFlows(const std::vector<s4u::Host*>& hosts) : hosts_(hosts) {}

  void start(std::int32_t id, const Route& route, double bytes) override {
    ++in_flight_;
    s4u::Host* from = hosts_[route.from_node];
    s4u::Host* to = hosts_[route.to_node];
    start_actor(from, [=, this] {
      s4u::Comm::sendto(from, to, std::max(1L, std::lround(bytes)));
      ended_.push_back(id);
      if (ended_.size() == 1) news_->release();
    });
  }

  double advance(double seconds, std::vector<std::int32_t>& ended) override {
    ended.clear();
    // SimGrid's clock stands still while nothing travels, which also keeps its precision.
    if (in_flight_ == 0 || seconds - now_seconds_ < 2 * precision_seconds) {
      return now_seconds_ = in_flight_ == 0 ? seconds : now_seconds_;
    }
    const double before = s4u::Engine::get_clock();
    if (std::isinf(seconds)) {
      news_->acquire();
    } else if (news_->acquire_timeout(seconds - now_seconds_)) {
      return now_seconds_ = seconds;
    }
    ended.swap(ended_);
    in_flight_ -= ended.size();
    return now_seconds_ += s4u::Engine::get_clock() - before;
  }

 private:
  const std::vector<s4u::Host*>& hosts_;
  s4u::SemaphorePtr news_ = s4u::Semaphore::create(0);
  std::vector<std::int32_t> ended_;
  std::size_t in_flight_ = 0;
  double now_seconds_ = 0;
};

}  // namespace

struct Network::State {
  /// Never destroyed: that takes as long as loading did, and the process is about to end.
  s4u::Engine* engine = start_engine().release();
  std::vector<s4u::Host*> hosts;
  std::unordered_map<s4u::Link*, Link> links;
  std::unordered_map<long, Route> routes;
  std::mutex mutex;

  /// From here on the latency is ours to add, with its fitted factor. Without one, SimGrid also
  /// shares a link evenly, as cluster networks do, and not by round-trip time, as TCP does.
  const Link& adopt(s4u::Link* link) {
    const auto [entry, is_new] = links.try_emplace(link);
    if (is_new) {
      entry->second = {static_cast<int>(links.size()) - 1, link->get_name(), link->get_bandwidth(),
                       link->get_latency(),
                       link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE};
      with_latency.push_back(link);
    }
    return entry->second;
  }

  std::vector<s4u::Link*> with_latency;
};

Network::Network(platforms::Platform platform)
    : platform_(std::move(platform)), state_(std::make_unique<State>()) {
  const TemporaryFolder folder;
  state_->engine->load_platform(folder.write("platform.xml", loadable_xml(platform_)));
  state_->engine->seal_platform();
  for (const platforms::Node& node : platform_.nodes()) {
    state_->hosts.push_back(state_->engine->host_by_name(node.host));
  }
}

Network::~Network() = default;

const Route& Network::route(long from_node, long to_node) {
  const std::lock_guard lock(state_->mutex);
  const auto [entry, is_new] = state_->routes.try_emplace(from_node << 32 | to_node);
  Route& route = entry->second;
  if (!is_new) return route;
  route = {from_node, to_node, 0, std::numeric_limits<double>::infinity(), {}};
  std::vector<s4u::Link*> links;
  state_->hosts.at(from_node)->route_to(state_->hosts.at(to_node), links, &route.latency_seconds);
  for (s4u::Link* link : links) {
    const Link& adopted = state_->adopt(link);
    route.links.push_back(&adopted);
    route.latency_seconds += adopted.latency_seconds - link->get_latency();
    route.bytes_per_second = std::min(route.bytes_per_second, adopted.bytes_per_second);
  }
  return route;
}

void Network::simulate(const std::function<void(Flows&)>& driver) {
  for (s4u::Link* link : state_->with_latency) link->set_latency(0.0);
  state_->with_latency.clear();
  // Outlives the driver, since the last transfer's actor may still be signalling.
  ActorFlows flows(state_->hosts);
  start_actor(state_->hosts.front(), [&] { driver(flows); });
  state_->engine->run();
}

}  // namespace orrery::model
