#include "runtime/check/declaration.h"

#include <sstream>

#include "runtime/check/device_code.h"

namespace clweave::check {
namespace {

bool is_in_part(const Declaration& declared, std::size_t byte) {
  if (byte < declared.first) return false;
  byte -= declared.first;
  if (declared.rows == 1) return byte < declared.row_bytes;
  return byte / declared.pitch < declared.rows && byte % declared.pitch < declared.row_bytes;
}

std::string rule_broken(const Declaration& declared, Fault fault, std::int64_t element) {
  const std::size_t count = declared.view.size() / declared.element_size;
  if (declared.mode == AccessMode::unused) return ", which is declared unused";
  if (fault == Fault::unwritten) return " unwritten, which is declared overwrite";
  if (fault == Fault::early_read) {
    return " before writing it, though overwrite keeps no old contents; declare it read_write";
  }
  if (element < 0 || static_cast<std::size_t>(element) >= count) {
    return std::string(", outside the ") + std::to_string(count) + " elements of the " +
           (declared.is_slice ? "slice" : "buffer");
  }
  if (fault == Fault::write && !writes(declared.mode)) return ", which is declared read";
  if (!is_in_part(declared, element * declared.element_size)) return ", outside its declared part";
  return " from a work-item that does not own it, which breaks per_item";
}

}  // namespace

bool are_aliases(const Declaration& a, const Declaration& b, exec::Uses uses) {
  return &a != &b && a.use && b.use && uses[*a.use].buffer == uses[*b.use].buffer &&
         a.view.overlaps(b.view);
}

bool share_elements(const Declaration& a, const Declaration& b, exec::Uses uses) {
  if (!are_aliases(a, b, uses)) return false;
  for (std::size_t row = 0, other = 0; row < a.rows && other < b.rows;) {
    const graph::ByteRange own = a.bytes_of(row);
    const graph::ByteRange others = b.bytes_of(other);
    if (own.overlaps(others)) return true;
    ++(own.end <= others.begin ? row : other);
  }
  return false;
}

std::string describe(const Job& job, const Declaration& declared, Fault fault,
                     std::int64_t element) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << opencl::Position{job.signature(), declared.argument} << ": ";
  if (job.signature().parameters[declared.argument].kind == opencl::Parameter::Kind::image &&
      fault == Fault::write) {
    return text.str() + "wrote a pixel outside image \"" + *declared.buffer + '"';
  }
  text << (fault == Fault::write ? "wrote" : (fault == Fault::unwritten ? "left" : "read"))
       << " element " << element << (element == kNothingFound - 1 ? " or a later one" : "")
       << " of ";
  if (declared.is_slice) {
    text << "the slice from element " << declared.view.begin / declared.element_size << " of ";
  }
  text << (declared.buffer ? "buffer \"" + *declared.buffer + '"' : "a null pointer")
       << rule_broken(declared, fault, element);
  return std::move(text).str();
}

}  // namespace clweave::check
