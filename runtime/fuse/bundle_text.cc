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
// They become `size_t` in the caller's own text, where a conversion back to `int` cancels that.
constexpr const char* kWorkItemFunctions = R"(
typedef struct { int x, y, z; } clweave_axes;
typedef struct {
  clweave_axes id, size, offset, local_size, local_id, group_id, global_id;
  int dimensions;
} clweave_item_t;
#define CLWEAVE_INLINE static __attribute__((always_inline))
CLWEAVE_INLINE int clweave_along(const clweave_axes all, uint axis, int beyond) {
  return axis == 0 ? all.x : axis == 1 ? all.y : axis == 2 ? all.z : beyond;
}
CLWEAVE_INLINE int clweave_linear(const clweave_axes id, const clweave_axes size) {
  return id.x + size.x * (id.y + size.y * id.z);
}
CLWEAVE_INLINE int clweave_groups(const clweave_item_t i, uint axis) {
  return clweave_along(i.size, axis, 1) / clweave_along(i.local_size, axis, 1);
}
#define clweave_get_global_id(i, axis) ((size_t)clweave_along(i.global_id, axis, 0))
#define clweave_get_global_size(i, axis) ((size_t)clweave_along(i.size, axis, 1))
#define clweave_get_global_offset(i, axis) ((size_t)clweave_along(i.offset, axis, 0))
#define clweave_get_local_size(i, axis) ((size_t)clweave_along(i.local_size, axis, 1))
#define clweave_get_enqueued_local_size clweave_get_local_size
#define clweave_get_local_id(i, axis) ((size_t)clweave_along(i.local_id, axis, 0))
#define clweave_get_group_id(i, axis) ((size_t)clweave_along(i.group_id, axis, 0))
#define clweave_get_num_groups(i, axis) ((size_t)clweave_groups(i, axis))
#define clweave_get_work_dim(i) ((uint)i.dimensions)
#define clweave_get_global_linear_id(i) ((size_t)clweave_linear(i.id, i.size))
#define clweave_get_local_linear_id(i) ((size_t)clweave_linear(i.local_id, i.local_size))
CLWEAVE_INLINE clweave_axes clweave_split(uint n, uint x, uint y, int axes) {
  const clweave_axes id = {axes == 1 ? n : n % x, axes == 1 ? 0 : axes == 2 ? n / x : n / x % y,
                           axes == 3 ? n / x / y : 0};
  return id;
}
)";

constexpr const char* kBarrier = "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);\n";
constexpr std::array kAxes{"x", "y", "z"};

// Writes the code for one variant's rows. No value that user code can see is a literal: the
// compiler would fold it, and may then round otherwise.
class Case {
 public:
  Case(std::ostream& text, const Variant& variant, const std::string& prefix,
       const BundleText& bundle)
      : text_(text), variant_(variant), prefix_(prefix) {
    const std::size_t range_at = take(variant.has_live_range ? 1 : variant.range_words());
    for (std::size_t index = 0; index < variant.range_words(); ++index) {
      range_.push_back(read(range_at, index, variant.has_live_range));
    }
    std::vector<std::string> arguments{"item"};
    for (const Variant::Argument& argument : variant.arguments) {
      arguments.push_back(decode(argument, "argument" + to_string(arguments.size())));
    }
    call_ = prefix + variant.kernel->name() + '(' + boost::join(arguments, ", ") + ");\n";

    for (std::size_t load = 1; load * kWordsPerLoad < next_word_; ++load) {
      text << "const uint4 load" << load << " = row[" << load << "];\n";
    }
    text << reads_.str() << "clweave_item_t item = {{0, 0, 0}, {1, 1, 1}, {0, 0, 0}, {1, 1, 1}};\n";
    if (bundle.group_size == 1 && !variant.kernel->cooperates) {
      write_plain_loops();
      return;
    }
    // On a GPU, items that are done early decode the next row while they wait. PoCL needs a barrier
    // between a kernel's last branch and the end of the case, or all items take item 0's way.
    if (!bundle.is_for_cpu) text << kBarrier;
    variant.kernel->cooperates ? write_one_group() : write_shared_loop(bundle.group_size);
    if (bundle.is_for_cpu) text << kBarrier;
  }

 private:
  std::size_t take(std::size_t words) { return std::exchange(next_word_, next_word_ + words); }

  static std::string word(std::size_t at) {
    return "load" + to_string(at / kWordsPerLoad) + ".s" + to_string(at % kWordsPerLoad);
  }

  std::string read(std::size_t at, std::size_t index, bool is_live) {
    if (!is_live) return word(at + index);
    std::string name = "live" + to_string(at) + '_' + to_string(index);
    reads_ << "const uint " << name << " = live[" << word(at) << " + " << index << "];\n";
    return name;
  }

  std::string decode(const Variant::Argument& argument, const std::string& name) {
    const std::string type = isolated_type(*variant_.kernel, prefix_, argument.type_name);
    switch (argument.passing) {
      case Passing::value: {
        const std::size_t at = take(argument.is_live ? 1 : argument.words);
        values_ << "const union { uint words[" << argument.words << "]; " << type << " value; } "
                << name << " = {{";
        for (std::size_t index = 0; index < argument.words; ++index) {
          values_ << read(at, index, argument.is_live) << " ^ nought,";
        }
        values_ << "}};\n";
        return name + ".value";
      }
      case Passing::pointer:
      case Passing::loaded_value: {
        const std::size_t at = take(2);
        const std::string offset = read(at + 1, 0, argument.is_live);
        reads_ << "__global char* const " << name << " = buffers[" << word(at) << "] + " << offset
               << ";\n";
        const std::string address = '(' + name + (variant_.mixes_types ? " + nought)" : ")");
        return argument.passing == Passing::pointer ? "(__global void*)" + address
                                                    : "*(__global " + type + "*)" + address;
      }
      case Passing::local_pointer:
        return "(__local void*)((__local char*)tiles + " + word(take(1)) + ')';
      case Passing::placeholder:
        return "(__global void*)table";
      default:
        return "0";
    }
  }

