#pragma once

#include <optional>

#include "scenarios/collectives/collective.hpp"

// Probes that each time one call of a collective. See docs/reference/collectives.md.

namespace orrery::scenarios {

/// The MPI function of a reduce_scatter. `automatic` is the block form if the vector divides
/// evenly.
enum class MpiCall : std::uint8_t { automatic, reduce_scatter_block, reduce_scatter };

template <>
inline constexpr auto names<MpiCall> = name_list("auto", "reduce_scatter_block", "reduce_scatter");

namespace arguments {
inline constexpr auto library = choice_argument<Library>("library");
inline constexpr auto algorithm = choice_argument<Algorithm>("algorithm");
inline constexpr Named<long> groups{
    {.name = "groups", .default_value = 1, .lowest = 1, .highest = 1 << 26}};
inline constexpr auto mpi_call = choice_argument<MpiCall>("mpi_call");
}  // namespace arguments

namespace applications {
const Application* collective(CollectiveKind kind);
}  // namespace applications

/// Returns nullopt if the run's workload is not a collective.
std::optional<CollectiveKind> collective_of(const Run& run);

}  // namespace orrery::scenarios
