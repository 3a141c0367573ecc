#include "core/config/settings.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>

#include "core/config/values.hpp"
#include "core/error.hpp"

namespace pgas::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Settings settings_with(const std::map<std::string, std::string>& variables) {
  return read_settings([&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

TEST(Sizes, FollowTheStandardsSyntax) {
  const std::map<std::string, size_t> sizes = {
      {"0", 0},           {"4096", 4096},      {"3.1M", 3250586},     {".5m", 524288},
      {"20kk", 20480},    {"2GB", 2147483648}, {"1t", 1099511627776}, {"1e3", 1000},
      {" 8 K\r\n", 8192}, {"+2k", 2048},       {"100B", 100}};
  for (const auto& [text, bytes] : sizes) EXPECT_EQ(parse_size(text), bytes) << text;
}

TEST(Sizes, ThatAreNoSizesAreRefused) {
  for (const char* text : {"", "-1", "lots", "1e30", "nan", "inf", "12x", "1,5G", "k", "0x10"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Settings, DefaultToAGrowingHeapAndMappedGlobals) {
  const Settings settings = settings_with({});
  EXPECT_EQ(settings.symmetric_size, std::nullopt);
  EXPECT_TRUE(settings.map_globals);
  EXPECT_FALSE(settings.debug);
}

TEST(Settings, TakeTheOldNameOnlyIfTheNewIsUnset) {
  EXPECT_EQ(settings_with({{"SMA_SYMMETRIC_SIZE", "1k"}}).symmetric_size, 1024U);
  EXPECT_EQ(
      settings_with({{"SMA_SYMMETRIC_SIZE", "1k"}, {"SHMEM_SYMMETRIC_SIZE", "2k"}}).symmetric_size,
      2048U);
}

TEST(Settings, OfTheStandardActEvenWhenZero) {
  EXPECT_TRUE(settings_with({{"SHMEM_DEBUG", "0"}}).debug);
}

TEST(Settings, IgnoreLetterCaseAndLineEnds) {
  EXPECT_FALSE(settings_with({{"PGAS_MAP_GLOBALS", "No\r"}}).map_globals);
}

TEST(Settings, ThatAreBadNameTheValueAndWhatIsAccepted) {
  const auto read = [] { settings_with({{"PGAS_MAP_GLOBALS", "maybe"}}); };
  EXPECT_THAT(read, ThrowsMessage<Error>(AllOf(HasSubstr("PGAS_MAP_GLOBALS"), HasSubstr("maybe"),
                                               HasSubstr("yes or no"))));
}

TEST(Settings, ThatAreSwitchesMayAlsoBeAuto) {
  const auto read = [](const char* text) {
    return settings_with({{"PGAS_VERBS_ORDERED_WRITES", text}}).verbs_ordered_writes;
  };
  EXPECT_EQ(read(" Auto"), AutoSwitch::kAuto);
  EXPECT_EQ(read("1"), AutoSwitch::kYes);
  EXPECT_EQ(read("no"), AutoSwitch::kNo);
  EXPECT_THROW(read("maybe"), Error);
}

TEST(Settings, ThatAreNumbersKeepToTheirRange) {
  const auto read = [](const char* text) {
    return settings_with({{"PGAS_VERBS_SERVICE_LEVEL", text}}).verbs_service_level;
  };
  EXPECT_EQ(read("0"), 0);
  EXPECT_EQ(read("15"), 15);
  for (const char* text : {"-1", "16", "high"}) EXPECT_THROW(read(text), Error) << text;
}

TEST(Settings, ThatAreMisspeltGetTheNearestName) {
  const std::array<const char*, 4> entries{"PGAS_TRANSPROT=auto", "PGAS_TRANSPORT=auto", "HOME=/"};
  EXPECT_THAT(misspelt_settings(entries.data()),
              ElementsAre(AllOf(HasSubstr("PGAS_TRANSPROT"), HasSubstr("mean PGAS_TRANSPORT?"))));
}

}  // namespace
}  // namespace pgas::test
