#pragma once

#include <clweave/argument.h>
#include <clweave/buffer.h>
#include <clweave/callback.h>
#include <clweave/counters.h>
#include <clweave/future.h>
#include <clweave/image.h>
#include <clweave/kernel.h>
#include <clweave/opencl.h>
#include <clweave/options.h>
#include <clweave/program.h>
#include <clweave/range.h>
#include <clweave/recorder.h>
#include <clweave/token.h>
#include <clweave/traced_task.h>

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace clweave {

namespace api {
struct State;
}

/// Runs tasks on its devices, with the results of running them one by one in the order of the
/// calls. Any thread may call it. Misuse throws `Error` at the call and changes nothing.
class Runtime {
  template <class T>
  using Elements = detail::Elements<T>;
  template <class T>
  using Same = std::type_identity_t<T>;

 public:
  Runtime();
  explicit Runtime(const Options& options);
  /// On these devices or sub-devices, in this order, each in a new context.
  explicit Runtime(std::span<const cl_device_id> devices, const Options& options = {});
  /// On a program's own context: on `device`, or else the best of its devices.
  explicit Runtime(cl_context context, cl_device_id device = nullptr, const Options& options = {});
  /// Finishes all work, and prints any failure that nobody collected.
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // Programs. If a build fails, the `Error` carries the compiler's log.

  Program compile(std::string_view source, std::string_view options = {});
  /// The file may include others by paths relative to itself.
  Program compile_file(const std::string& path, std::string_view options = {});
  /// From `Program::binary` or an offline compiler.
  Program load_binary(std::span<const std::byte> binary, std::string_view options = {});
  Program load_spirv(std::span<const std::byte> module, std::string_view options = {});

  // Data. All of it starts as zeros. Names appear in errors and graphs.

  template <class T>
  [[nodiscard]] Buffer<T> buffer(std::string_view name, std::size_t count) {
    return Buffer<T>(create_buffer(name, count, sizeof(T), false));
  }

  /// A buffer in pinned host memory. Host tasks use it in place, and `copy` moves it to and from
  /// the device at full speed. Kernels cannot reach it.
  template <class T>
  [[nodiscard]] Buffer<T> pinned(std::string_view name, std::size_t count) {
    return Buffer<T>(create_buffer(name, count, sizeof(T), true));
  }

  /// `extent` is `{width, height}` or `{width, height, depth}`.
  template <class T>
  [[nodiscard]] Image<T> image(std::string_view name, const Range& extent, cl_image_format format) {
    return Image<T>(create_image(name, extent, format, sizeof(T)));
  }

  [[nodiscard]] Token token(std::string_view name);

  // Tasks.

  /// Each argument is an access such as `read(buffer)`, a number, a struct, a `Sampler` or
  /// `local<T>(count)`. Any `also(access)` comes last. `read` of a buffer of one element also
  /// serves for a by-value parameter of its type.
  template <class... Arguments>
  void launch(const Kernel& kernel, const Range& range, const Arguments&... arguments) {
    static_assert(!(detail::AnyParam<Arguments> || ...),
                  "a Param belongs in the calls of its Recorder");
    const auto addresses = detail::addresses_of(arguments...);
    submit_launch(kernel, range, {detail::kArgumentTypes<Arguments...>, addresses.data()});
  }

  /// `host(name, accesses..., function)` runs the function on a oneTBB worker, with a `std::span`
  /// for each access but a token's. Returns a `Future` of what the function returns.
  template <class... AccessesThenFunction>
  auto host(std::string_view name, AccessesThenFunction&&... given) {
    return detail::submit_function_last<false>(
        [&](detail::Callback& callback) { return submit_host(name, callback); },
        std::forward<AccessesThenFunction>(given)...);
  }

  /// Like `host`, but the function gets an in-order `cl_command_queue` and a `cl_mem` of exactly
  /// each slice, valid for the call. The task ends when what it has enqueued there does.
  template <class... AccessesThenFunction>
  auto native(std::string_view name, AccessesThenFunction&&... given) {
    return native_on(0, name, std::forward<AccessesThenFunction>(given)...);
  }
  /// The same on another device than the first.
  template <class... AccessesThenFunction>
  auto native_on(std::size_t device, std::string_view name, AccessesThenFunction&&... given) {
    return detail::submit_function_last<true>(
        [&](detail::Callback& callback) { return submit_native(device, name, callback); },
        std::forward<AccessesThenFunction>(given)...);
  }

  /// Replaces the contents of a buffer or image. The data is copied before the call returns.
  template <class T>
  void upload(const Elements<T>& to, std::span<const Same<T>> data) {
    submit_upload(to.view(), std::as_bytes(data), sizeof(T));
  }

  /// The same with no copy at the call. Leave `data` alone until the future is ready.
  template <class T>
  Future<void> upload_borrowed(const Elements<T>& to, std::span<const Same<T>> data) {
    return submit_borrowed_upload(to.view(), std::as_bytes(data), sizeof(T));
  }
  template <class T>
  void upload_borrowed(const Elements<T>& to, std::vector<T>&& temporary) = delete;

  /// The contents as of this call.
  template <class T>
  Future<std::vector<T>> download(const Elements<T>& from) {
    auto values = std::make_shared<std::optional<std::vector<T>>>(std::in_place);
    auto outcome = submit_download(from.view(), [values](std::span<const std::byte> bytes) {
      const auto* first = reinterpret_cast<const T*>(bytes.data());
      (*values)->assign(first, first + bytes.size() / sizeof(T));
    });
    return {std::move(outcome), std::move(values)};
  }

  /// The same into the caller's memory. Leave `into` alone until the future is ready.
  template <class T>
  Future<void> download_borrowed(const Elements<T>& from, std::span<Same<T>> into) {
    return submit_borrowed_download(from.view(), std::as_writable_bytes(into), sizeof(T));
  }

  template <class T>
  void fill(const Elements<T>& to, const Same<T>& value) {
    submit_fill(to.view(), std::as_bytes(std::span(&value, 1)));
  }

  /// Between buffers, slices and images of equal size. They may overlap.
  template <class T>
  void copy(const Elements<T>& from, const Elements<T>& to) {
    submit_copy({from.view(), {0, from.size()}}, {to.view(), {0, to.size()}}, sizeof(T));
  }

  template <class T>
  void copy(const Buffer<T>& from, const Rect& source, const Buffer<T>& to, const Rect& target) {
    submit_copy({from.view(), source}, {to.view(), target}, sizeof(T));
  }

  // Recordings.

  /// Calls `body(recorder, parameters...)` once, then plans and fuses the tasks that it has given
  /// the recorder. The parameters, each a `Param<T>` or a `Slot<T>`, are those of `replay`. This
  /// builds kernels, like `compile`.
  template <class Body>
  [[nodiscard]] Graph record(std::string_view name, Body&& body) {
    Recorder recorder(begin_recording(name));
    recorder.run(body, detail::parameters_of(body));
    return end_recording(*recorder.recording_);
  }

  /// Submits the recorded tasks, as one call.
  template <class... Arguments>
  void replay(const Graph& graph, const Arguments&... arguments) {
    submit_replay(graph, {detail::input_of(arguments)...});
  }

  /// Replays the graph as long as the flag, a buffer of one element, is not zero before a round,
  /// and at most `most_rounds` times. It returns at once; the future gives the number of rounds.
  template <std::integral Flag, class... Arguments>
  Future<std::size_t> replay_while(const Buffer<Flag>& flag, std::size_t most_rounds,
                                   const Graph& graph, const Arguments&... arguments) {
    return submit_loop(flag.view(), sizeof(Flag), most_rounds, graph,
                       {detail::input_of(arguments)...});
  }

  /// Waits for every task so far, then throws the oldest failure that it has not thrown yet.
  void wait();
  /// Drops the tasks that have reached neither the driver nor a worker, and spoils what they write.
  void cancel();

  // Existing OpenCL code. All of it must be on the first device's context, but for foreign events.

  [[nodiscard]] cl_context context(std::size_t device = 0) const;
  [[nodiscard]] cl_device_id device(std::size_t index = 0) const;

  /// These take a reference of their own, and leave the owner's kernel arguments alone.
  Program adopt(cl_program program);
  Kernel adopt(cl_kernel kernel);

  /// The memory is never zeroed, pooled or renamed.
  template <class T>
  [[nodiscard]] Buffer<T> adopt(std::string_view name, cl_mem buffer) {
    return Buffer<T>(adopt_memory(name, buffer, sizeof(T), false));
  }
  template <class T>
  [[nodiscard]] Image<T> adopt_image(std::string_view name, cl_mem image) {
    return Image<T>(adopt_memory(name, image, sizeof(T), true));
  }

  /// The memory behind a whole buffer or image, which is like adopted memory from now on. It is
  /// valid while a handle lives. Call `release` before using it.
  template <class T>
  cl_mem export_memory(const Elements<T>& resource) {
    return export_view(resource.view());
  }

  /// Takes these over from the owner's queue: later tasks follow all that is on it now.
  template <Resource... Resources>
  void acquire(cl_command_queue owner, const Resources&... resources) {
    submit_acquire(owner, {detail::declared(overwrite(resources))...});
  }

  /// Hands them back: later commands on the queue follow every task so far that uses them. The
  /// future throws if they are spoiled.
  template <Resource... Resources>
  Future<void> release(cl_command_queue owner, const Resources&... resources) {
    return submit_release(owner, {detail::declared(read_write(resources))...});
  }

  /// A task with these accesses that ends when the event does, and fails if it does.
  template <class... Accesses>
  void wait_for(cl_event event, const Accesses&... accesses) {
    submit_wait_for(event, {detail::declared(accesses)...});
  }

  /// An event that completes when a task with these accesses could start, and fails if that task
  /// would be skipped. The caller releases it. Its callbacks may not call this runtime.
  template <class... Accesses>
  [[nodiscard]] cl_event event_after(const Accesses&... accesses) {
    return submit_event({detail::declared(accesses)...});
  }

  // Looking inside. These show the run so far, so call `wait` first. Times need `Options::trace`.

  /// The task graph, for Graphviz.
  void dump_dot(std::ostream& out) const;
  /// The timeline in the Chrome trace format, for Perfetto.
  void dump_trace(std::ostream& out) const;
  /// The timeline and the report as one picture.
  void dump_svg(std::ostream& out) const;
  /// A page of text on where the time went.
  void dump_report(std::ostream& out) const;
  [[nodiscard]] std::vector<TracedTask> timeline() const;
  [[nodiscard]] Counters counters() const;
  /// The best comes first. Pins and the timeline count in this order.
  [[nodiscard]] std::vector<std::string> device_names() const;
  [[nodiscard]] std::string device_name() const { return device_names().front(); }
  /// The mapping in use, which is never `automatic`.
  [[nodiscard]] Mapping mapping() const;

 private:
  using View = detail::BufferView;
  using Bytes = std::span<const std::byte>;
  using Declarations = std::initializer_list<detail::Declared>;
  using Outcome = std::shared_ptr<exec::Outcome>;

  View create_buffer(std::string_view name, std::size_t count, std::size_t element_size,
                     bool is_pinned);
  View create_image(std::string_view name, const Range& extent, cl_image_format format,
                    std::size_t pixel_size);
  void submit_launch(const Kernel& handle, const Range& range, const detail::Arguments& arguments);
  Outcome submit_host(std::string_view name, detail::Callback& callback);
  Outcome submit_native(std::size_t device, std::string_view name, detail::Callback& callback);
  void submit_upload(const View& view, Bytes data, std::size_t element_size);
  Future<void> submit_borrowed_upload(const View& view, Bytes data, std::size_t element_size);
  Outcome submit_download(const View& view, std::function<void(Bytes)> receive);
  Future<void> submit_borrowed_download(const View& view, std::span<std::byte> into,
                                        std::size_t element_size);
  void submit_fill(const View& view, Bytes value);
  void submit_copy(const detail::PartView& source, const detail::PartView& target,
                   std::size_t element_size);
  std::shared_ptr<replay::Recording> begin_recording(std::string_view name);
  Graph end_recording(replay::Recording& recording);
  void submit_replay(const Graph& graph, detail::Inputs inputs);
  Future<std::size_t> submit_loop(const View& flag, std::size_t flag_size, std::size_t most_rounds,
                                  const Graph& graph, detail::Inputs inputs);
  View adopt_memory(std::string_view name, cl_mem memory, std::size_t element_size, bool is_image);
  cl_mem export_view(const View& view);
  void submit_acquire(cl_command_queue owner, Declarations accesses);
  Future<void> submit_release(cl_command_queue owner, Declarations accesses);
  void submit_wait_for(cl_event event, Declarations accesses);
  cl_event submit_event(Declarations accesses);

  std::unique_ptr<api::State> state_;
};

}  // namespace clweave
