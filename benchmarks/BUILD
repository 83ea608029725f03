load("//bazel:rules.bzl", "clweave_binary", "clweave_library")

clweave_library(
    name = "harness",
    srcs = [
        "contest.cc",
        "raw_device.cc",
    ],
    hdrs = [
        "contest.h",
        "raw_device.h",
    ],
    deps = ["//:clweave"],
)

clweave_library(
    name = "graphs",
    srcs = [
        "by_clweave.cc",
        "by_hand.cc",
        "workload.cc",
    ],
    hdrs = ["workload.h"],
    deps = [":harness"],
)

clweave_binary(
    name = "launches",
    srcs = ["launches.cc"],
    deps = [":graphs"],
)

clweave_binary(
    name = "pipelines",
    srcs = [
        "pipelines.cc",
        "pipelines.h",
        "round_trips.cc",
        "slices.cc",
        "start_up.cc",
        "streams.cc",
    ],
    deps = [":harness"],
)

clweave_binary(
    name = "devices",
    srcs = ["devices.cc"],
    deps = [":harness"],
)

# Needs libstarpu-dev, which only scripts/bench installs.
clweave_binary(
    name = "starpu",
    srcs = ["starpu.cc"],
    tags = ["manual"],
    deps = [
        ":graphs",
        "//bazel:starpu",
    ],
)

clweave_binary(
    name = "overhead",
    srcs = ["overhead.cc"],
    deps = ["//:clweave"],
)

clweave_library(
    name = "recordings",
    srcs = [
        "pipeline.cc",
        "replay_algorithms.cc",
        "replay_loop.cc",
        "replay_shapes.cc",
    ],
    hdrs = [
        "pipeline.h",
        "replays.h",
    ],
    deps = [":harness"],
)

clweave_binary(
    name = "replays",
    srcs = ["replays.cc"],
    deps = [":recordings"],
)

clweave_binary(
    name = "observers",
    srcs = ["observers.cc"],
    deps = [":recordings"],
)

# These two need the CUDA toolkit in its usual place.
genrule(
    name = "cuda_graphs_object",
    srcs = [
        "contest.h",
        "cuda_graphs.cu",
        "replays.h",
    ],
    outs = ["cuda_graphs.o"],
    cmd = "/usr/local/cuda/bin/nvcc -c -O3 -std=c++20 -arch=all-major -Xcompiler -fPIC,-Wall,-Wextra,-Werror -I. $(location cuda_graphs.cu) -o $@",
    tags = ["manual"],
)

clweave_binary(
    name = "cuda_graphs",
    srcs = [":cuda_graphs_object"],
    linkopts = [
        "-L/usr/local/cuda/lib64",
        "-lcudart_static",
        "-ldl",
        "-lrt",
    ],
    tags = ["manual"],
    deps = [":recordings"],
)
