load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "exec",
    used_by = ["check", "api", "replay"],
    deps = [
        "//bazel:tbb",
        "//runtime/graph",
        "//runtime/inspect",
        "//runtime/memory",
        "//runtime/opencl",
        "//runtime/plan",
    ],
)
