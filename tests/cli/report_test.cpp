#include <unistd.h>

#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

/// Hovers over a mark and saves a chart, then puts what happened in the page.
constexpr const char* user = R"(<script>
setTimeout(() => {
  const mark = document.querySelector('.mark-rect path');
  mark.dispatchEvent(new MouseEvent('mousemove', {bubbles: true}));
  mark.dispatchEvent(new MouseEvent('mouseover', {bubbles: true}));
  document.body.dataset.tip = document.getElementById('tooltip').textContent.replaceAll('\n', '|');
  const RealBlob = Blob;
  Blob = function (parts, options) { document.body.dataset.saved = parts[0].slice(1, 4); return new RealBlob(parts, options); };
  HTMLAnchorElement.prototype.click = function () { document.body.dataset.file = this.download; };
  document.querySelector('button').click();
}, 2000);
</script>)";

TEST(Report, DrawsInABrowserAndKeepsTextAsText) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write(
      "s.toml",
      "title = '</script><img id=injected src=x>'\nworkload = 'nbody'\ndevice = 'gpu'\n"
      "bodies = 100000\nnodes = [1, 4]\n");
  const ProcessResult made =
      run_orrery({"report", "--model", "h200", scenario, "--out", folder / "report.html",
                  "--measured", (source_dir() / "calibrate/examples/h200/held-out.csv").string()});
  ASSERT_EQ(made.exit_code, 0) << made.errors;
  const std::string page =
      folder.write("used.html", read_file(folder / "report.html", 1 << 24) + user);
  std::vector<std::string> browser{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--virtual-time-budget=10000",
                                   "--user-data-dir=" + folder / "profile",
                                   "--dump-dom",
                                   "file://" + page};
  if (::geteuid() == 0) browser.emplace_back("--no-sandbox");
  const ProcessResult shown = run_process({.arguments = browser, .timeout_seconds = 600});
  if (shown.exit_code == 127) GTEST_SKIP() << "chromium is not installed";
  const std::size_t body = shown.output.find("<body");
  ASSERT_NE(body, std::string::npos) << shown.errors;
  const std::string visible = shown.output.substr(body, shown.output.find("<script", body) - body);
  const std::string state = visible.substr(0, visible.find("<header"));
  for (const char* part : {"data-drawn=", "data-tip=\"kernel|share of the time (%)",
                           "data-saved=\"svg\"", "data-file=\"scaling.svg\""}) {
    EXPECT_TRUE(contains(state, part));
  }
  for (const char* part :
       {"<h2>Scaling", "<h2>Parallel efficiency", "<h2>Predicted against measured",
        "<h2>Where the time goes", "<h2>Efficiency by task size", "<h2>Force kernel roofline",
        "<h2>Timeline", "<h2>Ping-pong probe", ">held out</text>", ">time (s)</text>",
        "<td>assumed</td>", "&lt;img id=injected"}) {
    EXPECT_NE(visible.find(part), std::string::npos) << part;
  }
  EXPECT_EQ(visible.find("<img"), std::string::npos);
  EXPECT_EQ(visible.find("NaN"), std::string::npos);
}

}  // namespace
}  // namespace orrery::testing
