#pragma once

#include <unistd.h>

#include <fmt/format.h>

#include "tests/cli/answers.hpp"

namespace orrery::testing {

/// Writes reports, and looks at them in Chromium by way of look_at_page.html.
class InABrowser : public ::testing::Test {
 protected:
  void SetUp() override {
    if (run_process({.arguments = {"chromium", "--version"}}).exit_code == 127)
      GTEST_SKIP() << "chromium is not installed";
  }

  /// The words of `question` are between spaces. Returns what the command printed.
  std::string report(const std::string& question) const {
    const ProcessResult made = run_orrery(split("report " + question + " --out " + page_, ' '));
    EXPECT_EQ(made.exit_code, 0) << made.errors;
    return made.output;
  }

  nlohmann::json look(int width_pixels = 1400, bool dark = false) const {
    std::vector<std::string> browser{
        "chromium",
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--hide-scrollbars",
        "--allow-file-access-from-files",
        "--virtual-time-budget=20000",
        "--user-data-dir=" + folder_ / "profile",
        fmt::format("--blink-settings=preferredColorScheme={}", dark ? 0 : 1),
        "--dump-dom",
        fmt::format("file://{}?width={}&page={}",
                    (source_dir() / "tests/cli/look_at_page.html").string(), width_pixels, page_)};
    if (::geteuid() == 0) browser.emplace_back("--no-sandbox");
    const ProcessResult shown = run_process({.arguments = browser, .timeout_seconds = 600});
    const std::string marker = "data-seen=\"";
    const std::size_t start = shown.output.find(marker);
    if (start == std::string::npos)
      throw std::runtime_error("the page did not load: " + shown.errors);
    std::string text;
    for (std::size_t i = start + marker.size(); shown.output.at(i) != '"'; i += 2)
      text += static_cast<char>(std::stoi(shown.output.substr(i, 2), nullptr, 16));
    return nlohmann::json::parse(text);
  }

  nlohmann::json look_at(const std::string& question) const {
    report(question);
    return look();
  }

  const TemporaryFolder folder_;
  const std::string page_ = folder_ / "report.html";
};

}  // namespace orrery::testing
