load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "api",
    used_by = ["replay"],
    deps = [
        "//include:clweave",
        "//runtime/check",
        "//runtime/exec",
        "//runtime/fuse",
        "//runtime/inspect",
        "//runtime/memory",
        "//runtime/opencl",
    ],
)
