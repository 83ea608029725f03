#include "runtime/fuse/bundle_text.h"

#include <boost/algorithm/string/join.hpp>

#include <array>
#include <map>
#include <sstream>
#include <utility>

#include "runtime/fuse/isolate.h"

namespace clweave::fuse {
namespace {

using std::to_string;

// Ids are signed, so that a compiler may take them never to wrap, and vectorise a loop over them.
constexpr const char* kWorkItemFunctions = R"(
typedef uint __attribute__((may_alias)) clweave_word;
typedef struct { int x, y, z; } clweave_axes;
typedef struct {
  clweave_axes id, size, offset, local_size, local_id, group_id;
  int dimensions;
} clweave_item_t;
#define CLWEAVE_INLINE static __attribute__((always_inline))
#define CLWEAVE_AXIS(name, value, beyond) \
  CLWEAVE_INLINE size_t clweave_get_##name(const clweave_item_t i, uint axis) { \
    return axis == 0 ? value(x) : axis == 1 ? value(y) : axis == 2 ? value(z) : beyond; }
#define CLWEAVE_ID(a) i.offset.a + i.id.a
#define CLWEAVE_SIZE(a) i.size.a
#define CLWEAVE_OFFSET(a) i.offset.a
#define CLWEAVE_LOCAL_SIZE(a) i.local_size.a
#define CLWEAVE_LOCAL_ID(a) i.local_id.a
#define CLWEAVE_GROUP_ID(a) i.group_id.a
#define CLWEAVE_GROUPS(a) i.size.a / i.local_size.a
CLWEAVE_AXIS(global_id, CLWEAVE_ID, 0)
CLWEAVE_AXIS(global_size, CLWEAVE_SIZE, 1)
CLWEAVE_AXIS(global_offset, CLWEAVE_OFFSET, 0)
CLWEAVE_AXIS(local_size, CLWEAVE_LOCAL_SIZE, 1)
CLWEAVE_AXIS(enqueued_local_size, CLWEAVE_LOCAL_SIZE, 1)
CLWEAVE_AXIS(local_id, CLWEAVE_LOCAL_ID, 0)
CLWEAVE_AXIS(group_id, CLWEAVE_GROUP_ID, 0)
CLWEAVE_AXIS(num_groups, CLWEAVE_GROUPS, 1)
CLWEAVE_INLINE uint clweave_get_work_dim(const clweave_item_t i) { return i.dimensions; }
CLWEAVE_INLINE size_t clweave_get_global_linear_id(const clweave_item_t i) {
  return i.id.x + i.size.x * (i.id.y + i.size.y * i.id.z);
}
CLWEAVE_INLINE size_t clweave_get_local_linear_id(const clweave_item_t i) {
  return i.local_id.x + i.local_size.x * (i.local_id.y + i.local_size.y * i.local_id.z);
}
CLWEAVE_INLINE clweave_axes clweave_split(uint n, uint x, uint y, int axes) {
  const clweave_axes id = {axes == 1 ? n : n % x, axes == 1 ? 0 : axes == 2 ? n / x : n / x % y,
                           axes == 3 ? n / x / y : 0};
  return id;
}
)";

constexpr std::array kAxes{"x", "y", "z"};

// Writes the code for one variant's rows. No value that user code can see is a literal: the
// compiler would fold it, and may then round otherwise.
class Case {
 public:
  Case(std::ostream& text, const Variant& variant, const std::string& prefix,
       std::size_t group_size)
      : text_(text), variant_(variant), prefix_(prefix) {
    const std::size_t range_at = take(variant.has_live_range ? 1 : variant.range_words());
    for (std::size_t index = 0; index < variant.range_words(); ++index) {
      range_.push_back("(int)" + word(range_at, index, variant.has_live_range));
    }
    std::vector<std::string> arguments{"item"};
    for (const Variant::Argument& argument : variant.arguments) {
      arguments.push_back(decode(argument, "argument" + to_string(arguments.size())));
    }
    call_ = prefix + variant.kernel->name() + '(' + boost::join(arguments, ", ") + ");\n";

    text << "clweave_item_t item = {{0, 0, 0}, {1, 1, 1}, {0, 0, 0}, {1, 1, 1}};\n";
    if (variant.kernel->cooperates) {
      write_one_group();
    } else if (group_size == 1) {
      write_plain_loops();
    } else {
      write_shared_loop(group_size);
    }
  }

