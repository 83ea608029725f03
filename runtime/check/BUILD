load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "check",
    used_by = ["api"],
    deps = [
        "//runtime/exec",
        "//runtime/fuse",
        "//runtime/opencl",
    ],
)
