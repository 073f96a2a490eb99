// Stands in for the linker under --whole-program. It compiles the objects that
// have loops again, in sight of all the others, and links with the results.

#include "Inputs.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;
using namespace tornado;

namespace {

class Link {
public:
  Link(std::string plugin, StringRef folder)
      : plugin(std::move(plugin)), folder(folder) {}

  Error run(std::vector<StringRef> words) {
    std::vector<Input> inputs = findInputs(words);
    for (const Input &input : inputs)
      for (const Member &member : input.members)
        if (!member.code.empty())
          if (Error error =
                  write(codes[&member] = freshPath(".bc"), member.code))
            return error;
    if (Error error = compileAll())
      return error;
    for (const Input &input : inputs) {
      if (none_of(input.members, [&](const Member &member) {
            return objects.contains(&member);
          }))
        continue;
      const bool isArchive = input.file.getBinary()->isArchive();
      const StringRef path =
          isArchive ? freshPath(".a") : objects[&input.members[0]];
      if (Error error =
              isArchive ? rewriteArchive(input, path) : Error::success())
        return error;
      for (const std::size_t place : input.places)
        words[place] = path;
    }
    return execute(words);
  }

private:
  StringRef freshPath(StringRef extension) {
    const StringRef path =
        saver.save(folder + "/" + Twine(++files) + extension);
    sys::RemoveFileOnSignal(path);
    return path;
  }

  static Error write(StringRef path, StringRef contents) {
    return writeToOutput(path, [&](raw_ostream &stream) {
      stream << contents;
      return Error::success();
    });
  }

  /// The rest of the command goes in a file, since it may be of any length.
  Error execute(ArrayRef<StringRef> words, std::size_t direct = 1) const {
    std::string text, problem;
    raw_string_ostream stream(text);
    for (const StringRef word : words.drop_front(direct)) {
      sys::printArg(stream, word, /*Quote=*/true);
      stream << '\n';
    }
    SmallString<128> file;
    sys::fs::createUniquePath(folder + "/%%%%%%%%%%%%.words", file,
                              /*MakeAbsolute=*/false);
    if (Error error = write(file, text))
      return error;
    const std::string reference = ("@" + file).str();
    std::vector<StringRef> command = words.take_front(direct);
    command.emplace_back(reference);
    if (sys::ExecuteAndWait(words[0], command, std::nullopt, {}, 0, 0,
                            &problem) == 0)
      return Error::success();
    return createStringError(problem);
  }

  Error compileAll() {
    DefaultThreadPool pool;
    std::vector<std::shared_future<std::optional<std::string>>> outcomes;
    for (const auto &[member, code] : codes) {
      if (member->options.empty())
        continue;
      SmallVector<StringRef> words{
          TORNADO_CLANG, "-cc1", "-load",
          plugin,        "-o",   objects[member] = freshPath(".o")};
      member->options.drop_back().split(words, '\0');
      auto add = [&](StringRef file) {
        words.append({"-plugin-arg-tornado", saver.save("file=" + file)});
      };
      add(code);
      for (const StringRef other : make_second_range(codes))
        if (other != code)
          add(other);
      outcomes.push_back(pool.async([this,
                                     words]() -> std::optional<std::string> {
        Error error = execute(words, 2);
        return error ? std::optional(toString(std::move(error))) : std::nullopt;
      }));
    }
    for (const auto &outcome : outcomes)
      if (const std::optional<std::string> &problem = outcome.get())
        return createStringError(*problem);
    return Error::success();
  }

  Error rewriteArchive(const Input &input, StringRef path) {
    std::vector<NewArchiveMember> members;
    for (const Member &member : input.members) {
      NewArchiveMember &made = members.emplace_back(member.contents);
      if (objects.contains(&member))
        if (Error error = NewArchiveMember::getFile(objects[&member], true)
                              .moveInto(made))
          return error;
      made.MemberName =
          sys::path::filename(member.contents.getBufferIdentifier());
    }
    return writeArchive(path, members, SymtabWritingMode::NormalSymtab,
                        object::Archive::K_GNU,
                        /*Deterministic=*/true, /*Thin=*/false);
  }

  const std::string plugin;
  const StringRef folder;
  BumpPtrAllocator allocator;
  StringSaver saver{allocator};
  unsigned files = 0;
  MapVector<const Member *, StringRef> codes;
  DenseMap<const Member *, StringRef> objects;
};

Error link(SmallVectorImpl<const char *> &arguments) {
  BumpPtrAllocator allocator;
  if (Error error = cl::ExpansionContext(allocator, cl::TokenizeGNUCommandLine)
                        .expandResponseFiles(arguments))
    return error;
  std::vector<StringRef> words;
  StringRef name = "ld";
  for (StringRef word : arguments)
    if (word.consume_front("--tornado-linker="))
      name = word;
    else
      words.push_back(word);
  ErrorOr<std::string> linker =
      sys::findProgramByName(name, {sys::path::parent_path(TORNADO_CLANG)});
  if (!linker && !(linker = sys::findProgramByName(name)))
    return createFileError(name, linker.getError());
  words[0] = *linker;
  SmallString<128> folder;
  if (const std::error_code error =
          sys::fs::createUniqueDirectory("tornado-link", folder))
    return createStringError(error, "cannot make a temporary folder: " +
                                        error.message());
  const std::string self = sys::fs::getMainExecutable(arguments[0], nullptr);
  Error error =
      Link((sys::path::parent_path(self) + "/" TORNADO_PLUGIN).str(), folder)
          .run(words);
  return joinErrors(std::move(error),
                    errorCodeToError(sys::fs::remove_directories(folder)));
}

} // namespace

/// A step that fails has mostly said why.
int main(int count, char **given) {
  SmallVector<const char *> arguments(given, given + count);
  Error error = link(arguments);
  if (!error)
    return 0;
  if (const std::string problem = toString(std::move(error)); !problem.empty())
    errs() << "tornado-cc: error: " << problem << '\n';
  return 1;
}
