#include "Launch/DiskCache.h"

#include <gtest/gtest.h>

#include <fstream>
#include <unistd.h>

namespace tornado {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(cache.isWritable()); }
  void TearDown() override { fs::remove_all(folder); }

  fs::path onlyFile() const { return fs::directory_iterator(folder)->path(); }

  const fs::path folder =
      fs::temp_directory_path() / ("tornado-cache-" + std::to_string(getpid()));
  const DiskCache cache{folder, 3500};
};

TEST_F(DiskCacheTest, GivesBackAnyBytesUnderTheirOwnKey) {
  const std::string value("a\0b", 3);
  cache.store("key", value);
  EXPECT_EQ(cache.load("key"), value);
  EXPECT_EQ(cache.load("ke"), std::nullopt);
}

TEST_F(DiskCacheTest, IgnoresAFileThatIsCutOrThatOthersMayWrite) {
  cache.store("key", "value");
  fs::resize_file(onlyFile(), fs::file_size(onlyFile()) - 1);
  EXPECT_EQ(cache.load("key"), std::nullopt);
  cache.store("key", "value");
  EXPECT_EQ(cache.load("key"), "value");
  fs::permissions(onlyFile(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST_F(DiskCacheTest, DropsWhatWasUsedLongestAgoAndNothingForeign) {
  const std::string value(1000, 'x');
  std::ofstream(folder / "notes.txt") << std::string(5000, 'n');
  for (const char *key : {"a", "b", "c"})
    cache.store(key, value);
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
  ASSERT_TRUE(cache.load("a") && cache.load("c"));
  cache.store("d", value);
  EXPECT_FALSE(cache.load("b"));
  EXPECT_TRUE(cache.load("a") && cache.load("c") && cache.load("d"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

} // namespace
} // namespace tornado
