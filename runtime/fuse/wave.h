// Boost.Wave reads the date of its own compilation, and overruns a buffer if Bazel has redacted it.
#pragma once
#pragma GCC system_header

#undef __DATE__
#undef __TIME__
#define __DATE__ "Jan 13 2020"
#define __TIME__ "00:00:00"

#include <boost/wave.hpp>
#include <boost/wave/cpplexer/cpp_lex_iterator.hpp>
#include <boost/wave/cpplexer/cpp_lex_token.hpp>
