#include "Support/Options.h"

#include "Expectations.h"

#include <map>

namespace tornado {
namespace {

using Environment = std::map<std::string, const char *>;

Options parse(Environment environment) {
  return Options::parse([&](const char *name) { return environment[name]; });
}

testing::AssertionResult rejects(const Environment &environment,
                                 std::string_view words) {
  return throws<Error>(words, [&] { parse(environment); });
}

TEST(Options, UnsetAndEmptyMeanTheDefaults) {
  const Environment empty{{"TORNADO_BACKEND", ""},
                          {"TORNADO_DEVICE", ""},
                          {"TORNADO_FALLBACK", ""},
                          {"TORNADO_PRINT_KERNEL", ""}};
  for (const Options &options : {parse({}), parse(empty)}) {
    EXPECT_FALSE(options.backend);
    EXPECT_FALSE(options.device);
    EXPECT_EQ(options.fallback, FallbackPolicy::Warn);
    EXPECT_FALSE(options.printBytecodes || options.printKernel ||
                 options.threadInfo);
  }
}

TEST(Options, ReadsTheBackend) {
  EXPECT_EQ(parse({{"TORNADO_BACKEND", "opencl"}}).backend, Backend::OpenCL);
  EXPECT_EQ(parse({{"TORNADO_BACKEND", "ptx"}}).backend, Backend::PTX);
}

TEST(Options, ReadsEachFallbackPolicy) {
  for (const auto &[word, policy] : {std::pair("warn", FallbackPolicy::Warn),
                                     {"silent", FallbackPolicy::Silent},
                                     {"error", FallbackPolicy::Error}})
    EXPECT_EQ(parse({{"TORNADO_FALLBACK", word}}).fallback, policy);
}

TEST(Options, ReadsEachSwitch) {
  for (const auto &[name, member] :
       {std::pair("TORNADO_PRINT_BYTECODES", &Options::printBytecodes),
        {"TORNADO_PRINT_KERNEL", &Options::printKernel},
        {"TORNADO_SUMMARY", &Options::summary},
        {"TORNADO_THREAD_INFO", &Options::threadInfo}}) {
    EXPECT_TRUE(parse({{name, "1"}}).*member) << name;
    EXPECT_FALSE(parse({{name, "0"}}).*member) << name;
  }
}

TEST(Options, AForcedVariantIsAWholeNumber) {
  EXPECT_FALSE(parse({}).variant);
  EXPECT_EQ(parse({{"TORNADO_VARIANT", "0"}}).variant, 0U);
  for (const char *text : {"-1", "1.5", "tiled"})
    EXPECT_TRUE(rejects({{"TORNADO_VARIANT", text}},
                        concat("is '", text, "'; use a whole number")));
}

TEST(Options, ADeviceIdSelectsItsBackend) {
  const Options options = parse({{"TORNADO_DEVICE", "1:12"}});
  EXPECT_EQ(options.device, (DeviceId{Backend::PTX, 12}));
}

TEST(Options, PlacedNamesMayHoldCommasAndEqualsSigns) {
  EXPECT_EQ(parse({{"TORNADO_PLACEMENT", "a,b=c.t=0:1,g=1:0"}}).placements,
            (decltype(Options::placements){{"a,b=c.t", {Backend::OpenCL, 1}},
                                           {"g", {Backend::PTX, 0}}}));
}

TEST(Options, RejectsMalformedPlacements) {
  for (const char *list : {"g", "g=", "=0:0", "g=gpu", "g=0:0,h", ","})
    EXPECT_TRUE(rejects({{"TORNADO_PLACEMENT", list}},
                        concat("is '", list, "'; use graph=ID")));
}

TEST(Options, AProfileFileTurnsTheProfilerOn) {
  EXPECT_FALSE(parse({}).profiler);
  EXPECT_EQ(parse({{"TORNADO_PROFILE_FILE", "p"}}).profiler,
            ProfilerMode::Silent);
  EXPECT_TRUE(
      rejects({{"TORNADO_PROFILER", "loud"}}, "one of console, silent"));
}

TEST(Options, AWrongWordIsQuotedWithTheValidOnes) {
  EXPECT_TRUE(rejects({{"TORNADO_BACKEND", "cuda"}},
                      "TORNADO_BACKEND is 'cuda'; use one of opencl, ptx"));
  EXPECT_TRUE(rejects({{"TORNADO_FALLBACK", "no"}}, "warn, silent, error"));
  EXPECT_TRUE(rejects({{"TORNADO_THREAD_INFO", "yes"}}, "one of 0, 1"));
}

TEST(Options, RejectsMalformedDeviceIds) {
  for (const char *id :
       {"0", "0:", ":0", "2:0", "0:-1", "0:1x", "0: 1", "gpu", "0:99999999999"})
    EXPECT_TRUE(rejects({{"TORNADO_DEVICE", id}},
                        concat("is '", id, "'; use backend:device")));
}

TEST(Options, RejectsADeviceOfTheOtherBackend) {
  EXPECT_TRUE(rejects({{"TORNADO_BACKEND", "ptx"}, {"TORNADO_DEVICE", "0:0"}},
                      "a device of the PTX back end"));
}

} // namespace
} // namespace tornado
