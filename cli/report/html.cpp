#include <nlohmann/json.hpp>

#include "cli/report/chart.hpp"
#include "cli/report/embedded.hpp"

namespace orrery::cli::report {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Table& table) { return Json::parse(formatted(table, "json")); }

Json json_of(const Axis& axis) { return {{"title", axis.title}, {"scale", axis.scale}}; }

/// With no "<", so that no text can end the script element that it is in.
std::string data_of(const Page& page) {
  Json data{{"title", page.title},
            {"notes", page.notes},
            {"warnings", page.warnings},
            {"charts", Json::array()},
            {"sections", Json::array()}};
  for (const Chart& chart : page.charts) {
    if (chart.lines.rows.empty() && chart.points.rows.empty() && chart.bars.rows.empty()) continue;
    data["charts"].push_back({{"title", chart.title},
                              {"note", chart.note},
                              {"x", json_of(chart.x)},
                              {"y", json_of(chart.y)},
                              {"lines", json_of(chart.lines)},
                              {"points", json_of(chart.points)},
                              {"bars", json_of(chart.bars)}});
  }
  for (const Section& section : page.sections) {
    if (!section.table.rows.empty())
      data["sections"].push_back({{"title", section.title}, {"rows", json_of(section.table)}});
  }
  std::string text;
  for (const char letter : data.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    text += letter == '<' ? "\\u003c" : std::string(1, letter);
  }
  return text;
}

}  // namespace

std::string html_of(const Page& page) {
  if (std::string_view(orrery_vega_js).empty()) {
    throw std::runtime_error(
        "this build has no Vega to draw with; install libjs-vega, or configure with "
        "-DORRERY_VEGA_DIR=FOLDER, and build again");
  }
  return std::string(orrery_page_html) + "<script type=\"application/json\" id=\"data\">" +
         data_of(page) +
         "</script>\n<script>/* Vega, (c) University of Washington Interactive Data Lab, "
         "BSD-3-Clause */\n"
         "const vegaModules = {};\n" +
         orrery_vega_js + "\n</script>\n<script>" + orrery_page_js + "</script>\n";
}

}  // namespace orrery::cli::report
