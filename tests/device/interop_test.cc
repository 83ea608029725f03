#include <memory>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

template <class Handle>
auto owned(Handle handle, cl_int (*release)(Handle)) {
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, release);
}

cl_int status_of(cl_event event) {
  cl_int status = 0;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

// A program in plain OpenCL, which moves one stage to a runtime on its own context.
class Interop : public testing::TestWithParam<Mapping> {
 protected:
  auto make_buffer(Ints contents) {
    return owned(clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, contents.size() * sizeof(int),
                                contents.data(), nullptr),
                 clReleaseMemObject);
  }

  auto make_kernel(const char* name) {
    const char* source = kIntKernels;
    program = owned(clCreateProgramWithSource(context.get(), 1, &source, nullptr, nullptr),
                    clReleaseProgram);
    clBuildProgram(program.get(), 0, nullptr, nullptr, nullptr, nullptr);
    return owned(clCreateKernel(program.get(), name, nullptr), clReleaseKernel);
  }

  auto make_user_event() {
    return owned(clCreateUserEvent(context.get(), nullptr), clReleaseEvent);
  }

  Ints read_back(cl_mem memory, std::size_t count = 4) {
    Ints contents(count);
    clEnqueueReadBuffer(queue.get(), memory, CL_TRUE, 0, count * sizeof(int), contents.data(), 0,
                        nullptr, nullptr);
    return contents;
  }

  std::shared_ptr<_cl_program> program;
  cl_device_id device = Runtime().device();
  std::shared_ptr<_cl_context> context =
      owned(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr), clReleaseContext);
  std::shared_ptr<_cl_command_queue> queue =
      owned(clCreateCommandQueue(context.get(), device, 0, nullptr), clReleaseCommandQueue);
  Runtime rt{context.get(), nullptr, with(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(Mappings, Interop, every_mapping(), mapping_name);

TEST_P(Interop, OneStageMovesAndTheRestStays) {
  const auto in = make_buffer(all(1)), sum = make_buffer(all(100));
  const auto own_add = make_kernel("add");
  cl_mem arguments[] = {in.get(), sum.get()};
  for (cl_uint i = 0; i < 2; ++i) clSetKernelArg(own_add.get(), i, sizeof(cl_mem), &arguments[i]);
  const Kernel add = rt.adopt(own_add.get());
  const auto adopted = rt.adopt<int>("sum", sum.get());
  const auto tens = rt.buffer<int>("tens", 4);
  rt.fill(tens, 10);

  const std::size_t items = 4;
  for (int i = 0; i < 200; ++i) {
    clEnqueueNDRangeKernel(queue.get(), own_add.get(), 1, nullptr, &items, nullptr, 0, nullptr,
                           nullptr);
    rt.acquire(queue.get(), adopted);
    rt.launch(add, {4}, read(tens), read_write(adopted));
    if (i % 50 == 0) rt.host("bump", read_write(adopted), [](std::span<int> data) { ++data[0]; });
    rt.release(queue.get(), adopted);
  }
  EXPECT_EQ(read_back(sum.get()), (Ints{2304, 2300, 2300, 2300}));
}

TEST_P(Interop, NoLaneWaitsForAQueueThatWaitsForAHostTask) {
  const auto a = rt.adopt<int>("a", make_buffer(all(0)).get());
  const auto b = rt.adopt<int>("b", make_buffer(all(0)).get());
  rt.host("slow", write(a), [](std::span<int> /*data*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  });
  rt.release(queue.get(), a);
  rt.acquire(queue.get(), b);
  for (int i = 1; i <= 9000; ++i) rt.fill(b, i);
  EXPECT_EQ(rt.download(b).get(), all(9000));
}

TEST_P(Interop, ReleaseOrdersEvenWhatIsSpoiledOrCancelled) {
  const auto memory = make_buffer(all(0));
  const auto good = rt.adopt<int>("good", memory.get());
  const auto bad = rt.adopt<int>("bad", make_buffer(all(0)).get());
  rt.host("throw", write(bad), [](std::span<int> /*data*/) { throw Error("bad"); });
  EXPECT_THROW(rt.wait(), Error);
  std::atomic<bool> has_started = false;
  rt.host("slow", overwrite(good), [&](std::span<int> data) {
    has_started = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::ranges::fill(data, 1);
  });
  const auto released = rt.release(queue.get(), good, bad);
  ASSERT_TRUE(eventually([&] { return has_started.load(); }));
  rt.cancel();
  EXPECT_EQ(read_back(memory.get()), all(1));
  EXPECT_THROW(released.get(), Error);
}

TEST_P(Interop, AdoptedKernelsAreCheckedLikeAnyOther) {
  const Kernel set = rt.adopt(make_kernel("set").get());
  EXPECT_THAT(error_of([&] { rt.launch(set, {1}, write(rt.buffer<int>("a", 1)), 2.5); }),
              mentions("int cannot hold 2.5"));
}

TEST_P(Interop, HandlesToOneMemoryShareTheirHazards) {
  const auto parent = make_buffer(counting(2048));
  const cl_buffer_region region{1024 * sizeof(int), 4 * sizeof(int)};
  const auto child =
      owned(clCreateSubBuffer(parent.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
            clReleaseMemObject);
  Latch latch;
  rt.host("slow", read_write(rt.adopt<int>("child", child.get()).slice(1, 1)),
          [opened = latch.opened()](std::span<int> data) {
            opened.wait();
            data[0] = -data[0];
          });
  const auto result = rt.download(rt.adopt<int>("parent", parent.get()).slice(1024, 3));
  latch.open();
  EXPECT_EQ(result.get(), (Ints{1024, -1025, 1026}));
}

TEST_P(Interop, AdoptedMemoryIsLetGoAndNeverPooled) {
  const auto memory = make_buffer(all(1));
  rt.fill(rt.adopt<int>("adopted", memory.get()), 2);
  rt.wait();
  rt.fill(rt.buffer<int>("new", 4), 3);
  rt.wait();
  EXPECT_EQ(read_back(memory.get()), all(2));
  EXPECT_TRUE(eventually([&] {
    cl_uint references = 0;
    clGetMemObjectInfo(memory.get(), CL_MEM_REFERENCE_COUNT, sizeof references, &references,
                       nullptr);
    return references == 1;
  }));
}

TEST_P(Interop, ExportedMemoryKeepsItsContents) {
  const auto used = rt.buffer<int>("used", 4), fresh = rt.buffer<int>("fresh", 4);
  rt.fill(used, 6);
  cl_mem used_memory = rt.export_memory(used);
  cl_mem fresh_memory = rt.export_memory(fresh);
  rt.release(queue.get(), used, fresh).get();
  EXPECT_EQ(read_back(used_memory), all(6));
  EXPECT_EQ(read_back(fresh_memory), all(0));
}

TEST_P(Interop, ForeignEventsGoInAndOut) {
  const auto a = rt.buffer<int>("a", 4);
  const auto foreign = make_user_event();
  rt.wait_for(foreign.get(), write(a));
  rt.fill(a.slice(0, 2), 1);
  const auto handed_out = owned(rt.event_after(read(a)), clReleaseEvent);
  EXPECT_TRUE(stays_pending(rt.download(a)));
  EXPECT_GT(status_of(handed_out.get()), CL_COMPLETE);
  clSetUserEventStatus(foreign.get(), CL_COMPLETE);
  EXPECT_TRUE(eventually([&] { return status_of(handed_out.get()) == CL_COMPLETE; }));
  EXPECT_EQ(rt.download(a).get(), (Ints{1, 1, 0, 0}));
}

TEST_P(Interop, AFailedForeignEventSpoilsWhatItWrites) {
  const auto a = rt.buffer<int>("a", 4);
  const auto foreign = make_user_event();
  rt.wait_for(foreign.get(), write(a));
  clSetUserEventStatus(foreign.get(), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(error_of([&] { rt.wait(); }), mentions("wait_for", "CL_OUT_OF_RESOURCES"));
  EXPECT_LT(status_of(owned(rt.event_after(read(a)), clReleaseEvent).get()), CL_COMPLETE);
}

TEST_P(Interop, CancelEndsTheWaitForAnEventThatNeverComes) {
  const auto a = rt.buffer<int>("a", 4);
  const auto foreign = make_user_event();
  rt.wait_for(foreign.get(), write(a));
  rt.cancel();
  rt.wait();
  EXPECT_THAT(error_of([&] { rt.download(a).get(); }), mentions("cancelled"));
  clSetUserEventStatus(foreign.get(), CL_COMPLETE);
}

TEST_P(Interop, NativeTasksGetExactlyTheirSlices) {
  const auto a = rt.buffer<int>("a", 2000);
  for (const auto& slice : {a, a.slice(1024, 3), a.slice(1, 2)}) {
    const auto size = rt.native("fill", write(slice), [](cl_command_queue queue, cl_mem memory) {
      std::size_t bytes = 0;
      clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
      const int value = static_cast<int>(bytes / sizeof(int));
      clEnqueueFillBuffer(queue, memory, &value, sizeof value, 0, bytes, 0, nullptr, nullptr);
      return value;
    });
    EXPECT_EQ(size.get(), slice.size());
  }
  EXPECT_EQ(rt.download(a.slice(0, 4)).get(), (Ints{2000, 2, 2, 2000}));
  EXPECT_EQ(rt.download(a.slice(1026, 2)).get(), (Ints{3, 2000}));

  rt.native("throw", write(a),
            [](cl_command_queue /*queue*/, cl_mem /*memory*/) { throw Error("own"); });
  EXPECT_EQ(error_of([&] { rt.download(a).get(); }), "own");
  EXPECT_EQ(error_of([&] { rt.wait(); }), "own");
}

TEST_P(Interop, ObjectsOfAnotherContextAreRefused) {
  Runtime other;
  EXPECT_THAT(error_of([&] { (void)other.adopt<int>("a", make_buffer(all(0)).get()); }),
              mentions("another context"));
  EXPECT_THAT(error_of([&] { other.adopt(make_kernel("set").get()); }),
              mentions("another context"));
  EXPECT_THAT(error_of([&] { other.acquire(queue.get()); }), mentions("another context"));
  EXPECT_THAT(error_of([&] { rt.acquire(queue.get(), rt.buffer<int>("own", 1)); }),
              mentions("adopted or exported", "\"own\""));
}

}  // namespace
}  // namespace clweave::test
