#include <clweave/program.h>

#include <string>

#include "runtime/api/misuse.h"
#include "runtime/exec/program_record.h"
#include "runtime/opencl/build.h"

namespace clweave {

Kernel Program::kernel(std::string_view name) const {
  if (!record_) api::misuse("kernel ", name, ": the program is an empty handle");
  if (auto found = find_kernel(record_, name)) return Kernel(std::move(found));
  std::string names;
  for (const exec::KernelRecord& kernel : record_->kernels) {
    names += (names.empty() ? "" : ", ") + kernel.kernel.signature().name;
  }
  throw Error("the program has no kernel \"" + std::string(name) + "\"; it has " +
                  (names.empty() ? "none" : names),
              CL_INVALID_KERNEL_NAME);
}

std::vector<std::byte> Program::binary() const {
  if (!record_) api::misuse("binary: the program is an empty handle");
  return opencl::binary_of(record_->device, record_->built.handle);
}

}  // namespace clweave
