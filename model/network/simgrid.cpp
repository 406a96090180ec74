#include "model/network/simgrid.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/Mailbox.hpp>
#include <simgrid/s4u/Semaphore.hpp>

#include <simgrid/version.h>  // Needs the macros of the headers above.

#include "platforms/loadable.hpp"
#include "support/files.hpp"

namespace orrery::model {
namespace {

namespace s4u = simgrid::s4u;

constexpr double precision_seconds = 1e-11;

/// A folded route's bytes are scaled to this link's bandwidth.
constexpr double folded_bytes_per_second = 1e12;
constexpr std::string_view folded_zone = R"(<zone id="orrery:folded" routing="Full">
  <host id="orrery:from" speed="1f"/><host id="orrery:to" speed="1f"/>
  <link id="orrery:link" bandwidth="1e12Bps" latency="0s"/>
  <route src="orrery:from" dst="orrery:to"><link_ctn id="orrery:link"/></route>
</zone>)";

void start_actor(s4u::Host* host, const std::function<void()>& code) {
#if SIMGRID_VERSION >= 33600
  host->add_actor("orrery", code);
#else
  s4u::Actor::create("orrery", host, code);
#endif
}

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

struct Hosts {
  std::vector<s4u::Host*> nodes;
  s4u::Host* folded_from = nullptr;
  s4u::Host* folded_to = nullptr;
};

/// Each transfer has a short-lived actor, since SimGrid is slow to wait for any of many.
class ActorFlows final : public Flows {
 public:
  explicit ActorFlows(const Hosts& hosts) : hosts_(hosts) {}

  void start(std::int32_t id, const Route& route, double bytes) override {
    ++in_flight_;
    const bool folded = route.kind == Route::folded;
    s4u::Host* from = folded ? hosts_.folded_from : hosts_.nodes[route.from_node];
    s4u::Host* to = folded ? hosts_.folded_to : hosts_.nodes[route.to_node];
    const double scale =
        folded ? folded_bytes_per_second / route.links.front()->bytes_per_second : 1;
    const long size = std::max(1L, std::lround(bytes * scale));
    const bool fills_a_link = std::ranges::any_of(route.links, [&](const Link* link) {
      return link->bytes_per_second <= route.bytes_per_second;
    });
    start_actor(from, [=, this, rate = route.bytes_per_second * scale] {
      fills_a_link ? s4u::Comm::sendto(from, to, size) : send_at_most(rate, to, size, id);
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
  /// SimGrid limits the rate only of what goes through a mailbox.
  void send_at_most(double bytes_per_second, s4u::Host* to, long bytes, std::int32_t id) {
    s4u::Mailbox* mailbox = s4u::Mailbox::by_name(std::to_string(id));
    start_actor(to, [mailbox] { mailbox->get<ActorFlows>(); });
    mailbox->put_init(this, bytes)->set_rate(bytes_per_second)->wait();
  }

  const Hosts& hosts_;
  s4u::SemaphorePtr news_ = s4u::Semaphore::create(0);
  std::vector<std::int32_t> ended_;
  std::size_t in_flight_ = 0;
  double now_seconds_ = 0;
};

}  // namespace

struct Simgrid::State {
  /// Never destroyed: that takes as long as loading did, and the process is about to end.
  s4u::Engine* engine = start_engine().release();
  Hosts hosts;
  /// The links as the platform gives them, in order of first use.
  std::vector<s4u::Link*> links;
  std::unordered_map<s4u::Link*, Hop> hops;
  std::vector<bool> prepared_routes;
};

Simgrid::Simgrid(const platforms::Platform* platform) : state_(std::make_unique<State>()) {
  const TemporaryFolder folder;
  s4u::Engine& engine = *state_->engine;
  engine.load_platform(folder.write("platform.xml", loadable_xml_beside(platform, folded_zone)));
  engine.seal_platform();
  state_->hosts = {{}, engine.host_by_name("orrery:from"), engine.host_by_name("orrery:to")};
  if (platform == nullptr) return;
  for (const platforms::Node& node : platform->nodes())
    state_->hosts.nodes.push_back(engine.host_by_name(node.host));
}

Simgrid::~Simgrid() = default;

double Simgrid::route(long from_node, long to_node, std::vector<Hop>& hops) {
  std::vector<s4u::Link*> links;
  double latency_seconds = 0;
  state_->hosts.nodes.at(from_node)->route_to(state_->hosts.nodes.at(to_node), links,
                                              &latency_seconds);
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

// Zeroes the links' latencies, since the caller adds them with the fitted factor. Without latency
// SimGrid also shares a link evenly, as cluster networks do, and not by round-trip time like TCP.
void Simgrid::prepare(const Route& route) {
  std::vector<bool>& prepared = state_->prepared_routes;
  if (route.index >= std::ssize(prepared)) prepared.resize(route.index + 1);
  if (prepared[route.index]) return;
  prepared[route.index] = true;
  std::vector<Hop> hops;
  this->route(route.from_node, route.to_node, hops);
  for (std::size_t position = 0; position < hops.size(); ++position) {
    s4u::Link* link = state_->links[hops[position].link];
    const double bytes_per_second = route.links.at(position)->bytes_per_second;
    if (link->get_latency() > 0) link->set_latency(0.0);
    if (link->get_bandwidth() != bytes_per_second) link->set_bandwidth(bytes_per_second);
  }
}

void Simgrid::simulate(const std::function<void(Flows&)>& driver) {
  // Outlives the driver, since the last transfer's actor may still be signalling.
  ActorFlows flows(state_->hosts);
  start_actor(state_->hosts.folded_from, [&] { driver(flows); });
  state_->engine->run();
}

}  // namespace orrery::model