  // Everything that user code can see passes through `nought`, which is zero.
  void write_values(const char* nought) {
    text_ << "const uint nought = " << nought << ";\n";
    const std::array fields{"size", "offset", "local_size"};
    for (std::size_t index = 0; index < std::min(range_.size(), 3 * variant_.axes); ++index) {
      text_ << "item." << fields[index / variant_.axes] << '.' << kAxes[index % variant_.axes]
            << " = " << range_[index] << " ^ nought;\n";
    }
    text_ << "item.dimensions = "
          << (variant_.has_live_range ? range_.back() : to_string(variant_.axes)) << ";\n"
          << values_.str();
  }

  void write_call() {
    for (std::size_t axis = 0; axis < variant_.axes; ++axis) {
      text_ << "item.global_id." << kAxes[axis] << " = (int)" << range_[variant_.axes + axis]
            << " + item.id." << kAxes[axis] << ";\n";
    }
    text_ << call_;
  }

  void write_call_from_global_id() {
    for (std::size_t axis = 0; axis < variant_.axes && variant_.kernel->sees_groups; ++axis) {
      const std::string a = kAxes[axis];
      text_ << "item.group_id." << a << " = (uint)item.id." << a << " / item.local_size." << a
            << "; item.local_id." << a << " = (uint)item.id." << a << " % item.local_size." << a
            << ";\n";
    }
    write_call();
  }

  void write_one_group() {
    write_values("0");
    text_ << "item.local_id = clweave_split(self, item.local_size.x, item.local_size.y, "
          << variant_.axes << ");\nitem.group_id = clweave_split(part, item.size.x / "
          << "item.local_size.x, item.size.y / item.local_size.y, " << variant_.axes << ");\n";
    for (std::size_t axis = 0; axis < variant_.axes; ++axis) {
      const std::string a = kAxes[axis];
      text_ << "item.id." << a << " = item.group_id." << a << " * item.local_size." << a
            << " + item.local_id." << a << ";\n";
    }
    write_call();
  }

  // As a CPU driver's own loops over a work-group.
  void write_plain_loops() {
    write_values("0");
    for (std::size_t axis = variant_.axes; axis-- != 0;) {
      const std::string a = kAxes[axis];
      text_ << "for (item.id." << a << " = 0; item.id." << a << " < item.size." << a
            << "; ++item.id." << a << ")\n";
    }
    text_ << "{\n";
    write_call_from_global_id();
    text_ << "}\n";
  }

  // Nothing may seem the same for each item. A product that left the loop could no longer be
  // contracted with the sum that follows it, as it is in the kernel alone.
  void write_shared_loop(std::size_t group_size) {
    text_ << "const int count = " << range_[0];
    for (std::size_t axis = 1; axis < variant_.axes; ++axis) text_ << " * " << range_[axis];
    text_ << ";\n#pragma unroll 1\nfor (int n = part * " << group_size
          << " + self; n < count; n += parts * " << group_size << ") {\n";
    write_values("n & zero");
    text_ << "item.id = clweave_split(n, item.size.x, item.size.y, " << variant_.axes << ");\n";
    write_call_from_global_id();
    text_ << "}\n";
  }

  std::ostream& text_;
  const Variant& variant_;
  const std::string& prefix_;
  std::size_t next_word_ = 1;
  std::vector<std::string> range_;
  std::ostringstream reads_;
  std::ostringstream values_;
  std::string call_;
};

void write_head(std::ostream& text, const BundleText& bundle, const std::string& name) {
  const std::size_t live_arguments = bundle.live_words / kLiveWordsPerArgument;
  text << "__attribute__((reqd_work_group_size(" << bundle.group_size << ", 1, 1)))\n__kernel void "
       << name << "(__global const uint4* table";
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
  if (group_size != 1) text << kBarrier;
  // The table is never a slice, so its offset is a zero that the compiler cannot know.
  text << "const uint4 own = table[get_group_id(0)];\n"
       << "const int last = own.s1, part = own.s2, parts = own.s3, zero = table_offset;\n"
       << "__global const uint* const steps = (__global const uint*)table;\n"
       << "uint next = steps[own.s0];\nuint4 next_load = table[next];\n"
       << "#pragma unroll 1\nfor (int step = own.s0; step < last; ++step) {\n"
       << "__global const uint4* const row = table + next;\nconst uint4 load0 = next_load;\n"
       << "next = steps[step + 1];\nnext_load = table[next];\n";
  text << "switch (load0.s0) {\n";
  for (std::size_t index = 0; index < variants.size(); ++index) {
    text << (index + 1 == variants.size() ? "default" : "case " + to_string(index)) << ": {\n";
    const Case written(text, variants[index], prefixes[variants[index].kernel], *this);
    text << "} break;\n";
  }
  text << "}\n}\n}\n";
  return text.str();
}

}  // namespace clweave::fuse
