# The system's libraries. Their headers are on the compiler's own search path.
package(default_visibility = ["//:__subpackages__"])

config_setting(
    name = "optimized",
    values = {"compilation_mode": "opt"},
)

cc_library(
    name = "opencl",
    linkopts = ["-lOpenCL"],
)

cc_library(
    name = "tbb",
    linkopts = [
        "-ltbb",
        "-pthread",
    ],
)

cc_library(
    name = "wave",
    linkopts = [
        "-lboost_wave",
        "-lboost_thread",
        "-lboost_filesystem",
    ],
)

cc_library(
    name = "gtest",
    linkopts = [
        "-lgmock_main",
        "-lgmock",
        "-lgtest",
        "-lrapidcheck",
        "-pthread",
    ],
)

cc_library(
    name = "clblast",
    linkopts = ["-lclblast"],
)

filegroup(name = "no_coverage_reports")

# StarPU 1.3 keeps its headers off the search path; .bazelrc adds their folder for its benchmark.
cc_library(
    name = "starpu",
    linkopts = ["-lstarpu-1.3"],
)
