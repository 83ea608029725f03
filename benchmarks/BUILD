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
