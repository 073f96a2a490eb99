// Under --whole-program, an object carries its file's code as Clang gave it.
// The link then compiles again the files with loops, in sight of all the
// others.

#ifndef TORNADO_HOST_WHOLEPROGRAM_H
#define TORNADO_HOST_WHOLEPROGRAM_H

#include "llvm/IR/Module.h"

namespace tornado {

/// The object's sections: the bitcode; and if it has loops, the options with
/// which to compile that, each ended by a zero.
inline constexpr llvm::StringLiteral codeSection = ".tornado.code",
                                     optionsSection = ".tornado.options";

/// Lets other files reach what only this one could: its static variables, and
/// the static functions whose addresses it takes. Then embeds the module. With
/// `options`, the object can no longer be linked as it is.
void prepareForLink(llvm::Module &module, llvm::ArrayRef<std::string> options);

/// Gives an empty module the code of another, which it takes.
bool adopt(llvm::Module &empty, std::unique_ptr<llvm::Module> code);

} // namespace tornado

#endif // TORNADO_HOST_WHOLEPROGRAM_H
