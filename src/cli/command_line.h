#pragma once

namespace lechwe {

// Runs the command that the arguments name, and returns the exit status that docs/cli.md lists.
int RunCommandLine(int argc, const char* const* argv);

}  // namespace lechwe
