load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "opencl",
    used_by = ["check", "replay", "api", "exec", "memory"],
    deps = ["//bazel:opencl", "//include:vocabulary", "//runtime/fuse"],
)
