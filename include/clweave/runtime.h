#pragma once

#include <clweave/argument.h>
#include <clweave/buffer.h>
#include <clweave/counters.h>
#include <clweave/future.h>
#include <clweave/kernel.h>
#include <clweave/options.h>
#include <clweave/program.h>
#include <clweave/range.h>

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace clweave {

/// Runs tasks on a device, with the results of running them one by one in the order of the calls.
/// Any thread may call it. Misuse throws `Error` at the call and changes nothing.
class Runtime {
 public:
  Runtime();
  explicit Runtime(const Options& options);
  /// Finishes all work, and prints any failure that nobody collected.
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// Builds OpenCL C. If that fails, the `Error` carries the compiler's log.
  Program compile(std::string_view source, std::string_view options = {});

  /// A buffer of `count` zeros. Its name appears in errors and graphs.
  template <class T>
  [[nodiscard]] Buffer<T> buffer(std::string_view name, std::size_t count) {
    return Buffer<T>(create_buffer(name, count, sizeof(T)));
  }

  /// Each argument is an access such as `read(buffer)`, a number, a struct or `local<T>(count)`.
  template <class... Arguments>
  void launch(const Kernel& kernel, const Range& range, const Arguments&... arguments) {
    const auto addresses = detail::addresses_of(arguments...);
    submit_launch(kernel, range, {detail::kArgumentTypes<Arguments...>, addresses.data()});
  }

  /// Replaces the buffer's contents. The data is copied before the call returns.
  template <class T>
  void upload(const Buffer<T>& to, std::span<const std::type_identity_t<T>> data) {
    submit_upload(to.view(), std::as_bytes(data), sizeof(T));
  }

  /// The buffer's contents as of this call.
  template <class T>
  Future<std::vector<T>> download(const Buffer<T>& from) {
    auto values = std::make_shared<std::vector<T>>();
    auto outcome = submit_download(from.view(), [values](std::span<const std::byte> bytes) {
      const auto* first = reinterpret_cast<const T*>(bytes.data());
      values->assign(first, first + bytes.size() / sizeof(T));
    });
    return {std::move(outcome), std::move(values)};
  }

  /// Waits for every task so far, then throws the oldest failure that it has not thrown yet.
  void wait();

  /// Writes the task graph for Graphviz. `Options::trace` decides which tasks are in it.
  void dump_dot(std::ostream& out) const;

  [[nodiscard]] Counters counters() const;
  [[nodiscard]] std::string device_name() const;
  /// The mapping in use, which is never `automatic`.
  [[nodiscard]] Mapping mapping() const;

 private:
  struct State;

  detail::BufferView create_buffer(std::string_view name, std::size_t count,
                                   std::size_t element_size);
  void submit_launch(const Kernel& kernel, const Range& range, const detail::Arguments& arguments);
  void submit_upload(const detail::BufferView& to, std::span<const std::byte> data,
                     std::size_t element_size);
  std::shared_ptr<exec::Outcome> submit_download(
      const detail::BufferView& from, std::function<void(std::span<const std::byte>)> receive);

  std::unique_ptr<State> state_;
};

}  // namespace clweave
