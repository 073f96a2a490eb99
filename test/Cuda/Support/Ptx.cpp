#include "Ptx.h"

#include <set>
#include <sstream>

namespace cu {

static std::vector<std::string> wordsOf(std::string line) {
  line = line.substr(0, line.find("//"));
  for (char &letter : line)
    if (std::string_view(",;()[]+").find(letter) != std::string_view::npos)
      letter = ' ';
  std::istringstream text(line);
  std::vector<std::string> words;
  for (std::string word; text >> word;)
    words.push_back(word);
  return words;
}

/// Of a type such as ".f32".
static unsigned bytesOf(const std::string &type) {
  return std::stoul(type.substr(type.find_first_of("123456789"))) / 8;
}

Ptx::Ptx(const char *text) {
  // A shared variable counts for each kernel that names it.
  std::map<std::string, std::size_t> sharedSizes;
  std::set<std::string> counted, dynamic;
  Entry *entry = nullptr;
  bool isInHeader = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> words = wordsOf(line);
    if (words.empty())
      continue;
    if (words[0] == ".target") {
      target = std::stoul(words[1].substr(3));
    } else if (words.size() > 2 && words[1] == ".entry") {
      entry = &entries[words[2]];
      isInHeader = true;
      counted.clear();
    } else if (words[0] == ".shared") {
      // .shared .align 16 .b8 name[count];
      sharedSizes[words[4]] =
          bytesOf(words[3]) * (words.size() > 5 ? std::stoul(words[5]) : 1);
    } else if (words[0] == ".extern" && words[1] == ".shared") {
      dynamic.insert(words[5]);
    } else if (words[0] == "{") {
      isInHeader = false;
    } else if (line == "}") {
      entry = nullptr;
    } else if (isInHeader && words[0] == ".param") {
      entry->parameters.push_back({bytesOf(words[1]), words[2] == ".ptr"});
    } else if (isInHeader &&
               (words[0] == ".maxntid" || words[0] == ".reqntid")) {
      entry->maxThreads = 1;
      for (std::size_t axis = 1; axis < words.size(); ++axis)
        entry->maxThreads *= std::stoul(words[axis]);
    } else if (entry) {
      for (const std::string &word : words) {
        entry->waits |= word.starts_with("griddepcontrol.wait");
        entry->hasDynamicShared |= dynamic.contains(word);
        if (sharedSizes.contains(word) && counted.insert(word).second)
          entry->sharedBytes += sharedSizes[word];
      }
    }
  }
}

} // namespace cu
