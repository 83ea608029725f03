#include "runtime/opencl/probe.h"

#include <sstream>
#include <vector>

#include "runtime/opencl/memory.h"
#include "runtime/opencl/program.h"
#include "runtime/opencl/queue.h"

namespace clweave::opencl {

void run_probe(const Device& device, const cl::Program& program, std::span<std::byte> answers) {
  const auto kernel =
      create<cl::Kernel>("clCreateKernel", clCreateKernel, program(), "clweave_probe");
  const Memory out(device, answers.size());
  cl_mem handle = out.handle();
  check(clSetKernelArg(kernel(), 0, sizeof(cl_mem), &handle), "clSetKernelArg");
  const Queue queue = create_queue(device, QueueKind::in_order);
  Enqueue{queue()}.kernel(kernel(), Range(1).local(1).grid());
  Enqueue{queue()}.call("clEnqueueReadBuffer", clEnqueueReadBuffer, handle, CL_TRUE, 0,
                        answers.size(), answers.data());
}

std::map<std::string, std::optional<std::string>> predefined_macros(
    const Device& device, const BuildCache& cache, const std::set<std::string>& names,
    const std::string& flags) {
  constexpr std::size_t kBytesForEach = 1024;
  std::vector<char> answers(names.size() * kBytesForEach + 1);
  std::ostringstream text;
  text << "#define CLWEAVE_QUOTE(...) #__VA_ARGS__\n"
          "#define CLWEAVE_EXPAND(...) CLWEAVE_QUOTE(__VA_ARGS__)\n"
          "__constant char clweave_lines[] = \"\"\n";
  for (const std::string& name : names) {
    text << "#ifdef " << name << "\n\"=\" CLWEAVE_EXPAND(" << name << ")\n#endif\n\"\\n\"\n";
  }
  text << ";\n__kernel void clweave_probe(__global char* out) {\n"
          "  for (int i = 0; i < sizeof clweave_lines && i < "
       << answers.size() - 1 << "; ++i) out[i] = clweave_lines[i];\n}\n";
  run_probe(device, compile(device, cache, {text.str(), flags + " -w"}).handle,
            std::as_writable_bytes(std::span(answers).first(answers.size() - 1)));

  std::istringstream lines(answers.data());
  std::map<std::string, std::optional<std::string>> macros;
  for (const std::string& name : names) {
    std::string line;
    std::getline(lines, line);
    macros[name] = line.empty() ? std::nullopt : std::optional(line.substr(1));
  }
  return macros;
}

}  // namespace clweave::opencl
