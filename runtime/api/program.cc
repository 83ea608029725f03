#include <clweave/program.h>

#include <string>

#include "runtime/api/misuse.h"
#include "runtime/exec/program_record.h"

namespace clweave {

Kernel Program::kernel(std::string_view name) const {
  if (!record_) api::misuse("kernel ", name, ": the program is an empty handle");
  for (exec::KernelRecord& kernel : record_->kernels) {
    if (kernel.kernel.signature().name == name) return Kernel({record_, &kernel});
  }
  std::string names;
  for (const exec::KernelRecord& kernel : record_->kernels) {
    names += (names.empty() ? "" : ", ") + kernel.kernel.signature().name;
  }
  throw Error("the program has no kernel \"" + std::string(name) + "\"; it has " +
                  (names.empty() ? "none" : names),
              CL_INVALID_KERNEL_NAME);
}

}  // namespace clweave
