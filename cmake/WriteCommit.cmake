# Run as a script from the source tree: names the commit in the source file OUTPUT, if that has changed.
execute_process(COMMAND git describe --always --dirty
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "extern const char kCommit[] = \"${commit}\";\n")
