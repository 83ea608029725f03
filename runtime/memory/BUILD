load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "memory",
    used_by = ["replay", "api", "exec"],
    deps = ["//bazel:tbb", "//runtime/opencl", "//runtime/plan"],
)
