#include "Drivers/CUDA/Parameters.h"

#include <regex>

namespace tornado::cuda {

std::vector<Parameter> readParameters(std::string_view ptx,
                                      std::string_view entry) {
  static const std::regex header(R"(\.entry\s+([\w$%]+)\s*(\(?))"),
      parameter(
          R"(\.param\b[^,]*?\.([bsuf])(8|16|32|64)\b[^,\[]*(?:\[(\d{1,6})\])?)");
  using Matches = std::regex_iterator<std::string_view::iterator>;
  std::vector<Parameter> parameters;
  for (Matches found(ptx.begin(), ptx.end(), header); found != Matches();
       ++found) {
    if (found->str(1) != entry || !found->length(2))
      continue;
    std::string_view list(found->suffix().first, ptx.end());
    list = list.substr(0, list.find(')'));
    parameters.clear();
    for (Matches one(list.begin(), list.end(), parameter); one != Matches();
         ++one) {
      Parameter &own = parameters.emplace_back();
      own.size = std::stoi(one->str(2)) / 8 *
                 (one->length(3) ? std::stoi(one->str(3)) : 1);
      if (one->str(1) != "b")
        own.isFloat = one->str(1) == "f";
    }
  }
  return parameters;
}

} // namespace tornado::cuda
