// The page, in headless Chromium.

#include "support.hpp"

namespace yoke::test {
namespace {

class Page : public InFolder {
protected:
    Page() {
        Sketch sketch;
        sketch.rank(2, 1).handle(500).copy(0, 1, 0, 0, 1000);
        sketch.task(hostile_name, 0, 0, 1000, 10'000).task("kernel", 2, 0, 1000, 2000, R"(,"data":[0],"modes":"r")");
        for (int task = 0; task < 80; ++task) sketch.task("brief", 1, 0, 2000 + task, 2000.5 + task);
        const std::string end = R"({"ph":"M","name":"end")";
        const std::string use = R"({"ph":"C","cat":"memory","id":1,"pid":0,"ts":5,"args":{"bytes":800}},)";
        write("<i>&amp;.json",
              replaced(replaced(sketch.text(), end, use + end), R"("lost_tasks":0)", R"("lost_tasks":7)"));
    }

    [[nodiscard]] std::string checked_with(const std::string& options) const {
        return shell("yoke report '<i>&amp;.json' -o page.html >/dev/null && '" YOKE_TESTS
                     "/support/browse' '" YOKE_CHROMIUM "' page.html '" YOKE_TESTS "/integration/cli/page_checks.js' " +
                     options)
            .text;
    }
};

TEST_F(Page, WorksWideAndLight) {
    EXPECT_EQ(checked_with("1280"), "checked in light\n");
}

TEST_F(Page, WorksNarrowAndDarkOnAFineScreen) {
    EXPECT_EQ(checked_with("500 --blink-settings=preferredColorScheme=0 --force-device-scale-factor=2"),
              "checked in dark\n");
}

} // namespace
} // namespace yoke::test
