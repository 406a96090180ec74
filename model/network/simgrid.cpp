#include "model/network/simgrid.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/StarZone.hpp>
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
namespace routing = simgrid::kernel::routing;

constexpr double precision_seconds = 1e-11;

#if SIMGRID_VERSION >= 33600
void start_actor(s4u::Host* host, const std::function<void()>& code) { host->add_actor("", code); }
s4u::Host* host_in(s4u::NetZone& zone, const std::string& name) { return zone.add_host(name, 1.0); }
s4u::Link* link_in(s4u::NetZone& zone, const std::string& name, double bytes_per_second) {
  return zone.add_link(name, bytes_per_second);
}
s4u::NetZone& root_of(s4u::Engine& engine) { return *engine.get_netzone_root(); }
#else
void start_actor(s4u::Host* host, const std::function<void()>& code) {
  s4u::Actor::create("", host, code);
}
s4u::Host* host_in(s4u::NetZone& zone, const std::string& name) {
  return zone.create_host(name, 1.0);
}
s4u::Link* link_in(s4u::NetZone& zone, const std::string& name, double bytes_per_second) {
  return zone.create_link(name, bytes_per_second);
}
s4u::NetZone& root_of(s4u::Engine& engine) {
  return engine.get_host_count() > 0 ? *engine.get_netzone_root() : *s4u::create_full_zone("root");
}
#endif

/// SimGrid's defaults adjust the XML's figures for TCP on wide-area networks. These options take
/// them as written.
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

/// A zone in which a host's route is whatever it was last given. SimGrid can so share the links of
/// folded nodes and trunks too, and need not load a large platform. The links have no latency,
/// which the caller adds, and so SimGrid shares them evenly and not by round-trip time like TCP.
class GivenRoutes final : public routing::StarZone {
 public:
  // It has no parent, since a sealed zone takes no more hosts or links.
  explicit GivenRoutes(const routing::NetZoneImpl& root) : StarZone("orrery:routes") {
    set_network_model(root.get_network_model());
    set_cpu_pm_model(root.get_cpu_pm_model());
    set_host_model(root.get_host_model());
  }

  s4u::Host* new_host() {
    routes_.emplace_back();
    return host_in(*get_iface(), new_name())->seal();
  }

  s4u::Link* new_link(double bytes_per_second, bool shared) {
    using enum s4u::Link::SharingPolicy;
    return link_in(*get_iface(), new_name(), bytes_per_second)
        ->set_sharing_policy(shared ? SHARED : FATPIPE)
        ->seal();
  }

  void give(const s4u::Host& from, const std::vector<s4u::Link*>& links) {
    routes_[from.get_netpoint()->id()] = &links;
  }

  void get_local_route(const routing::NetPoint* from, const routing::NetPoint* /*to*/,
                       routing::Route* into, double* /*latency*/) override {
    for (const s4u::Link* link : *routes_[from->id()]) into->link_list_.push_back(link->get_impl());
  }

 private:
  std::string new_name() { return "orrery:" + std::to_string(names_++); }

  long names_ = 0;
  std::vector<const std::vector<s4u::Link*>*> routes_;
};

/// Each transfer has a short-lived actor, since SimGrid is slow to wait for any of many.
class ActorFlows final : public Flows {
 public:
  explicit ActorFlows(GivenRoutes& zone) : zone_(zone) {}

  s4u::Host* receiver() const { return receiver_; }

  void start(std::int32_t id, const Route& route, double bytes) override {
    ++in_flight_;
    if (idle_.empty()) idle_.push_back(zone_.new_host());
    s4u::Host* from = idle_.back();
    idle_.pop_back();
    zone_.give(*from, links_of(route));
    start_actor(from, [=, this] {
      s4u::Comm::sendto(from, receiver_, std::max(1L, std::lround(bytes * units_a_byte)));
      idle_.push_back(from);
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
  /// SimGrid takes whole sizes, and a folded route's may be fractions of a byte.
  static constexpr double units_a_byte = 1024;

  const std::vector<s4u::Link*>& links_of(const Route& route) {
    std::vector<s4u::Link*>& links = routes_[&route];
    if (!links.empty()) return links;
    bool fills_a_link = false;
    for (const Link* link : route.links) {
      if (!link->shared) continue;
      s4u::Link*& known = links_[link];
      if (known == nullptr) known = zone_.new_link(units_a_byte * link->bytes_per_second, true);
      links.push_back(known);
      fills_a_link |= link->bytes_per_second <= route.bytes_per_second;
    }
    if (!fills_a_link)
      links.push_back(zone_.new_link(units_a_byte * route.bytes_per_second, false));
    return links;
  }

  GivenRoutes& zone_;
  s4u::Host* receiver_ = zone_.new_host();
  std::vector<s4u::Host*> idle_;
  std::unordered_map<const Link*, s4u::Link*> links_;
  std::unordered_map<const Route*, std::vector<s4u::Link*>> routes_;
  s4u::SemaphorePtr news_ = s4u::Semaphore::create(0);
  std::vector<std::int32_t> ended_;
  std::size_t in_flight_ = 0;
  double now_seconds_ = 0;
};

}  // namespace

struct Simgrid::State {
  /// Never destroyed: that takes as long as loading did, and the process is about to end.
  s4u::Engine* engine = start_engine().release();
  GivenRoutes* zone = nullptr;
  std::vector<s4u::Host*> hosts;
  /// The links as the platform gives them, in order of first use.
  std::vector<s4u::Link*> links;
  std::unordered_map<s4u::Link*, Hop> hops;
};

Simgrid::Simgrid(const platforms::Platform* platform) : state_(std::make_unique<State>()) {
  s4u::Engine& engine = *state_->engine;
  if (platform != nullptr) {
    const TemporaryFolder folder;
    engine.load_platform(folder.write("platform.xml", loadable_xml(*platform)));
    for (const platforms::Node& node : platform->nodes())
      state_->hosts.push_back(engine.host_by_name(node.host));
  }
  state_->zone = std::make_unique<GivenRoutes>(*root_of(engine).get_impl()).release();
  engine.seal_platform();
}

Simgrid::~Simgrid() = default;

double Simgrid::route(long from_node, long to_node, std::vector<Hop>& hops) {
  std::vector<s4u::Link*> links;
  double latency_seconds = 0;
  state_->hosts.at(from_node)->route_to(state_->hosts.at(to_node), links, &latency_seconds);
  hops.clear();
  for (s4u::Link* link : links) {
    const auto [entry, is_new] = state_->hops.try_emplace(
        link, std::ssize(state_->links), link->get_bandwidth(), link->get_latency(),
        link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE);
    if (is_new) state_->links.push_back(link);
    hops.push_back(entry->second);
    latency_seconds -= link->get_latency();
  }
  return std::max(latency_seconds, 0.0);
}

const std::string& Simgrid::link_name(long link) const {
  return state_->links.at(link)->get_name();
}

void Simgrid::simulate(const std::function<void(Flows&)>& driver) {
  // Outlives the driver, since the last transfer's actor may still be signalling.
  ActorFlows flows(*state_->zone);
  start_actor(flows.receiver(), [&] { driver(flows); });
  state_->engine->run();
}

}  // namespace orrery::model
