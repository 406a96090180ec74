#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// One fact about a platform, in the same form however the file spells it.
struct Fact {
  std::string name;
  std::string text;
  /// In bytes, flops and seconds, where the fact is one number.
  std::optional<double> number{};
};

Fact bandwidth_fact(std::string name, double bytes_per_second);
Fact latency_fact(std::string name, double seconds);

/// Totals, then each kind of node with its network, then the switches and cables.
std::vector<Fact> summary_of(const Platform& platform);

/// The host's index in platform.nodes(), or `otherwise` for an empty name. Throws InputError.
long position_of(const Platform& platform, const std::string& host, long otherwise);

/// The topology of the platform's first nodes, such as fat-tree.
std::string_view topology_name(const Platform& platform);

/// Such as "4 mi210 GPUs and 128 cores a node, in a fat tree with links of 200Gbps".
std::string in_words(const Platform& platform);

/// The bisection bandwidth in one direction. Only for a platform that is one cluster.
std::optional<double> bisection_bytes_per_second(const Platform& platform);

struct Difference {
  std::string name;
  /// Each platform's value; empty if that platform lacks the fact.
  std::string first;
  std::string second;
};

std::vector<Difference> differences(const Platform& first, const Platform& second);

/// Whether the links between their nodes, and what other jobs do on them, are the same.
bool have_the_same_network(const Platform& first, const Platform& second);

/// Zones, switches and nodes as an indented tree, with long runs of equal parts left out.
std::string drawing_of(const Platform& platform);

}  // namespace orrery::platforms