 private:
  std::size_t take(std::size_t words) { return std::exchange(next_word_, next_word_ + words); }

  static std::string word(std::size_t at, std::size_t index, bool is_live) {
    if (is_live) return "live[row[" + to_string(at) + "] + " + to_string(index) + ']';
    return "row[" + to_string(at + index) + ']';
  }

  std::string decode(const Variant::Argument& argument, const std::string& name) {
    const std::string type = isolated_type(*variant_.kernel, prefix_, argument.type_name);
    switch (argument.passing) {
      case Passing::value: {
        const std::size_t at = take(argument.is_live ? 1 : argument.words);
        values_ << "const union { uint words[" << argument.words << "]; " << type << " value; } "
                << name << " = {{";
        for (std::size_t index = 0; index < argument.words; ++index) {
          values_ << word(at, index, argument.is_live) << ',';
        }
        values_ << "}};\n";
        return name + ".value";
      }
      case Passing::pointer:
      case Passing::loaded_value: {
        const std::size_t at = take(2);
        text_ << "__global void* const " << name << " = buffers[row[" << at << "]] + "
              << word(at + 1, 0, argument.is_live) << ";\n";
        return argument.passing == Passing::pointer ? name : "*(__global " + type + "*)" + name;
      }
      case Passing::local_pointer:
        return "(__local void*)((__local char*)tiles + row[" + to_string(take(1)) + "])";
      case Passing::placeholder:
        return "(__global void*)table";
      default:
        return "0";
    }
  }

  [[nodiscard]] const std::string& size(std::size_t axis) const { return range_[3 * axis]; }

  void write_values() {
    for (std::size_t axis = 0; axis < variant_.axes; ++axis) {
      text_ << "item.size." << kAxes[axis] << " = " << size(axis) << "; item.offset." << kAxes[axis]
            << " = " << range_[3 * axis + 1] << "; item.local_size." << kAxes[axis] << " = "
            << range_[3 * axis + 2] << ";\n";
    }
    text_ << "item.dimensions = " << range_.back() << ";\n" << values_.str();
  }

  void write_call_from_global_id() {
    for (std::size_t axis = 0; axis < variant_.axes && variant_.kernel->sees_groups; ++axis) {
      const std::string a = kAxes[axis];
      text_ << "item.group_id." << a << " = (uint)item.id." << a << " / item.local_size." << a
            << "; item.local_id." << a << " = (uint)item.id." << a << " % item.local_size." << a
            << ";\n";
    }
    text_ << call_;
  }

  void write_one_group() {
    write_values();
    text_ << "item.local_id = clweave_split(self, item.local_size.x, item.local_size.y, "
          << variant_.axes << ");\nitem.group_id = clweave_split(part, item.size.x / "
          << "item.local_size.x, item.size.y / item.local_size.y, " << variant_.axes << ");\n";
    for (std::size_t axis = 0; axis < variant_.axes; ++axis) {
      const std::string a = kAxes[axis];
      text_ << "item.id." << a << " = item.group_id." << a << " * item.local_size." << a
            << " + item.local_id." << a << ";\n";
    }
    text_ << call_;
  }

  void write_plain_loops() {
    write_values();
    for (std::size_t axis = variant_.axes; axis-- != 0;) {
      const std::string a = kAxes[axis];
      text_ << "for (item.id." << a << " = 0; item.id." << a << " < item.size." << a
            << "; ++item.id." << a << ")\n";
    }
    text_ << "{\n";
    write_call_from_global_id();
    text_ << "}\n";
  }

