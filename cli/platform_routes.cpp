#include "cli/platform_routes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include <fmt/format.h>

#include "model/network/network.hpp"
#include "platforms/large_trees.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using platforms::Fact;
using platforms::Platform;
using Routing = model::Network::Routing;

constexpr long most_checked_routes = 256;

/// SimGrid's message without its time stamp, source position and backtrace.
std::string cause_in(const ProcessResult& result) {
  for (const std::string& line : split(result.errors, '\n')) {
    const std::string_view cause = trimmed(std::string_view(line).substr(line.rfind("] ") + 1));
    // SimGrid read a temporary copy, so drop the file's name.
    if (const std::size_t copy = cause.find(".xml:"); copy != cause.npos) {
      return fmt::format("line {}", cause.substr(copy + 5));
    }
    if (!cause.empty()) return std::string(cause);
  }
  return fmt::format("it ended with code {}", result.exit_code);
}

ProcessResult ask_simgrid(const Platform& platform,
                          const std::function<std::string(model::Network&)>& question,
                          Routing routing = Routing::simgrid) {
  return run_forked([&] {
    model::Network network(platform, routing);
    return question(network);
  });
}

std::string answer_of(const Platform& platform, const ProcessResult& result) {
  if (result.exit_code == 0) return result.output;
  throw InputError(fmt::format("{}: SimGrid refuses the platform: {}; correct what it names",
                               platform.file_name(), cause_in(result)));
}

/// Node k and node k + half send to each other, all at once, and flows share a link evenly.
std::string exchange_bytes_per_second(model::Network& network) {
  const long half = std::ssize(network.platform().nodes()) / 2;
  std::map<const model::Link*, int> flows;
  for (long node = 0; node < 2 * half; ++node) {
    for (const auto* link : network.route(node, (node + half) % (2 * half)).links) ++flows[link];
  }
  double total = 0;
  for (long node = 0; node < half; ++node) {
    const model::Route& route = network.route(node, node + half);
    double rate = route.bytes_per_second;
    for (const auto* link : route.links) {
      if (link->shared) rate = std::min(rate, link->bytes_per_second / flows[link]);
    }
    total += rate;
  }
  return fmt::format("{:.4g}", total);
}

Fact bisection_of(const Platform& platform) {
  const std::string name = "bisection_bandwidth";
  std::optional<double> rate = platforms::bisection_bytes_per_second(platform);
  if (!rate && platform.has_all_routes())
    rate = to_number(ask_simgrid(platform, exchange_bytes_per_second).output);
  if (!rate) return {name, "unknown: some nodes have no route"};
  if (std::isinf(*rate)) return {name, "unlimited (no links)"};
  return platforms::bandwidth_fact(name, *rate);
}

}  // namespace

void check_in_simgrid(const Platform& platform) {
  if (platforms::is_large_tree(platform)) {
    const std::string nodes = std::to_string(platforms::most_wired_nodes);
    warn("SimGrid is slow to load so large a fat tree, so it got a copy with " + nodes + " nodes");
    return check_in_simgrid(platform.with("nodes", nodes));
  }
  answer_of(platform, ask_simgrid(platform, [&](model::Network& network) {
              // Missing routes have been reported already, and SimGrid would abort at the first.
              if (!platform.has_all_routes()) return std::string();
              const long last = std::ssize(platform.nodes()) - 1;
              for (long node = last; node > 0; node -= 1 + last / most_checked_routes) {
                network.route(0, node);
                network.route(node, 0);
              }
              return std::string();
            }));
}

std::vector<Fact> route_facts(const Platform& platform, long from, long to) {
  const auto& nodes = platform.nodes();
  const std::optional<Platform> tree = platforms::large_tree_to_route(platform);
  if (tree || nodes.size() == 1) check_in_simgrid(platform);
  if (nodes.size() == 1) return {};
  if (from == to) throw InputError("a route needs two nodes; give --from and --to different ones");
  const auto describe = [&](model::Network& network) {
    const model::Route& route = network.route(from, to);
    if (route.links.empty() && route.latency_seconds == 0 && !platform.has_all_routes())
      throw InputError("there is no route");
    std::string text = fmt::format("{}\n{}", route.latency_seconds, route.bytes_per_second);
    for (const std::string& name :
         tree ? platforms::links_by_level(nodes[from].host, nodes[to].host, route.hops)
              : network.link_names(from, to))
      text += '\n' + name;
    return text;
  };
  const ProcessResult result =
      tree ? ask_simgrid(*tree, describe, Routing::quick) : ask_simgrid(platform, describe);
  const std::string ends = fmt::format("{} to {}", nodes[from].host, nodes[to].host);
  if (result.exit_code != 0 && !platform.has_all_routes()) {
    check_in_simgrid(platform);
    return {bisection_of(platform), {"route", "none from " + ends}};
  }
  const std::vector<std::string> lines = split(answer_of(platform, result), '\n');
  std::vector<Fact> facts{bisection_of(platform),
                          {"route", ends},
                          platforms::latency_fact("route_latency", *to_number(lines[0]))};
  if (lines.size() > 2) {
    facts.push_back(platforms::bandwidth_fact("route_bandwidth", *to_number(lines[1])));
  }
  for (std::size_t line = 2; line < lines.size(); ++line) {
    facts.push_back({fmt::format("route_link_{}", line - 1), lines[line]});
  }
  return facts;
}

}  // namespace orrery::cli
