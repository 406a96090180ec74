#include "cli/report/files.hpp"

#include <fmt/format.h>

#include "cli/report/request.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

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

}  // namespace

const FileKind& kind_of_report(const std::filesystem::path& file) {
  const std::string ending = normalized_name(file.extension().string());
  require(
      ending != ".png" && ending != ".jpg" && ending != ".pdf" && ending != ".csv",
      "a report is not written as {}; end the name in .html for the page, in .svg for its first "
      "chart, or in .md or .tex for the scaling table",
      ending);
  if (!markup_of_file(file).empty()) return request_kind;
  return ending == ".svg" ? chart_kind : page_kind;
}

std::string report_text(const std::filesystem::path& file, Page page,
                        const std::vector<Section>& request) {
  const FileKind* kind = &kind_of_report(file);
  if (kind == &request_kind) return request_text(request, markup_of_file(file));
  std::erase_if(page.charts, std::mem_fn(&Chart::is_empty));
  return kind == &chart_kind ? figure_text(page.charts.front()) : html_of(page);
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
