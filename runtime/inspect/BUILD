load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "inspect",
    used_by = ["replay", "api", "exec"],
    deps = ["//runtime/graph", "//runtime/plan"],
)