  // Values are read anew for each item. A product of two that left the loop could no longer be
  // contracted with the sum that follows it, as it is in the kernel alone.
  void write_shared_loop(std::size_t group_size) {
    text_ << "const int count = " << size(0);
    for (std::size_t axis = 1; axis < variant_.axes; ++axis) text_ << " * " << size(axis);
    text_ << ";\nfor (int n = part * " << group_size << " + self; n < count; n += parts * "
          << group_size << ") {\n";
    write_values();
    text_ << "item.id = clweave_split(n, item.size.x, item.size.y, " << variant_.axes << ");\n";
    write_call_from_global_id();
    text_ << "}\n";
  }

  std::ostream& text_;
  const Variant& variant_;
  const std::string& prefix_;
  std::size_t next_word_ = 1;
  std::vector<std::string> range_;
  std::ostringstream values_;
  std::string call_;
};

void write_head(std::ostream& text, const BundleText& bundle, const std::string& name) {
  const std::size_t live_arguments = bundle.live_words / kLiveWordsPerArgument;
  text << "__attribute__((reqd_work_group_size(" << bundle.group_size << ", 1, 1)))\n__kernel void "
       << name << "(__global const uint* words";
  for (std::size_t index = 0; index < live_arguments; ++index) text << ", uint16 live" << index;
  text << ", __local long16* tiles";
  for (std::size_t index = 0; index < bundle.buffers; ++index)
    text << ", __global char* b" << index;
  text << ", ulong table_offset";
  for (std::size_t index = 0; index < bundle.buffers; ++index) text << ", ulong offset" << index;

  // Private arrays with a variable index would be in slow memory on a GPU, once for each item.
  const char* space = bundle.group_size == 1 ? "__private" : "__local";
  text << ") {\n__global char* " << space << " buffers[" << bundle.buffers << "];\n"
       << space << " uint live[" << bundle.live_words + 1 << "];\n"
       << "const int self = get_local_id(0);\nif (self == 0) {\n";
  for (std::size_t index = 0; index < bundle.buffers; ++index) {
    text << "buffers[" << index << "] = b" << index << " + offset" << index << ";\n";
  }
  for (std::size_t index = 0; index < live_arguments; ++index) {
    text << "vstore16(live" << index << ", " << index << ", live);\n";
  }
  text << "}\n";
}

}  // namespace

std::string BundleText::write(const std::string& name) const {
  std::ostringstream text;
  text << kWorkItemFunctions;
  std::map<const KernelCode*, std::string> prefixes;
  for (const Variant& variant : variants) {
    const auto [prefix, is_new] =
        prefixes.try_emplace(variant.kernel, name + '_' + to_string(prefixes.size()) + '_');
    if (is_new) text << isolate(*variant.kernel, {prefix->second, /*restates_ids=*/true});
  }
  write_head(text, *this, name);
  text << "__global const clweave_word* const table = (__global const clweave_word*)words;\n"
       << "__global const clweave_word* const own = table + " << kWordsPerGroup
       << " * get_group_id(0);\n"
       << "const int last = own[1], part = own[2], parts = own[3];\n"
       << "for (int step = own[0]; step < last; ++step) {\n"
       << "__global const clweave_word* const row = table + table[step];\n";
  if (group_size != 1) text << "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);\n";
  text << "switch (row[0]) {\n";
  for (std::size_t index = 0; index < variants.size(); ++index) {
    text << (index + 1 == variants.size() ? "default" : "case " + to_string(index)) << ": {\n";
    Case(text, variants[index], prefixes[variants[index].kernel], group_size);
    text << "} break;\n";
  }
  text << "}\n}\n}\n";
  return text.str();
}

}  // namespace clweave::fuse
