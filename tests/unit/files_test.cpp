#include "support/folder.hpp"
#include "support/helpers.hpp"

#include <yoke/files.hpp>

#include <sys/stat.h>

namespace yoke::test {
namespace {

using namespace std::string_literals;

struct Files : testing::Test {
    [[nodiscard]] std::string contents() const { return InputFile{path}.read_all(mib); }
    [[nodiscard]] auto count() const { return std::distance(std::filesystem::directory_iterator{folder.path()}, {}); }

    TemporaryFolder folder;
    std::filesystem::path path = folder.path() / "file";
};

TEST_F(Files, AreReplacedOnlyByTheCommit) {
    write_cache_file(path, "old");
    OutputFile{path}.write("abandoned");
    EXPECT_EQ(count(), 1);

    OutputFile file{path};
    std::string expected;
    for (const std::size_t size : {std::size_t{1}, 60 * kib, 10 * kib, 200 * kib, std::size_t{0}, std::size_t{3}}) {
        const std::string piece(size, static_cast<char>('a' + size % 26));
        file.write(piece);
        expected += piece;
    }
    EXPECT_EQ(contents(), "old");
    file.commit();
    EXPECT_EQ(contents(), expected);
    EXPECT_EQ(count(), 1);
}

TEST_F(Files, StayInTheFolderThatWasCurrentWhenTheyWereOpened) {
    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(folder.path());
    OutputFile file{path.filename()};
    std::filesystem::current_path(before);
    file.write("text");
    file.commit();
    EXPECT_EQ(contents(), "text");
}

TEST_F(Files, OfACacheNeverWaitForAPipe) {
    ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
    EXPECT_TRUE(throws<FileError>([&] { std::ignore = InputFile::regular(path); }, {"not a regular file"}));
    write_cache_file(path, "text");
    EXPECT_EQ(contents(), "text");
}

TEST_F(Files, PastTheLimitAreRefused) {
    write_cache_file(path, "12345");
    EXPECT_EQ(InputFile{path}.read_all(5), "12345");
    EXPECT_TRUE(throws<FileError>([&] { std::ignore = InputFile{path}.read_all(4); }, {"limit of 4 bytes"}));
    EXPECT_TRUE(throws<FileError>([] { std::ignore = InputFile{"/dev/zero"}.read_all(mib); }, {"limit"}));
}

TEST_F(Files, ThatAreNotPlainTextAreNamed) {
    EXPECT_EQ(as_text("\xEF\xBB\xBF{}", path), "{}");
    for (const std::string& wide : {"\xFF\xFE{\0"s, "{\0}\0"s, "\0{\0}"s, "\0\0\0{"s}) {
        EXPECT_TRUE(throws<FileError>([&] { std::ignore = as_text(wide, path); }, {"UTF-16"}));
    }
    EXPECT_TRUE(throws<FileError>([&] { std::ignore = as_text("\x1F\x8B\x08\0\0"s, path); }, {"file:1: ", "gzip"}));
}

} // namespace
} // namespace yoke::test
