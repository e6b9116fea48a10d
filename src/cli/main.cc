#include "cli/command_line.h"

// Sanitizers need to see every allocation.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <mimalloc-new-delete.h>
#endif

int main(int argc, char** argv) { return lechwe::RunCommandLine(argc, argv); }
