#pragma once

#include "scenarios/names.hpp"

// Task Bench's graphs, with its arguments and their defaults.

namespace orrery::scenarios {

enum class Pattern : std::uint8_t {
  trivial,
  no_comm,
  stencil_1d,
  stencil_1d_periodic,
  dom,
  tree,
  fft,
  all_to_all,
  nearest,
  spread,
  random_nearest
};

enum class GraphKernel : std::uint8_t {
  empty,
  busy_wait,
  compute_bound,
  compute_bound2,
  memory_bound,
  load_imbalance,
  sleep
};

template <>
inline constexpr auto names<Pattern> =
    name_list("trivial", "no_comm", "stencil_1d", "stencil_1d_periodic", "dom", "tree", "fft",
              "all_to_all", "nearest", "spread", "random_nearest");
template <>
inline constexpr auto names<GraphKernel> =
    name_list("empty", "busy_wait", "compute_bound", "compute_bound2", "memory_bound",
              "load_imbalance", "sleep");

namespace arguments {
inline constexpr Named<long> width{{.name = "width",
                                    .default_value = 4,
                                    .lowest = 1,
                                    .highest = 1L << 30,
                                    .role = Role::width,
                                    .grows = true}};
inline constexpr Named<long> graphs{
    {.name = "graphs", .default_value = 1, .lowest = 1, .highest = 1 << 10}};
inline constexpr auto pattern = choice_argument<Pattern>("pattern");
inline constexpr Named<long> radix{{.name = "radix", .default_value = 3, .highest = 1 << 20}};
/// 0 until the run is completed, which sets it to 3 if the pattern has a period.
inline constexpr Named<long> period{{.name = "period", .highest = 1 << 20}};
inline constexpr Named<double> fraction{
    {.name = "fraction", .type = Argument::Type::real, .default_value = 0.25, .highest = 1}};
inline constexpr auto kernel = choice_argument<GraphKernel>("kernel");
/// The sleep kernel takes this as microseconds.
inline constexpr Named<long> iterations{
    {.name = "iterations", .highest = 1L << 40, .role = Role::size}};
inline constexpr Named<double> imbalance{
    {.name = "imbalance", .type = Argument::Type::real, .highest = 2}};
inline constexpr Named<long> output_bytes{{.name = "output_bytes",
                                           .default_value = 16,
                                           .lowest = 16,
                                           .highest = 1L << 40,
                                           .role = Role::second_size}};
inline constexpr Named<long> scratch_bytes{{.name = "scratch_bytes", .highest = 1L << 40}};
inline constexpr Named<long> samples{
    {.name = "samples", .default_value = 16, .lowest = 1, .highest = 1 << 20}};
}  // namespace arguments

namespace applications {
const Application* taskgraph();
}  // namespace applications

}  // namespace orrery::scenarios
