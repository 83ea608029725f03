load("//bazel:rules.bzl", "clweave_library")

clweave_library(
    name = "api",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        "//include:clweave",
        "//runtime/exec",
        "//runtime/inspect",
        "//runtime/memory",
        "//runtime/opencl",
    ],
)
