load("//bazel:rules.bzl", "clweave_library")

clweave_library(
    name = "replay",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        "//include:clweave",
        "//runtime/api",
        "//runtime/exec",
        "//runtime/fuse",
        "//runtime/inspect",
        "//runtime/opencl",
        "//runtime/plan",
    ],
)
