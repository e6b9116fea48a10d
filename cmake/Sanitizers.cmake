set(LECHWE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
if(LECHWE_SANITIZE)
  # Instrumented code draws false warnings; the release build is the one that must have none.
  add_compile_options(-fsanitize=${LECHWE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -w)
  add_link_options(-fsanitize=${LECHWE_SANITIZE})
  # Without NDEBUG_SANITIZER, Abseil's tables get another layout than its prebuilt library expects.
  add_compile_definitions(NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # With these checks GCC cannot compile Abseil, which compares a function's address in a constant.
    add_compile_options(-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  else()
    # Lets a precompiled header come out of ccache.
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  endif()
endif()
