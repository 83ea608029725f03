#include "runtime/fuse/kernel_code.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/fuse/isolate.h"
#include "runtime/fuse/preprocess.h"

namespace clweave::fuse {
namespace {

using testing::HasSubstr;
using testing::Not;

Preprocessed expand(const std::string& text, const DriverMacros& driver = {}) {
  return preprocess(text, {}, driver, [](const auto&... /*names*/) { return std::nullopt; });
}

KernelCode code_of(const std::string& before, const std::string& body) {
  const Preprocessed source = expand(before + "\nkernel void k(global int* p) {\n" + body + "\n}");
  EXPECT_EQ(source.error, "");
  return {std::make_shared<const Outline>(source.tokens), "k", false};
}

TEST(Preprocess, AsksAboutNamesThatOnlyTheDriverCanDefine) {
  const std::string text =
      "#define OWN VERSION\n#if OWN > 100\nnew VERSION\n#elif defined(OTHER)\nold\n#endif";
  EXPECT_THAT(expand(text).questions, testing::UnorderedElementsAre("VERSION", "OTHER"));
  const Preprocessed answered = expand(text, {{"VERSION", "120"}, {"OTHER", std::nullopt}});
  EXPECT_THAT(answered.questions, testing::IsEmpty());
  EXPECT_EQ(answered.tokens, (Tokens{"new", "VERSION"}));
  EXPECT_THAT(expand("#include \"missing.h\"").error, HasSubstr("missing.h"));
}

TEST(Preprocess, KeepsNumbersAndPragmasWhole) {
  EXPECT_EQ(
      expand("#define N 4\n0x1.8p-3f - 1e+5h\n#pragma unroll N\n_Pragma(\"unroll\") v.s01").tokens,
      (Tokens{"0x1.8p-3f", "-", "1e+5h", "#pragma unroll 4", "#pragma unroll", "v", ".", "s01"}));
}

TEST(KernelCode, NamesWhatStopsFusion) {
  const std::vector<std::array<std::string, 3>> cases{
      {"global int total;", "total = 1;", "program-scope variable"},
      {"constant int* global pointer;", "p[0] = *pointer;", "program-scope variable"},
      {"", "static global int calls; ++calls;", "static variable"},
      {"void say(void) { printf(\"\"); }", "say();", "printf"},
      {"", "__asm__ volatile(\"nop\");", "inline assembly"},
      {"", "p[0] = sub_group_reduce_add(1);", "sub_group_reduce_add"},
      {"", "p[0] = __nvvm_read_ptx_sreg_tid_x();", "__nvvm"},
      {"", "p[0] = __LINE__;", "__LINE__"},
      {"void wait(void) { barrier(1); }", "if (p[0]) return; wait();", "return before a barrier"},
      {"float rotate(float a, float b) { return a; }", "p[0] = rotate(1u, 2u);",
       "name of a built-in"},
      {"#pragma pack(1)", "", "#pragma pack"},
      {"void f(void) {}\n#pragma OPENCL FP_CONTRACT OFF", "", "between functions"}};
  for (const auto& [before, body, obstacle] : cases) {
    EXPECT_THAT(code_of(before, body).obstacle, HasSubstr(obstacle)) << body;
  }
  EXPECT_EQ(
      code_of("global int total; void say(void) { printf(\"\"); } constant int table[] = {1};",
              "int say = table[0]; p[0] = say;")
          .obstacle,
      "");
}

TEST(KernelCode, SeesGroupsThroughHelpersAndMacros) {
  EXPECT_FALSE(code_of("int lane(void) { return get_local_id(0); }", "p[get_global_id(0)] = 1;")
                   .sees_groups);
  const KernelCode asks = code_of(
      "#define GET(x) get_##x##_id(0)\nint lane(void) { return GET(local); }", "p[0] = lane();");
  EXPECT_TRUE(asks.sees_groups);
  EXPECT_FALSE(asks.cooperates);
  const KernelCode shares = code_of("", "__local int tile[4]; local int* first = tile;");
  EXPECT_TRUE(shares.cooperates && shares.has_local_variables);
  EXPECT_FALSE(code_of("", "local int* none = 0;").has_local_variables);
}

TEST(KernelCode, TellsIndexingFromOtherUsesOfAPointer) {
  for (const char* body :
       {"p[0] += p[p[1]];", "int m = 1; m = m & p[0];", "struct { int p; } s; s.p = p[0];"}) {
    EXPECT_TRUE(code_of("", body).only_indexes(0)) << body;
  }
  for (const char* body :
       {"*p = 1;", "atomic_inc(&(p[0]));", "p += 1; p[0] = 1;", "{ int p[2]; }"}) {
    EXPECT_FALSE(code_of("", body).only_indexes(0)) << body;
  }
}

TEST(KernelCode, FindsCastsThatCouldHideAnAlias) {
  for (const char* body : {"((global float*)p)[0] = 1;", "((global float* restrict)p)[0] = 1;",
                           "((reals)p)[0] = 1;"}) {
    EXPECT_TRUE(code_of("typedef global float* reals;", body).casts_pointers) << body;
  }
  EXPECT_FALSE(code_of("", "((global int4*)p)[0] = 2 * (p[1]);").casts_pointers);
}

TEST(Isolate, RenamesWhatTheProgramDeclaresAndNoMemberOrAttribute) {
  const KernelCode code = code_of(
      "typedef struct __attribute__((packed)) tag { int x; } type; enum { x, packed = x + 1 }; "
      "typedef float (*rows)[4];"
      "void never(void) {}",
      "type t; rows r; t.x = x + packed;");
  const std::string text = isolate(code, {"own_"});
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("( ( packed ) ) own_tag {\nint x ;"),
                             HasSubstr("t . x = own_x + own_packed"), HasSubstr("( * own_rows )"),
                             Not(HasSubstr("never")), Not(HasSubstr("kernel"))));
}

}  // namespace
}  // namespace clweave::fuse
