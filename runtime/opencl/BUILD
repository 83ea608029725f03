load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "opencl",
    used_by = ["replay", "api", "exec", "memory"],
    deps = ["//bazel:opencl", "//include:vocabulary"],
)
