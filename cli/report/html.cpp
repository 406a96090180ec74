#include <algorithm>

#include <fmt/format.h>

#include "cli/report/canvas.hpp"
#include "cli/report/embedded.hpp"
#include "support/outputs.hpp"
#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

pugi::xml_node add(pugi::xml_node parent, const char* tag, const std::string& text = "") {
  pugi::xml_node element = parent.append_child(tag);
  if (!text.empty()) element.text() = text.c_str();
  return element;
}

pugi::xml_node with(pugi::xml_node element, const char* attribute, const std::string& value) {
  element.append_attribute(attribute) = value.c_str();
  return element;
}

void add_paragraphs(pugi::xml_node body, const char* id,
                    const std::vector<std::string>& paragraphs) {
  if (paragraphs.empty()) return;
  const pugi::xml_node box = with(add(body, "div"), "id", id);
  for (const std::string& paragraph : paragraphs) add(box, "p", paragraph);
}

bool is_number(const Cell& cell) {
  return !std::holds_alternative<std::string>(cell) &&
         !std::holds_alternative<std::monostate>(cell);
}

void add_section(pugi::xml_node body, const Section& section) {
  constexpr std::size_t most_open_rows = 30;
  constexpr std::size_t most_unbroken_letters = 48;
  const Table table = without_empty_columns(section.table);
  const pugi::xml_node details = add(body, "details");
  if (table.rows.size() <= most_open_rows) with(details, "open", "");
  add(details, "summary", section.title);
  if (!section.note.empty()) add(details, "p", section.note);
  const pugi::xml_node grid = add(with(add(details, "div"), "class", "scroll"), "table");
  const pugi::xml_node header = add(grid, "tr");
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    std::string name = table.columns[i];
    std::ranges::replace(name, '_', ' ');
    const pugi::xml_node heading = add(header, "th", name);
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return is_number(row[i]); }))
      with(heading, "class", "number");
  }
  for (const auto& row : table.rows) {
    const pugi::xml_node line = add(grid, "tr");
    for (const Cell& cell : row) {
      const std::string text = std::holds_alternative<double>(cell)
                                   ? rounded(std::get<double>(cell), 4)
                                   : text_of(cell, 4);
      const pugi::xml_node element = add(line, "td", text);
      if (is_number(cell))
        with(element, "class", "number");
      else if (text.size() > most_unbroken_letters)
        with(element, "class", "long");
    }
  }
}

}  // namespace

std::string html_of(const Page& page) {
  pugi::xml_document document;
  const pugi::xml_node title = add(document.root(), "title", page.title);
  const pugi::xml_node body = add(document.root(), "main");
  add(body, "h1", page.title);
  add_paragraphs(body, "alerts", page.alerts);
  add_paragraphs(body, "summary", page.summary);
  const pugi::xml_node charts = with(add(body, "div"), "id", "charts");
  for (const Chart& chart : page.charts) {
    const pugi::xml_node figure = with(add(charts, "figure"), "id", chart.id());
    with(draw(figure, chart, wide_pixels), "class", "wide");
    with(draw(figure, chart, narrow_pixels), "class", "narrow");
    add(figure, "button", "Save SVG");
  }
  if (!page.warnings.empty()) {
    const pugi::xml_node details = with(with(add(body, "details"), "id", "warnings"), "open", "");
    add(details, "summary", counted(std::ssize(page.warnings), "warning"));
    const pugi::xml_node list = add(details, "ul");
    for (const std::string& warning : page.warnings) add(list, "li", warning);
  }
  for (const Section& section : page.sections) {
    if (!section.table.rows.empty()) add_section(body, section);
  }
  return sealed(fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<!-- {} -->\n"
      "<meta name=\"viewport\" content=\"width=device-width, "
      "initial-scale=1\">\n{}\n<style>\n{}</style>\n{}\n"
      "<div id=\"tooltip\" hidden></div>\n<script>\n{}</script>\n",
      blank_checksum, markup_of(title), &orrery_page_css[0], markup_of(body), &orrery_page_js[0]));
}

}  // namespace orrery::cli::report
