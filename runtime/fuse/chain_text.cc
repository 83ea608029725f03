#include "runtime/fuse/chain_text.h"

#include <boost/algorithm/string/join.hpp>

#include <map>
#include <sstream>
#include <utility>

#include "runtime/fuse/isolate.h"

namespace clweave::fuse {
namespace {

using std::to_string;

std::string type_with_alignment(std::size_t bytes) {
  if (bytes <= 2) return bytes == 1 ? "uchar" : "ushort";
  if (bytes <= 8) return bytes == 4 ? "uint" : "ulong";
  return "ulong" + to_string(std::min<std::size_t>(bytes / 8, 16));
}

// An item's own elements are all that it may index, so the index only has to tell them apart.
IndexRewrite within_item(std::size_t elements, bool has_one_dimension) {
  if (elements == 1) return {"((void)(", "), 0)"};
  // Compilers fold a difference, which then leaves the elements in registers.
  if (has_one_dimension) {
    return {"(uint)(",
            ") - (uint)(get_global_id(0) - get_global_offset(0)) * " + to_string(elements) + "u"};
  }
  return {"(size_t)(", ") % " + to_string(elements)};
}

class Writer {
 public:
  Writer(const ChainText& chain, const std::string& name) : chain_(chain), name_(name) {
    for (const ChainText::Call& call : chain.calls) prefixes_.push_back(copy_callee(call));
    write_head();
    for (std::size_t index = 0; index < chain.variables.size(); ++index) {
      const ChainText::Variable& variable = chain.variables[index];
      text << "  " << spelling(variable.type) << " clweave_v" << index << '[' << variable.count
           << "] = {};\n";
    }
    for (std::size_t index = 0; index < chain.calls.size(); ++index) {
      std::vector<std::string> arguments;
      for (const auto& argument : chain.calls[index].arguments) {
        arguments.push_back(expression(index, argument));
      }
      text << "  " << prefixes_[index] << chain.calls[index].kernel->name() << '('
           << boost::join(arguments, ", ") << ");\n";
    }
    text << "}\n";
  }

  std::ostringstream text;

 private:
  std::string copy_callee(const ChainText::Call& call) {
    Isolation isolation{name_ + '_' + to_string(copies_.size()) + '_'};
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      if (const std::size_t elements = call.arguments[index].private_elements; elements != 0) {
        isolation.private_parameters[index] = within_item(elements, chain_.has_one_dimension);
      }
    }
    const auto [copy, is_new] =
        copies_.try_emplace({call.kernel, isolation.private_parameters}, isolation.prefix);
    if (is_new) text << isolate(*call.kernel, isolation);
    return copy->second;
  }

  [[nodiscard]] std::string spelling(const ChainText::Type& type) const {
    return isolated_type(*chain_.calls[type.call].kernel, prefixes_[type.call], type.name);
  }

  void write_head() {
    std::vector<std::string> parameters;
    std::vector<std::string> offsets;
    for (const ChainText::Parameter& parameter : chain_.parameters) {
      const std::string name = "clweave_p" + to_string(parameters.size());
      std::string type = "__local long16*";  // The driver aligns local memory by this type.
      if (parameter.passing == Passing::value) type = spelling(parameter.type);
      if (parameter.passing == Passing::pointer) {
        type = "__global " + type_with_alignment(parameter.alignment) + '*';
        if (parameter.is_restrict) type += " restrict";
        offsets.push_back("ulong " + name + "_offset");
      }
      parameters.push_back(type.append(" ").append(name));
    }
    parameters.insert(parameters.end(), offsets.begin(), offsets.end());
    if (const detail::Extent& group = chain_.group; group.dimensions != 0) {
      // The compiler then keeps to the registers that such a group may have.
      text << "__attribute__((reqd_work_group_size(" << group.values[0];
      for (std::size_t axis = 1; axis < 3; ++axis) {
        text << ", " << (axis < group.dimensions ? group.values[axis] : 1);
      }
      text << ")))\n";
    }
    text << "__kernel void " << name_ << '(' << boost::join(parameters, ", ") << ") {\n";
  }

  [[nodiscard]] std::string expression(std::size_t call,
                                       const ChainText::Argument& argument) const {
    if (argument.private_elements != 0)
      return "(__private void*)clweave_v" + to_string(argument.index);
    std::string parameter = "clweave_p" + to_string(argument.index);
    const std::string address = "((__global char*)" + parameter + " + " + parameter + "_offset)";
    switch (argument.passing) {
      case Passing::value:
        return parameter;
      case Passing::loaded_value:
        return "*(__global " + spelling({call, argument.type_name}) + "*)" + address;
      case Passing::local_pointer:
        return "(__local void*)" + parameter;
      case Passing::null_pointer:
        return "0";
      default:
        return "(__global void*)" + address;
    }
  }

  const ChainText& chain_;
  const std::string& name_;
  std::map<std::pair<const KernelCode*, std::map<std::size_t, IndexRewrite>>, std::string> copies_;
  std::vector<std::string> prefixes_;  // By call.
};

}  // namespace

std::string ChainText::write(const std::string& name) const {
  return Writer(*this, name).text.str();
}

}  // namespace clweave::fuse
