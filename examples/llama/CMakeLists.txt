find_package(nlohmann_json 3.9 REQUIRED)
find_library(TORNADO_PCRE2_LIBRARY pcre2-8 REQUIRED)

add_library(TornadoLlamaHost OBJECT
  Answerer.cpp Bench.cpp Chat.cpp Conversation.cpp Engine.cpp Figures.cpp
  Gguf.cpp Jinja/Builtins.cpp Jinja/Lexer.cpp Jinja/Parser.cpp Jinja/Renderer.cpp
  Jinja/Value.cpp Main.cpp MappedFile.cpp Model.cpp Options.cpp Pattern.cpp
  Perplexity.cpp Tokenizer.cpp Words.cpp)
tornado_target_defaults(TornadoLlamaHost)
target_include_directories(TornadoLlamaHost PRIVATE ..)
target_link_libraries(TornadoLlamaHost
  PUBLIC TornadoRuntime TornadoCommand ${TORNADO_PCRE2_LIBRARY}
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

set(loops Attention.cpp Forward.cpp MultiplyRow.cpp MultiplyRows.cpp Sampler.cpp)
add_executable(llama-tornado)
tornado_add_annotated_sources(llama-tornado ${loops})
target_link_libraries(llama-tornado PRIVATE TornadoLlamaHost)

# The same program with the attribute ignored, which tests compare it with.
if(TORNADO_BUILD_TESTS)
  add_executable(llama-sequential ${loops})
  tornado_target_defaults(llama-sequential)
  target_compile_options(llama-sequential PRIVATE -Wno-attributes)
  target_link_libraries(llama-sequential PRIVATE TornadoLlamaHost)
endif()
