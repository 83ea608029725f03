#pragma once

#include <cstddef>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace clweave::inspect {

using Attributes = std::map<std::string, std::string>;

inline constexpr const char* kEventColor = "#d1342b";
inline constexpr const char* kHostColor = "#fdf0cd";
inline constexpr const char* kFailureColor = "#f4a09a";
inline constexpr const char* kCriticalColor = "#1f4fbf";

/// Makes any text safe for a label.
std::string escaped(std::string_view text);

/// A Graphviz drawing of boxes in named columns.
class Canvas {
 public:
  /// The title is plain text.
  explicit Canvas(std::string_view title);
  ~Canvas();

  /// Returns the node's number. They count from 0. With no name for a column, it stands in none.
  std::size_t add_node(Attributes attributes, const std::string& column = "");
  void add_edge(std::size_t from, std::size_t to, Attributes attributes);
  /// Has Graphviz draw straight edges and try few layouts, as a dense graph would take it minutes.
  void hurry();
  void write(std::ostream& out) const;

 private:
  struct Drawing;

  std::unique_ptr<Drawing> drawing_;
};

}  // namespace clweave::inspect
