#include "cli/report/files.hpp"

#include <fmt/format.h>

#include "support/files.hpp"

namespace orrery::cli::report {
namespace {

std::string data_remark(std::string_view data) { return "data " + checksum_of(data); }

/// CSV has no place for a checksum, so the chart beside it holds that of its data.
FileKind data_kind(const std::string& chart_file) {
  return {"a chart's data", [=](std::string_view text) {
            if (!std::filesystem::is_regular_file(chart_file)) return false;
            const std::string chart = read_file(chart_file, std::filesystem::file_size(chart_file));
            return has_checksum(chart) ? chart.find(data_remark(text)) != std::string::npos
                                       : text.starts_with("series,");
          }};
}

}  // namespace

const FileKind page_kind{"a report", [](std::string_view text) {
                           return text.starts_with("<!DOCTYPE html>") &&
                                  text.find(R"(<div id="charts")") != std::string_view::npos &&
                                  text.find(R"(<div id="tooltip" hidden>)") !=
                                      std::string_view::npos;
                         }};

const FileKind chart_kind{
    "a chart", [](std::string_view text) {
      return text.starts_with(R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label=)");
    }};

std::string figure_text(const Chart& chart) {
  return sealed(fmt::format("{}<!-- {}, {} -->\n", svg_of(chart), blank_checksum,
                            data_remark(formatted(data_of(chart), "csv"))));
}

std::vector<OutputFile> figures_of(const std::vector<Chart>& charts,
                                   const std::filesystem::path& folder) {
  std::vector<OutputFile> files;
  for (const Chart& chart : charts) {
    const std::string stem = folder / chart.id();
    files.push_back({stem + ".svg", chart_kind, figure_text(chart)});
    files.push_back({stem + ".csv", data_kind(stem + ".svg"), formatted(data_of(chart), "csv")});
  }
  return files;
}

}  // namespace orrery::cli::report
