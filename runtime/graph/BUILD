load("//bazel:rules.bzl", "clweave_layer")

clweave_layer(
    name = "graph",
    used_by = ["replay", "plan", "api", "exec", "inspect"],
    deps = ["//include:vocabulary"],
)
