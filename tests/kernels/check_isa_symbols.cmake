# Fails if objects for one instruction set define a function that other code could be linked to.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECTS} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]+" functions "${symbols}")
if(NOT functions MATCHES "ListLoops")
  message(FATAL_ERROR "These are not the loops: ${OBJECTS}")
endif()
list(FILTER functions EXCLUDE REGEX "${ISA}|__clang_call_terminate")
if(functions)
  message(FATAL_ERROR "Compiled for ${ISA}, but named as any other code: ${functions}")
endif()
