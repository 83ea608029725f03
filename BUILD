alias(
    name = "clweave",
    actual = "//runtime/api",
    visibility = ["//visibility:public"],
)
