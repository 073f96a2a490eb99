#include "Arguments.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace tornado {

static bool isOneOf(std::string_view word,
                    std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

/// The next word is this option's value, though it may look like an input.
static bool takesValue(const std::string &word) {
  return word.starts_with("-X") || isOneOf(word, {"-o",
                                                  "-x",
                                                  "-I",
                                                  "-L",
                                                  "-D",
                                                  "-U",
                                                  "-B",
                                                  "-F",
                                                  "-T",
                                                  "-l",
                                                  "-u",
                                                  "-z",
                                                  "-e",
                                                  "-MF",
                                                  "-MT",
                                                  "-MQ",
                                                  "-MJ",
                                                  "-include",
                                                  "-include-pch",
                                                  "-imacros",
                                                  "-isystem",
                                                  "-iquote",
                                                  "-idirafter",
                                                  "-iprefix",
                                                  "-isysroot",
                                                  "--sysroot",
                                                  "-target",
                                                  "-mllvm",
                                                  "--param",
                                                  "-rpath",
                                                  "-resource-dir",
                                                  "--serialize-diagnostics",
                                                  "-working-directory"});
}

static Words splitResponseFile(std::istream &file) {
  Words words;
  bool isOpen = false;
  char quote = 0;
  for (char next = 0; file.get(next);) {
    if (!quote && std::isspace(static_cast<unsigned char>(next))) {
      isOpen = false;
      continue;
    }
    if (!isOpen)
      words.emplace_back();
    isOpen = true;
    if (quote ? next == quote : next == '"' || next == '\'')
      quote = quote ? '\0' : next;
    else if (next != '\\' || file.get(next))
      words.back() += next;
  }
  if (!words.empty() && words[0].starts_with("\xEF\xBB\xBF"))
    words[0].erase(0, 3);
  return words;
}

static bool isForPlugin(const std::string &word) {
  return isOneOf(word, {"--opencl", "--ptx", "--strict-fp", "--openmp-loops",
                        "--openacc-loops", "--stdpar", "--whole-program",
                        "--host-only"});
}

/// The last is how g++ is told to pass over the attribute.
static bool isOwnFlag(const std::string &word) {
  return isForPlugin(word) ||
         isOneOf(word.substr(0, word.find('=')), {"--emit", "--cuda-arch"}) ||
         isOneOf(word, {"--show-command", "--help"}) ||
         word.starts_with("-Wno-attributes=");
}

/// `open` has the files that lead to these words. Clang reports one that names
/// itself, or cannot be read.
static Words expandAll(const Words &words, Words open) {
  Words expanded;
  for (const std::string &word : words) {
    std::ifstream file(word.starts_with('@') ? word.substr(1) : "");
    if (!file || std::ranges::count(open, word)) {
      expanded.push_back(word);
      continue;
    }
    open.push_back(word);
    std::ranges::copy(expandAll(splitResponseFile(file), open),
                      std::back_inserter(expanded));
    open.pop_back();
  }
  return expanded;
}

/// A file of other flags and objects stays a file: it may be too long for a
/// command line.
static Words expandResponseFiles(const Words &words) {
  Words expanded;
  for (const std::string &word : words) {
    const Words content = expandAll({word}, {});
    if (std::ranges::any_of(content, [](const std::string &part) {
          return part.ends_with(".c") || isOwnFlag(part) ||
                 part.starts_with("-x") || part.starts_with("-fuse-ld=") ||
                 isOneOf(part, {"-o", "-r", "-static"});
        }))
      expanded.insert(expanded.end(), content.begin(), content.end());
    else
      expanded.push_back(word);
  }
  return expanded;
}

Arguments::Arguments(const Words &given) {
  const Words words = expandResponseFiles(given);
  for (auto word = words.begin(); word != words.end(); ++word) {
    version |= *word == "--version";
    if (isOwnFlag(*word)) {
      takeOwnFlag(*word);
      continue;
    }
    if (*word == "-" || !word->starts_with('-')) {
      addInput(*word);
      continue;
    }
    forClang.push_back(*word);
    const bool namesLanguage = word->starts_with("-x");
    if (takesValue(*word) && word + 1 != words.end())
      forClang.push_back(*++word);
    if (namesLanguage)
      currentLanguage = chosenLanguage =
          word->starts_with("-x") ? word->substr(2) : *word;
  }
  mayLink &= std::ranges::count(forClang, "-r") == 0;
  if (hasPluginFlag("opencl") && !hasPluginFlag("ptx") &&
      hasPluginFlag("cuda-arch"))
    throw std::invalid_argument(
        "--cuda-arch needs PTX, which --opencl leaves out; add --ptx");
  if (!stage.empty() && !help)
    redirectForEmit();
}

bool Arguments::hasPluginFlag(std::string_view flag) const {
  return std::ranges::any_of(forPlugin, [&](const std::string &word) {
    return word.starts_with(flag);
  });
}

void Arguments::takeOwnFlag(const std::string &given) {
  std::string word = given;
  for (char &letter : word)
    letter = std::tolower(letter, std::locale::classic());
  if (word == "--emit" || word.starts_with("--emit=")) {
    stage = word.substr(std::min<std::size_t>(word.size(), 7));
    if (!isOneOf(stage, {"extracted", "mlir", "opencl", "ptx", "stub"}))
      throw std::invalid_argument(
          "'" + given +
          "' names no stage; use --emit=extracted, mlir, opencl, ptx or stub");
  } else if (word == "--cuda-arch" || word.starts_with("--cuda-arch=")) {
    if (!word.starts_with("--cuda-arch=sm_"))
      throw std::invalid_argument(
          "'" + given +
          "' names no architecture; use one such as --cuda-arch=sm_90");
    forPlugin.push_back(word.substr(2));
  } else if (isForPlugin(word)) {
    forPlugin.push_back(word.substr(2));
  } else if (word == "--show-command") {
    showCommand = true;
  } else if (word == "--help") {
    help = true;
  }
}

/// Clang runs as clang++, which would take a C file for C++.
void Arguments::addInput(const std::string &path) {
  const std::string extension = std::filesystem::path(path).extension();
  std::string language = chosenLanguage;
  if (language == "none" && (extension == ".c" || extension == ".i"))
    language = extension == ".c" ? "c" : "cpp-output";
  if (language != currentLanguage)
    forClang.insert(forClang.end(), {"-x", currentLanguage = language});
  forClang.push_back(path);
  ++inputs;
  mayLink |= language == "none"
                 ? !isOneOf(extension, {".h", ".hh", ".hpp", ".hxx"})
                 : !language.ends_with("-header");
}

/// The plugin writes the text, and Clang's own output is dropped.
void Arguments::redirectForEmit() {
  if (hasPluginFlag("host-only"))
    throw std::invalid_argument(
        "--emit shows kernels, which --host-only leaves out; drop one of them");
  if (inputs != 1)
    throw std::invalid_argument("--emit needs exactly one source file");
  if (isOneOf(stage, {"opencl", "ptx"}) && !hasPluginFlag(stage)) {
    if (hasPluginFlag("opencl") || hasPluginFlag("ptx"))
      throw std::invalid_argument("--emit=" + stage +
                                  " needs that back end; add --" + stage);
    forPlugin.push_back(stage);
  }
  forPlugin.push_back("emit=" + stage);
  for (auto word = forClang.begin(); word != forClang.end(); ++word)
    if (word->starts_with("-o") &&
        (word->size() > 2 || word + 1 != forClang.end()))
      forPlugin.push_back("output=" +
                          (word->size() > 2 ? word->substr(2) : word[1]));
  std::erase(forClang, "-c");
  forClang.insert(forClang.end(), {"-S", "-emit-llvm", "-o", "/dev/null"});
}

} // namespace tornado
