#include "Inputs.h"

#include "tornado/Host/WholeProgram.h"

#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"

#include <map>

using namespace llvm;

namespace tornado {

static Member describe(MemoryBufferRef contents) {
  Member member{contents};
  if (const auto object =
          expectedToOptional(object::ObjectFile::createELFObjectFile(contents)))
    for (const object::SectionRef section : (*object)->sections()) {
      const std::optional<StringRef> name =
          expectedToOptional(section.getName());
      if (name == codeSection || name == optionsSection)
        (name == codeSection ? member.code : member.options) =
            expectedToOptional(section.getContents()).value_or("");
    }
  return member;
}

static std::vector<Member> membersOf(const object::Binary &file) {
  const auto *archive = dyn_cast<object::Archive>(&file);
  if (!archive)
    return {describe(file.getMemoryBufferRef())};
  std::vector<Member> members;
  Error error = Error::success();
  bool isWhole = true;
  for (const object::Archive::Child &child : archive->children(error))
    if (const auto contents = expectedToOptional(child.getMemoryBufferRef()))
      members.push_back(describe(*contents));
    else
      isWhole = false;
  return errorToBool(std::move(error)) || !isWhole ? std::vector<Member>()
                                                   : members;
}

static std::string findLibrary(StringRef name, ArrayRef<StringRef> words,
                               bool isStatic) {
  std::vector<std::string> files{("lib" + name + ".so").str(),
                                 ("lib" + name + ".a").str()};
  if (name.consume_front(":"))
    files = {name.str()};
  else if (isStatic)
    files.erase(files.begin());
  for (std::size_t place = 0; place + 1 < words.size(); ++place)
    if (StringRef folder = words[place]; folder.consume_front("-L"))
      for (const std::string &file : files)
        if (std::string path =
                ((folder.empty() ? words[place + 1] : folder) + "/" + file)
                    .str();
            sys::fs::exists(path))
          return path;
  return "";
}

std::vector<Input> findInputs(ArrayRef<StringRef> words) {
  std::vector<Input> inputs;
  std::map<std::string, std::size_t> numbers;
  bool isStatic = false;
  for (auto [place, word] : enumerate(words)) {
    if (is_contained({"-Bstatic", "-static", "-Bdynamic"}, word))
      isStatic = word != "-Bdynamic";
    const std::string path =
        word.starts_with("-l")
            ? findLibrary(word.drop_front(2), words, isStatic)
            : word.str();
    if (place == 0 || words[place - 1] == "-o" ||
        !sys::fs::is_regular_file(path))
      continue;
    if (const auto known = numbers.find(path); known != numbers.end()) {
      inputs[known->second].places.push_back(place);
    } else if (auto file = expectedToOptional(object::createBinary(path))) {
      std::vector<Member> members = membersOf(*file->getBinary());
      numbers[path] = inputs.size();
      inputs.push_back({std::move(*file), {place}, std::move(members)});
    }
  }
  std::ranges::sort(inputs, {}, [](const Input &input) {
    return std::pair(input.file.getBinary()->isArchive(), input.places[0]);
  });
  return inputs;
}

} // namespace tornado
